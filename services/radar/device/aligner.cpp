#include "services/radar/device/aligner.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "common/base/strings.hpp"
#include "kernels/geometry/constants.hpp"

namespace wakeline::radar {
namespace {

std::string describe_coverage(const Band& band, const CfarSettings& map) {
  const double doppler_hz = map.shape.highest_line * band.rate_hz / map.samples;
  return fmt::format(
      "an interval lasts {:.4g} s; the map covers {:.4g} km of bistatic range and ±{}", map.samples / band.rate_hz,
      (map.shape.delays - 1) / band.rate_hz * geometry::light_speed_mps / 1e3,
      band.frequency_hz > 0 ? fmt::format("{:.0f} m/s (±{:.0f} Hz)",
                                          doppler_hz * geometry::light_speed_mps / band.frequency_hz, doppler_hz)
                            : fmt::format("{:.0f} Hz; for speeds, give `frequency`", doppler_hz));
}

std::string describe_alignment(const intervals::Synchroniser& synchroniser, double rate_hz) {
  if (!synchroniser.offset()) return "found no common signal in the channels";
  const double offset = *synchroniser.offset();
  const bool is_whole = std::abs(offset - std::round(offset)) < 0.005;
  std::string text =
      "offset " + (is_whole ? counted(std::llround(offset), "sample") : fmt::format("{:.2f} samples", offset));
  if (synchroniser.slips() > 0) text += ", after " + counted(synchroniser.slips(), "slip");
  const auto [carrier, clock] = synchroniser.drift();
  if (carrier != 0) text += fmt::format("; carriers {:.1f} Hz apart", carrier * rate_hz);
  if (clock != 0) text += fmt::format("; clocks {:.2f} ppm apart", clock * 1e6);
  return text;
}

std::shared_ptr<spdlog::logger> logger_for(const std::string& station) {
  const std::shared_ptr<spdlog::logger> log = spdlog::default_logger();
  return station.empty() ? log : log->clone(log->name() + ", " + station);
}

}  // namespace

Aligner::Aligner(const RadarSettings& settings, Context& context, const std::string& station, Receiver receiver)
    : Cutter(context),
      settings_(settings),
      log_(logger_for(station)),
      receiver_(std::move(receiver)),
      channels_(settings.channels()),
      run_(queue(), *log_) {
  if (settings.align == "auto")
    synchroniser_.emplace(run_, intervals::ChannelPair{channels_[0], channels_[1]}, settings.max_offset, run_);
}

void Aligner::start_run(const v1::Samples& samples) {
  if (!samples.origin().empty()) origin_ = samples.origin();
  const int needed = std::ranges::max(channels_) + 1;
  if (queue().channels() < needed) {
    throw InputError("{}: has {}, and radar needs {}; {}", origin_, counted(queue().channels(), "channel"), needed,
                     channels_.size() > 2
                         ? "give the positions of the surveillance antennas alone, without the reference's"
                     : needed == 2 ? "give the surveillance recording as a second file"
                                   : "channels count from 0");
  }
  if (!std::ranges::all_of(channels_, [&](int channel) { return queue().element(channel).complex; })) {
    throw InputError("{}: has real samples, and radar needs complex ones; pick a band with --shift and --bandwidth",
                     origin_);
  }
  if (const Band band{samples.rate_hz(), samples.frequency_hz()}; band != band_) follow_band(band);
  if (runs_++ == 0 && queue().channels() > 2) {
    channel_roles_ =
        fmt::format("of {} channels, {} is the reference and {} the surveillance{}", queue().channels(), channels_[0],
                    fmt::join(std::span(channels_).subspan(1), ", "),
                    channels_.size() == 2 ? "; to use an array, give `antennas_east_m` and `antennas_north_m`" : "");
  }
  next_ = covered_until_ = queue().start();
}

void Aligner::follow_band(const Band& band) {
  chain_ = settings_.chain(band, settings_.interval_samples(band));
  samples_ = chain_.detection.samples;
  if (const double rate_hz = std::exchange(band_, band).rate_hz; rate_hz > 0 && rate_hz != band.rate_hz) {
    log_->info("the rate is now {:.10g} Hz: an interval lasts {:.6g} s, and the map has {}", band.rate_hz,
               samples_ / band.rate_hz, counted(chain_.detection.shape.lines(), "line"));
  }
  if (synchroniser_) synchroniser_->forget();
  if (chain_.detection.shape.delays < 3 && chain_.clutter_delays > 0)
    log_->warn("the map ends within the direct signal, so nothing can be detected; raise `max_range` or `delays`");
  if (chain_.detection.lowest_line > chain_.detection.shape.highest_line) {
    log_->warn(
        "with lines {:.6g} Hz apart the map has none outside the clutter's, so nothing can be detected; raise "
        "`cpi_samples` or `max_doppler`",
        band.rate_hz / samples_);
  }
}

void Aligner::cut(bool run_over) {
  const auto reach = [&] {
    return std::max<std::int64_t>(samples_ + chain_.lead(), synchroniser_ ? synchroniser_->reach(next_, samples_) : 0);
  };
  const bool may_step_back = !settings_.has_given_interval();
  while (queue().end() - next_ >= (run_over ? samples_ : reach())) {
    emit_interval(next_, chain_);
    const std::int64_t last = std::exchange(next_, next_ + std::llround(samples_ * (1 - settings_.overlap)));
    const std::int64_t kept = may_step_back ? last : next_;
    queue().drop_before(
        kept - std::max<std::int64_t>(chain_.history(), synchroniser_ ? synchroniser_->history(kept, samples_) : 0));
  }
  if (!run_over) return;
  cut_remainder();
  longest_run_ = std::max(longest_run_, queue().end() - queue().start());
  left_out_ += queue().end() - covered_until_;
  partial_intervals_ += queue().end() > covered_until_ ? 1 : 0;
}

void Aligner::cut_remainder() {
  const auto last = settings_.last_interval({queue().start(), queue().end()}, covered_until_, samples_);
  if (!last) return;
  emit_interval(last->first, settings_.chain(band_, static_cast<int>(last->size())));
  if (last->size() < samples_) ++shortened_intervals_;
}

v1::Interval Aligner::describe(const intervals::IntervalLayout& layout, int lead) {
  v1::Interval interval;
  *interval.mutable_samples() = queue().describe(layout.range.first, layout.range.size(), channels_);
  interval.mutable_samples()->set_history(layout.history);
  interval.set_lead(lead);
  if (!synchroniser_) return interval;
  const intervals::IntervalAlignment& aligned = layout.aligned;
  v1::Alignment& alignment = *interval.mutable_alignment();
  alignment.set_status(static_cast<v1::Alignment::Status>(synchroniser_->status()));
  alignment.set_offset_samples(static_cast<std::int32_t>(aligned.offset));
  alignment.set_offset_fraction(aligned.fraction);
  alignment.set_offset_sigma_samples(aligned.sigma);
  alignment.set_carrier_offset_hz(aligned.drift.carrier * band_.rate_hz);
  alignment.set_clock_offset_ppm(aligned.drift.clock * 1e6);
  alignment.set_direct_level_db(synchroniser_->paths().direct_level_db());
  interval.set_margin(layout.margin);
  for (const int first : layout.far_windows) interval.add_far_windows(first);
  for (const Blank& blank : layout.blanks) {
    v1::Interval::Blank& added = *interval.add_blanks();
    added.set_first(blank.first);
    added.set_end(blank.end);
  }
  return interval;
}

void Aligner::emit_interval(std::int64_t first, const ChainSettings& chain) {
  const int samples = chain.detection.samples;
  const intervals::IntervalLayout layout(settings_, band_, chain, {queue().start(), queue().end()}, first,
                                         synchroniser_ ? &*synchroniser_ : nullptr);
  v1::Interval interval = describe(layout, chain.lead());
  const IntervalCut arrays(queue(), channels_, layout, chain.lead(), frames_);

  Bunch bunch = queue().window(first, samples);
  arrays.add_to(bunch);
  receiver_(interval, std::move(bunch));
  covered_until_ = layout.range.end;
  if (std::exchange(last_samples_, samples) != samples || first == queue().start())
    coverage_ = describe_coverage(band_, chain.detection);
  ++intervals_;
}

void Aligner::conclude() {
  if (intervals_ == 0 && saw_whole_stream() && !context().draining()) {
    throw InputError(
        "{}: has {}{}, which is shorter than one interval of {}; lower {}", origin_, counted(longest_run_, "sample"),
        runs_ > 1 ? " at most between gaps" : "",
        settings_.has_given_interval() ? std::max(samples_, settings_.cpi_samples) : RadarSettings::min_default_samples,
        settings_.interval ? "--interval" : "--cpi-samples");
  }
}

AlignerSummary Aligner::summary() const {
  const bool has_one_length = shortened_intervals_ == 0 || intervals_ == 1;
  const int samples = intervals_ == 1 ? last_samples_ : std::max(samples_, settings_.cpi_samples);
  const std::string partial = runs_ == 1 ? "a last partial interval"
                                         : counted(partial_intervals_, "partial interval") + " before gaps and the end";
  return {channel_roles_,
          fmt::format("{} of {}{} samples", counted(intervals_, "interval"), has_one_length ? "" : "up to ", samples),
          coverage_, synchroniser_ && intervals_ > 0 ? describe_alignment(*synchroniser_, band_.rate_hz) : "",
          left_out_ > 0 ? fmt::format("{} in {} were not processed", counted(left_out_, "sample"), partial) : ""};
}

}  // namespace wakeline::radar

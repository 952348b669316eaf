#include "services/radar/device/station_aligners.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/base/strings.hpp"
#include "common/compute/threads.hpp"
#include "common/device/device_type.hpp"
#include "services/payloads/station_band.hpp"
#include "services/radar/device/band_summary.hpp"

namespace wakeline::radar {

std::unique_ptr<StationAligners::Station> StationAligners::make_station(const v1::Station& description) {
  auto station = std::make_unique<Station>(Station{description});
  station->aligner =
      std::make_unique<Aligner>(settings_, context_, is_band_ ? description.name() : "",
                                [this, own = station.get()](v1::Interval& interval, Bunch bunch) {
                                  *interval.mutable_station() = own->description;
                                  interval.mutable_station()->set_frequency_hz(interval.samples().frequency_hz());
                                  interval.set_band_stations(is_band_ ? stations_.size() : 0);
                                  bunch.set_body(interval);
                                  if (is_band_) return own->intervals.push_back(std::move(bunch));
                                  context_.emit(front_topic, std::move(bunch));
                                });
  return station;
}

bool StationAligners::is_chosen(const std::string& name) const {
  return settings_.station.empty() || std::ranges::count(settings_.station, name) > 0;
}

void StationAligners::check_choice(const Bunch& input, const v1::StationBand& band) const {
  std::vector<std::string> names;
  std::ranges::transform(band.stations(), std::back_inserter(names), &v1::Station::name);
  const auto missing = std::ranges::find_if(
      settings_.station, [&](const std::string& name) { return std::ranges::count(names, name) == 0; });
  if (missing == settings_.station.end()) return;
  const std::string trouble = fmt::format("the band has no station '{}'; it has {}", *missing, fmt::join(names, ", "));
  if (input.header.sequence() == 0) throw InputError("{}", trouble);
  context_.show_trouble(trouble);
}

void StationAligners::process(const Bunch& input) {
  if (input.is_bare_gap()) {
    has_early_gap_ = stations_.empty();
    return for_each_station([&](std::size_t index) { stations_[index]->aligner->process(input); });
  }
  const bool is_band = input.holds<v1::StationBand>();
  if (!stations_.empty() && is_band != is_band_) throw BadMessage("a stream cannot have both bands and plain samples");
  is_band_ = is_band;
  is_band ? process_band(input) : process_plain(input);
}

void StationAligners::process_plain(const Bunch& input) {
  if (stations_.empty()) {
    if (settings_.station.size() > 1)
      throw InputError("`station` has {} names, and the input is one station; take a `channelizer`",
                       settings_.station.size());
    v1::Station description;
    if (!settings_.station.empty()) description.set_name(settings_.station[0]);
    stations_.push_back(make_station(description));
    if (has_early_gap_) stations_[0]->aligner->note_gap();
  }
  stations_[0]->aligner->process(input);
}

void StationAligners::process_band(const Bunch& input) {
  const v1::StationBand band = read_band(input);
  if (!settings_.station.empty()) check_choice(input, band);
  std::vector<int> rows;
  for (int row = 0; row < band.stations_size(); ++row) {
    if (is_chosen(band.stations(row).name())) rows.push_back(row);
  }
  const auto is_same = [&](int row, const auto& station) {
    const v1::Station& listed = band.stations(row);
    return listed.name() == station->description.name() && listed.shift_hz() == station->description.shift_hz();
  };
  if (!std::ranges::equal(rows, stations_, is_same)) take_up_stations(band, rows);
  has_early_gap_ = false;
  for_each_station(
      [&](std::size_t index) { stations_[index]->aligner->process(station_samples(input, band, rows[index])); });
}

void StationAligners::take_up_stations(const v1::StationBand& band, const std::vector<int>& rows) {
  for (const auto& station : stations_) {
    if (std::ranges::count(band.stations(), station->description.name(), &v1::Station::name) == 0) retire(*station);
  }
  emit_intervals();

  std::map<std::string, std::unique_ptr<Station>> earlier;
  for (auto& station : std::exchange(stations_, {})) earlier[station->description.name()] = std::move(station);
  for (const int row : rows) {
    const v1::Station& description = band.stations(row);
    auto& known = earlier[description.name()];
    if (!known) {
      known = make_station(description);
      if (has_early_gap_) known->aligner->note_gap();
    }
    known->description = description;
    stations_.push_back(std::move(known));
  }
}

/// A station leaves the band when the receiver is tuned elsewhere.
void StationAligners::retire(Station& station) {
  station.aligner->end_run();
  ++retired_stations_;
  const AlignerSummary summary = station.aligner->summary();
  spdlog::info("{} has left the band, after {}", station.description.name(), summary.intervals);
  if (!summary.left_out.empty()) spdlog::warn("{}: {}", station.description.name(), summary.left_out);
}

/// What the others have cut is sent even if one station fails.
void StationAligners::for_each_station(const std::function<void(std::size_t)>& work) {
  if (!is_band_ && !stations_.empty()) return work(0);
  try {
    in_parallel(stations_.size(), work);
  } catch (const BadMessage&) {
    emit_intervals();
    throw;
  }
  emit_intervals();
}

void StationAligners::emit_intervals() {
  std::vector<Bunch> intervals;
  for (const auto& station : stations_)
    std::ranges::move(std::exchange(station->intervals, {}), std::back_inserter(intervals));
  std::ranges::stable_sort(intervals, {}, [](const Bunch& interval) { return interval.header.start_ns(); });
  context_.emit_batch(front_topic, std::move(intervals));
}

void StationAligners::recall(const Bunch& input) {
  if (!is_band_ || !input.header.has_body()) {
    for (const auto& station : stations_) station->aligner->recall(input);
    return;
  }
  const v1::StationBand band = read_band(input);
  for (const auto& station : stations_) {
    const auto row = std::ranges::find(band.stations(), station->description.name(), &v1::Station::name);
    if (row != band.stations().end())
      station->aligner->recall(station_samples(input, band, static_cast<int>(row - band.stations().begin())));
  }
}

void StationAligners::keep(Archive& archive) {
  std::vector<v1::Station> descriptions;
  for (const auto& station : stations_) descriptions.push_back(station->description);
  archive(is_band_, has_early_gap_, retired_stations_, descriptions);
  for (std::size_t index = 0; index < descriptions.size(); ++index) {
    if (archive.restoring()) stations_.push_back(make_station(descriptions[index]));
    archive(*stations_[index]->aligner);
  }
}

void StationAligners::finish(const std::vector<Bunch>& ends) {
  if (stations_.empty() && !is_band_) {
    stations_.push_back(make_station({}));
    if (has_early_gap_) stations_[0]->aligner->note_gap();
  }
  for_each_station([&](std::size_t index) { stations_[index]->aligner->finish(ends); });
  std::vector<StationSummary> summaries;
  for (const auto& station : stations_) summaries.push_back({station->description.name(), station->aligner->summary()});
  report_summaries(summaries, context_);
  if (retired_stations_ > 0) {
    context_.summarise(fmt::format("{} left the band before that, when the receiver was tuned elsewhere",
                                   counted(retired_stations_, "other station")));
  }
}

}  // namespace wakeline::radar

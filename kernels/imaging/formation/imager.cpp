#include "kernels/imaging/formation/imager.hpp"

#include <algorithm>
#include <map>

#include "common/compute/threads.hpp"
#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/downsample.hpp"

namespace wakeline::imaging {

namespace {

/// A taper over fewer pulses than this would all but silence some of them.
constexpr double min_tapered_pulses = 4;

}  // namespace

std::int64_t max_block_pulses(const Signal& signal) {
  constexpr std::size_t max_block_bytes = 16 << 20;
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(max_block_bytes / row_bytes(signal)), 1, max_merged_pulses);
}

void ImagerSettings::set_windows(std::string_view window, std::string_view aperture_window) {
  const std::map<std::string_view, Taper> tapers{
      {"none", {}}, {"taylor", Taper::taylor()}, {"hann", Taper::hann()}, {"hamming", Taper::hamming()}};
  tapers_any_aperture = aperture_window != "same";
  range_taper = tapers.at(window);
  aperture_taper = tapers_any_aperture ? tapers.at(aperture_window) : range_taper;
}

Imager::Imager(Backend backend, const ImagerSettings& settings, SurfaceOf surface_of,
               std::function<void()> still_working)
    : backend_(backend),
      settings_(settings),
      surface_of_(std::move(surface_of)),
      still_working_(std::move(still_working)),
      lanes_{Lane(backend), Lane(backend)} {}

void Imager::wait() {
  for (Lane& lane : lanes_) lane.stream.wait();
}

void Imager::place(std::span<const Patch> patches) {
  if (std::ranges::equal(patches, patches_, {}, {}, &ResidentPatch::patch)) return;
  patches_.clear();
  for (const Patch& patch : patches) {
    Surface surface = surface_of_(patch);
    patches_.push_back({patch, std::move(surface.footprint), upload(backend_, surface.tiles),
                        surface.heights_m.empty() ? Buffer<float>() : upload(backend_, surface.heights_m),
                        settings_.may_factorise() ? cut_blocks(patch, surface.tiles) : std::vector<Block>()});
    still_working_();
  }
}

void Imager::begin(std::span<const Patch> patches) {
  wait();
  place(patches);
  for (ResidentPatch& own : patches_) {
    if (own.own_pixels.size() == 0) own.own_pixels = {backend_, own.patch.pixels()};
    own.pixels = own.own_pixels.data();
    lanes_[0].stream.zero(own.pixels, own.patch.pixels() * sizeof(Complex));
  }
  wait();
}

void Imager::begin_on(Stream& stream, std::span<const Patch> patches, Complex* pixels) {
  place(patches);
  for (ResidentPatch& own : patches_) {
    own.pixels = pixels;
    pixels += own.patch.pixels();
    stream.zero(own.pixels, own.patch.pixels() * sizeof(Complex));
  }
}

Illumination Imager::illumination_of(const PulsesView& view) const {
  Illumination illumination = view.illumination;
  illumination.beam.taper = illumination.beam.exists() ? settings_.aperture_taper : Taper{};
  return illumination;
}

float Imager::weight_of(const PulsesView& view, std::size_t row, const Aperture& aperture) const {
  const Pulse& pulse = view.pulses[row];
  const auto count = static_cast<double>(aperture.end - aperture.first);
  // With a beam, each pixel has an aperture of its own, and the taper goes across the beam.
  if (view.illumination.beam.exists() || aperture.end == Aperture().end || count < min_tapered_pulses ||
      settings_.is_too_wide_to_taper(view.illumination, count * view.turn_per_pulse_rad))
    return static_cast<float>(pulse.weight);
  const double fraction =
      (static_cast<double>(view.numbers[row] - aperture.first) + 0.5 + pulse.lead - aperture.first_lead) /
      (count + aperture.end_lead - aperture.first_lead);
  return static_cast<float>(pulse.weight) * settings_.aperture_taper(static_cast<float>(2 * fraction - 1));
}

void Imager::choose_pulses(const PulsesView& view, const RangeAxis& axis, const Aperture& aperture, bool keeps_unseen) {
  rows_.clear();
  pulses_.clear();
  weights_.clear();
  for (std::size_t row = 0; row < view.pulses.size(); ++row) {
    if (view.numbers[row] < aperture.first || view.numbers[row] >= aperture.end) continue;
    const CompressedPulse pulse = axis.compressed(view.pulses[row]);
    const auto is_seen = [&](const ResidentPatch& own) {
      return own.footprint.is_seen_by(pulse, axis.segments, view.illumination);
    };
    if (!keeps_unseen && std::ranges::none_of(patches_, is_seen)) continue;
    rows_.push_back(row);
    pulses_.push_back(pulse);
    weights_.push_back(weight_of(view, row, aperture));
  }
}

void Imager::add(const PulsesView& view, const Aperture& aperture) {
  // Which pulses are merged with each other must not depend on the patches.
  for_each_batch(view, aperture, settings_.may_factorise(), [&](const Batch& batch) {
    // This lane is idle, because the batch before has waited for it.
    if (backend_ == Backend::cuda) turn_ = 1 - turn_;
    Lane& lane = lanes_[turn_];
    prepare(batch, upload_samples(view, batch.rows, lane), lane, lane.stream);
    lanes_[1 - turn_].stream.wait();
    add_prepared(lane, lane.stream);
  });
}

bool Imager::add_on(Stream& stream, const PulsesView& view, const Aperture& aperture) {
  bool is_seen = false;
  // With the pulses that see nothing, a batch's rows are consecutive.
  for_each_batch(view, aperture, true, [&](const Batch& batch) {
    const std::byte* const samples = &view.samples[batch.rows.front() * row_bytes(view.signal)];
    prepare(batch, reinterpret_cast<const float*>(samples), lanes_[0], stream);
    add_prepared(lanes_[0], stream);
    is_seen = true;
  });
  return is_seen;
}

void Imager::for_each_batch(const PulsesView& view, const Aperture& aperture, bool keeps_unseen,
                            const std::function<void(const Batch&)>& project) {
  const RangeAxis axis(view.signal, settings_.upsampling);
  choose_pulses(view, axis, aperture, keeps_unseen);
  if (signal_ != view.signal) {
    wait();
    for (Lane& lane : lanes_) lane.compressor.reset();
    signal_ = view.signal;
  }
  // A batch is a subaperture, and long ones gain the most from merging.
  const std::size_t max_pulses = Compressor::max_pulses(axis, settings_.may_factorise() ? Backend::cuda : backend_);
  const std::size_t batches = (rows_.size() + max_pulses - 1) / max_pulses;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const std::size_t first = rows_.size() * batch / batches;
    const std::size_t count = rows_.size() * (batch + 1) / batches - first;
    choose_targets(view, axis, {&pulses_[first], count});
    if (!targets_.empty())
      project({view.signal, {&rows_[first], count}, {&pulses_[first], count}, {&weights_[first], count}});
  }
}

const float* Imager::upload_samples(const PulsesView& view, std::span<const std::size_t> rows, Lane& lane) const {
  const std::size_t size = row_bytes(view.signal);
  std::span<const std::byte> samples = view.samples.subspan(rows.front() * size, rows.size() * size);
  const bool is_readable = backend_ == Backend::cuda
                               ? view.pinned_owner != nullptr
                               : reinterpret_cast<std::uintptr_t>(samples.data()) % alignof(Complex) == 0;
  lane.samples_owner = view.pinned_owner;
  if (!is_readable || rows.back() - rows.front() + 1 != rows.size()) {
    const std::span<std::byte> staged(lane.staged_samples.at_least(staging_memory(backend_), samples.size()),
                                      samples.size());
    in_parts(staged.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first / size; i < end / size; ++i)
        std::copy_n(&view.samples[rows[i] * size], size, &staged[i * size]);
    });
    samples = staged;
  }
  if (backend_ == Backend::cpu) return reinterpret_cast<const float*>(samples.data());
  lane.stream.copy(lane.samples.at_least(Memory::gpu, samples.size()), samples.data(), samples.size());
  return reinterpret_cast<const float*>(lane.samples.data());
}

void Imager::choose_targets(const PulsesView& view, const RangeAxis& axis, std::span<const CompressedPulse> pulses) {
  const Illumination illumination = illumination_of(view);
  targets_.clear();
  for (const ResidentPatch& own : patches_) {
    const auto sees = [&](const CompressedPulse& pulse) {
      return own.footprint.is_seen_by(pulse, axis.segments, illumination);
    };
    if (std::ranges::none_of(pulses, sees)) continue;
    targets_.push_back(
        {{{}, illumination, own.tiles.data(), own.heights_m.data(), own.pixels, own.patch.columns, own.patch.rows},
         &own.blocks});
    pairs_ += static_cast<double>(own.patch.pixels() * pulses.size());
  }
}

void Imager::prepare(const Batch& batch, const float* samples, Lane& lane, Stream& stream) {
  Compressor& compressor =
      lane.compressor ? *lane.compressor
                      : lane.compressor.emplace(backend_, batch.signal, settings_.upsampling, settings_.range_taper);
  const RangeAxis& axis = compressor.axis();
  const std::size_t count = batch.pulses.size();
  Segment* const echoes = lane.echoes.at_least(working_memory(backend_), count * axis.segments);
  const PulseList list{lane.pulses.send(batch.pulses, stream), echoes, static_cast<int>(count), axis.segments};
  compressor.compress(samples, {lane.weights.send(batch.weights, stream), count}, echoes, stream);
  for (Factoriser::Target& target : targets_) target.direct.list = list;
  if (!settings_.may_factorise()) return;
  lane.factoriser.prepare(batch.pulses, targets_, axis.top_frequency(), settings_.accuracy_db, stream);
  factorised_pairs_ += static_cast<double>(lane.factoriser.merged_pixels() * count);
}

void Imager::add_prepared(const Lane& lane, Stream& stream) {
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    settings_.may_factorise() ? lane.factoriser.add(i, stream) : stream.run(targets_[i].direct);
    still_working_();
  }
}

void Imager::copy_pixels(std::size_t patch, int first_row, int rows, Complex* to) {
  const std::size_t columns = patches_[patch].patch.columns;
  Stream& stream = lanes_[turn_].stream;
  stream.copy(to, patches_[patch].pixels + first_row * columns, rows * columns * sizeof(Complex));
  stream.wait();
}

std::vector<Buffer<Complex>> Imager::take_pixels() {
  wait();
  std::vector<Buffer<Complex>> pixels;
  for (ResidentPatch& own : patches_) pixels.push_back(std::move(own.own_pixels));
  patches_.clear();
  return pixels;
}

void Imager::copy_powers(std::size_t patch, int stride, float* to) {
  const ResidentPatch& own = patches_[patch];
  Stream& stream = lanes_[turn_].stream;
  Downsample step{own.pixels, own.patch.columns, own.patch.rows, stride};
  const std::size_t count = step.each().count;
  step.powers = powers_.at_least(working_memory(backend_), count);
  downsample(step, stream);
  stream.copy(to, step.powers, count * sizeof(float));
  stream.wait();
}

}  // namespace wakeline::imaging

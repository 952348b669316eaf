#include "kernels/imaging/formation/imager.hpp"

#include <algorithm>

#include "common/compute/threads.hpp"
#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/downsample.hpp"

namespace wakeline::imaging {

namespace {

/// A taper over fewer pulses than this would all but silence some of them.
constexpr double min_tapered_pulses = 4;

}  // namespace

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

void Imager::begin(std::span<const Patch> patches) {
  wait();
  if (!std::ranges::equal(patches, patches_, {}, {}, &ResidentPatch::patch)) {
    patches_.clear();
    for (const Patch& patch : patches) {
      Surface surface = surface_of_(patch);
      patches_.push_back({patch,
                          std::move(surface.footprint),
                          upload(backend_, surface.tiles),
                          surface.heights_m.empty() ? Buffer<float>() : upload(backend_, surface.heights_m),
                          {backend_, patch.pixels()},
                          settings_.may_factorise() ? cut_blocks(patch, surface.tiles) : std::vector<Block>()});
      still_working_();
    }
  }
  for (const ResidentPatch& own : patches_) lanes_[0].stream.zero(own.pixels.data(), own.pixels.span().size_bytes());
  wait();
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

void Imager::choose_pulses(const PulsesView& view, const RangeAxis& axis, const Aperture& aperture) {
  rows_.clear();
  pulses_.clear();
  weights_.clear();
  for (std::size_t row = 0; row < view.pulses.size(); ++row) {
    if (view.numbers[row] < aperture.first || view.numbers[row] >= aperture.end) continue;
    const CompressedPulse pulse = axis.compressed(view.pulses[row]);
    const auto is_seen = [&](const ResidentPatch& own) {
      return own.footprint.is_seen_by(pulse, axis.segments, view.illumination);
    };
    // Which pulses are merged with each other must not depend on the patches.
    if (!settings_.may_factorise() && std::ranges::none_of(patches_, is_seen)) continue;
    rows_.push_back(row);
    pulses_.push_back(pulse);
    weights_.push_back(weight_of(view, row, aperture));
  }
}

void Imager::add(const PulsesView& view, const Aperture& aperture) {
  const RangeAxis axis(view.signal, settings_.upsampling);
  choose_pulses(view, axis, aperture);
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
    project(view, axis, first, rows_.size() * (batch + 1) / batches - first);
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
    const std::span<std::byte> staged = lane.samples.stage(samples.size(), backend_);
    in_parts(staged.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first / size; i < end / size; ++i)
        std::copy_n(&view.samples[rows[i] * size], size, &staged[i * size]);
    });
    samples = staged;
  }
  return reinterpret_cast<const float*>(lane.samples.send(samples, lane.stream).data());
}

void Imager::choose_targets(const PulsesView& view, const RangeAxis& axis, std::span<const CompressedPulse> pulses) {
  const Illumination illumination = illumination_of(view);
  targets_.clear();
  for (const ResidentPatch& own : patches_) {
    const auto sees = [&](const CompressedPulse& pulse) {
      return own.footprint.is_seen_by(pulse, axis.segments, illumination);
    };
    if (std::ranges::none_of(pulses, sees)) continue;
    targets_.push_back({{{},
                         illumination,
                         own.tiles.data(),
                         own.heights_m.data(),
                         own.pixels.data(),
                         own.patch.columns,
                         own.patch.rows},
                        &own.blocks});
    pairs_ += static_cast<double>(own.patch.pixels() * pulses.size());
  }
}

void Imager::project(const PulsesView& view, const RangeAxis& axis, std::size_t first, std::size_t count) {
  const std::span<const CompressedPulse> pulses(&pulses_[first], count);
  choose_targets(view, axis, pulses);
  if (targets_.empty()) return;

  // This lane is idle, because the batch before has waited for it.
  if (backend_ == Backend::cuda) turn_ = 1 - turn_;
  Lane& lane = lanes_[turn_];
  Compressor& compressor =
      lane.compressor ? *lane.compressor
                      : lane.compressor.emplace(backend_, view.signal, settings_.upsampling, settings_.range_taper);
  const float* const samples = upload_samples(view, {&rows_[first], count}, lane);
  Segment* const echoes = lane.echoes.at_least(working_memory(backend_), count * axis.segments);
  compressor.compress(samples, {lane.weights.stage_and_send({&weights_[first], count}, lane.stream), count}, echoes,
                      lane.stream);
  const PulseList list{lane.pulses.stage_and_send(pulses, lane.stream), echoes, static_cast<int>(count), axis.segments};
  for (Factoriser::Target& target : targets_) target.direct.list = list;
  if (settings_.may_factorise()) {
    lane.factoriser.prepare(pulses, targets_, axis.top_frequency(), settings_.accuracy_db, lane.stream);
    factorised_pairs_ += static_cast<double>(lane.factoriser.merged_pixels() * count);
  }

  lanes_[1 - turn_].stream.wait();
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    settings_.may_factorise() ? lane.factoriser.add(i, lane.stream) : lane.stream.run(targets_[i].direct);
    still_working_();
  }
}

void Imager::copy_pixels(std::size_t patch, int first_row, int rows, Complex* to) {
  const std::size_t columns = patches_[patch].patch.columns;
  Stream& stream = lanes_[turn_].stream;
  stream.copy(to, patches_[patch].pixels.data() + first_row * columns, rows * columns * sizeof(Complex));
  stream.wait();
}

std::vector<Buffer<Complex>> Imager::take_pixels() {
  wait();
  std::vector<Buffer<Complex>> pixels;
  for (ResidentPatch& own : patches_) pixels.push_back(std::move(own.pixels));
  patches_.clear();
  return pixels;
}

void Imager::copy_powers(std::size_t patch, int stride, float* to) {
  const ResidentPatch& own = patches_[patch];
  Stream& stream = lanes_[turn_].stream;
  Downsample step{own.pixels.data(), own.patch.columns, own.patch.rows, stride};
  const std::size_t count = step.each().count;
  step.powers = powers_.at_least(working_memory(backend_), count);
  downsample(step, stream);
  stream.copy(to, step.powers, count * sizeof(float));
  stream.wait();
}

}  // namespace wakeline::imaging

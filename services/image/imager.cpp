#include "services/image/imager.hpp"

#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/thinning.hpp"

namespace wakeline {

Imager::Imager(ImageSettings settings, const Ground& ground, Backend backend, std::function<void()> still_working)
    : settings_(std::move(settings)),
      ground_(ground),
      backend_(backend),
      still_working_(std::move(still_working)),
      lanes_{{{Slot(backend)}, {Slot(backend)}}} {}

void Imager::wait() {
  for (Lane& lane : lanes_) lane.slot.stream().wait();
}

void Imager::begin(std::span<const Patch> patches) {
  wait();
  if (!std::ranges::equal(patches, held_, {}, {}, &Held::patch)) {
    held_.clear();
    for (const Patch& patch : patches) {
      Surface surface = ground_.surface(patch);
      held_.push_back({patch,
                       std::move(surface.footprint),
                       upload(backend_, surface.tiles),
                       surface.heights_m.empty() ? Buffer<float>() : upload(backend_, surface.heights_m),
                       {backend_, patch.pixels()}});
      still_working_();
    }
  }
  for (const Held& held : held_) lanes_[0].slot.stream().zero(held.pixels.data(), held.pixels.span().size_bytes());
  wait();
}

imaging::Beam Imager::beam_of(const PulseBlock& block) const {
  return imaging::Beam::of_width(block.facts.beam_width_rad(), settings_.aperture_taper());
}

void Imager::add(const PulseBlock& block, const Aperture& aperture) {
  const imaging::RangeAxis axis(block.signal, settings_.upsample);
  const imaging::Beam beam = beam_of(block);
  const PulseBlock seeing = block.only(
      [&](std::size_t i) {
        const imaging::Ping ping = axis.ping(block.pulses[i]);
        return block.numbers[i] >= aperture.first && block.numbers[i] < aperture.end &&
               std::ranges::any_of(
                   held_, [&](const Held& held) { return held.footprint.is_seen_by(ping, axis.segments, beam); });
      },
      frames_);
  const std::size_t most = imaging::Compressor::most_pulses(axis, backend_);
  if (signal_ != block.signal) {
    wait();
    for (Lane& lane : lanes_) lane.compressor.reset();
    signal_ = block.signal;
  }
  for (std::size_t first = 0; first < seeing.pulses.size(); first += most)
    project(seeing, first, std::min(most, seeing.pulses.size() - first), aperture);
}

void Imager::project(const PulseBlock& block, std::size_t first, std::size_t count, const Aperture& aperture) {
  if (backend_ == Backend::cuda) turn_ = 1 - turn_;
  Lane& lane = lanes_[turn_];
  if (!lane.compressor) lane.compressor.emplace(backend_, block.signal, settings_.upsample, settings_.range_taper());
  const imaging::RangeAxis& axis = lane.compressor->axis();
  const imaging::Beam beam = beam_of(block);
  // With a beam, each pixel has an aperture of its own, and the taper goes across the beam.
  const imaging::Taper taper = beam.exists() || aperture.end == Aperture().end || aperture.end - aperture.first < 4
                                   ? imaging::Taper{}
                                   : settings_.aperture_taper();
  std::vector<imaging::Ping> pings;
  std::vector<float> weights;
  for (std::size_t i = first; i < first + count; ++i) {
    pings.push_back(axis.ping(block.pulses[i]));
    const double share = (static_cast<double>(block.numbers[i] - aperture.first) + 0.5) /
                         static_cast<double>(aperture.end - aperture.first);
    weights.push_back(taper(static_cast<float>(2 * share - 1)));
  }

  Slot& slot = lane.slot;
  slot.reset();
  lane.samples = block.samples;
  const std::size_t row = row_bytes(block.signal);
  const std::byte* const samples = slot.upload(block.samples.bytes.subspan(first * row, count * row));
  const std::span<imaging::Segment> echoes = slot.scratch<imaging::Segment>(count * axis.segments);
  lane.compressor->compress(reinterpret_cast<const float*>(samples), slot.upload(weights), echoes.data(),
                            slot.stream());
  const imaging::Ping* const placed = slot.upload(pings).data();

  lanes_[1 - turn_].slot.stream().wait();
  for (const Held& held : held_) {
    if (std::ranges::none_of(
            pings, [&](const imaging::Ping& ping) { return held.footprint.is_seen_by(ping, axis.segments, beam); }))
      continue;
    slot.stream().run(imaging::Backprojection{placed, echoes.data(), static_cast<int>(count), axis.segments, beam,
                                              held.tiles.data(), held.heights_m.data(), held.pixels.data(),
                                              held.patch.columns, held.patch.rows});
    still_working_();
  }
}

Frame Imager::pixels(std::size_t patch, int first_row, int rows) {
  const std::size_t columns = held_[patch].patch.columns;
  Slot& slot = lanes_[turn_].slot;
  Frame frame = slot.download(held_[patch].pixels.span().subspan(first_row * columns, rows * columns));
  slot.stream().wait();
  return frame;
}

Frame Imager::powers(std::size_t patch, int stride) {
  const Held& held = held_[patch];
  Slot& slot = lanes_[turn_].slot;
  slot.stream().wait();
  slot.reset();
  imaging::Thinning thinning{held.pixels.data(), held.patch.columns, held.patch.rows, stride};
  const std::span<float> powers = slot.scratch<float>(thinning.step().count);
  thinning.powers = powers.data();
  thin(thinning, slot.stream());
  Frame frame = slot.download(powers);
  slot.stream().wait();
  return frame;
}

}  // namespace wakeline

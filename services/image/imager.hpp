#pragma once

#include <array>

#include "common/device/slot.hpp"
#include "services/image/ground.hpp"
#include "services/image/pulses.hpp"

namespace wakeline {

/// The pulses of one image, by their numbers. A taper spans them.
struct Aperture {
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();

  static Aperture whole(const v1::Pulses& facts) {
    return facts.total_pulses() > 0 ? Aperture{0, static_cast<std::int64_t>(facts.total_pulses())} : Aperture{};
  }
};

/// Sums pulses into the patches that are in a back end's memory. One block is uploaded and compressed while the one
/// before it is projected.
class Imager {
 public:
  /// `still_working` is called every few moments.
  Imager(ImageSettings settings, const Ground& ground, Backend backend, std::function<void()> still_working);

  /// Starts these from zero, in place of those before.
  void begin(std::span<const Patch> patches);

  /// Takes those of its pulses that are in the aperture and see a patch.
  void add(const PulseBlock& block, const Aperture& aperture);

  // These wait for the pulses so far. Patches count as they were given to `begin`.
  Frame pixels(std::size_t patch, int first_row, int rows);
  Frame powers(std::size_t patch, int stride);

 private:
  struct Held {
    Patch patch;
    Footprint footprint;
    Buffer<imaging::Tile> tiles;
    Buffer<float> heights_m;
    Buffer<Complex> pixels;
  };

  struct Lane {
    Slot slot;
    std::optional<imaging::Compressor> compressor;
    Frame samples;
  };

  void wait();
  void project(const PulseBlock& block, std::size_t first, std::size_t count, const Aperture& aperture);
  imaging::Beam beam_of(const PulseBlock& block) const;

  ImageSettings settings_;
  const Ground& ground_;
  Backend backend_;
  std::function<void()> still_working_;
  FramePool frames_;
  std::vector<Held> held_;
  std::optional<imaging::Signal> signal_;
  std::array<Lane, 2> lanes_;
  std::size_t turn_ = 0;
};

}  // namespace wakeline

#pragma once

#include <array>
#include <functional>
#include <limits>
#include <memory>
#include <optional>

#include "kernels/imaging/compression.hpp"
#include "kernels/imaging/factorised/factoriser.hpp"

namespace wakeline::imaging {

/// The pulses of one image, by their numbers. The aperture's taper spans them, unless they have no end.
struct Aperture {
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
  /// The taper begins at `first` plus the one, and ends at `end` plus the other. A pulse lies at its number plus a half
  /// and its `lead`.
  double first_lead = 0;
  double end_lead = 0;

  /// All of a collection's pulses. A total of 0 stands for a number that is not known.
  static Aperture whole(std::uint64_t total) {
    return total > 0 ? Aperture{0, static_cast<std::int64_t>(total)} : Aperture{};
  }
};

/// The direct sum is this far above its error. Any lower accuracy allows factorised backprojection.
inline constexpr double direct_accuracy_db = 80;

/// An imager's merges and virtual echoes take at most this much memory.
inline constexpr std::size_t max_factoriser_bytes = 512 << 20;

struct ImagerSettings {
  int upsampling = 8;
  Taper range_taper;
  Taper aperture_taper;
  /// An aperture that goes further round the scene is not tapered, unless it has a beam.
  double max_tapered_turn_rad = geometry::unlimited;
  double accuracy_db = direct_accuracy_db;

  bool may_factorise() const { return accuracy_db < direct_accuracy_db; }

  /// Whether an aperture that goes so far round the scene is left without its taper.
  bool is_too_wide_to_taper(const Illumination& illumination, double turn_rad) const {
    return !illumination.beam.exists() && turn_rad > max_tapered_turn_rad;
  }

  /// With patches that start at multiples of this, the pixels do not depend on the patches.
  int patch_multiple() const { return may_factorise() ? max_block_side : cell_side; }
};

/// A view of some pulses that have one signal, in the host's memory.
struct PulsesView {
  const Signal& signal;
  Illumination illumination;  ///< Its taper is not used.
  std::span<const Pulse> pulses;
  std::span<const std::int64_t> numbers;
  std::span<const std::byte> samples;  ///< Each pulse has a row of `row_bytes(signal)`.

  /// The owner of samples that lie in pinned memory. The GPU then reads them in place, and the imager holds the owner
  /// for as long as it must. Without an owner they are copied before `add` returns.
  std::shared_ptr<void> pinned_owner;

  double turn_per_pulse_rad = 0;  ///< The mean angle by which the antennas go round the scene.
};

/// Forms an image: it compresses pulses, and backprojects them into patches in a back end's memory. On a GPU, one batch
/// is uploaded and compressed while the one before it is projected.
class Imager {
 public:
  using SurfaceOf = std::function<Surface(const Patch&)>;

  /// `still_working` is called every few moments of a long call.
  Imager(Backend backend, const ImagerSettings& settings, SurfaceOf surface_of, std::function<void()> still_working);

  /// Starts these patches from zero, in place of those before.
  void begin(std::span<const Patch> patches);

  /// Adds the pulses that are in the aperture and see a patch.
  void add(const PulsesView& view, const Aperture& aperture);

  // These wait for the pulses so far, and write to host or GPU memory. Patches count as they were given to `begin`.
  void copy_pixels(std::size_t patch, int first_row, int rows, Complex* to);

  /// Writes the mean power of each square of `stride` pixels a side. The squares at the far edges may be cut short.
  void copy_powers(std::size_t patch, int stride, float* to);

  /// Hands over each patch's pixels, in the back end's memory, so that they can be read while the next are formed.
  /// `begin` must follow.
  std::vector<Buffer<Complex>> take_pixels();

  /// The fraction of the work so far that was factorised.
  double factorised_fraction() const { return pairs_ > 0 ? factorised_pairs_ / pairs_ : 0; }

 private:
  struct ResidentPatch {
    Patch patch;
    Footprint footprint;
    Buffer<Tile> tiles;
    Buffer<float> heights_m;
    Buffer<Complex> pixels;
    std::vector<Block> blocks;
  };

  /// A stream and the memory for one batch in flight.
  struct Lane {
    explicit Lane(Backend backend) : stream(backend) {}

    std::optional<Compressor> compressor;
    std::shared_ptr<void> samples_owner;
    Upload<std::byte> samples;
    Upload<float> weights;
    Upload<CompressedPulse> pulses;
    Buffer<Segment> echoes;
    Factoriser factoriser;
    Stream stream;
  };

  void wait();
  Illumination illumination_of(const PulsesView& view) const;
  float weight_of(const PulsesView& view, std::size_t row, const Aperture& aperture) const;
  const float* upload_samples(const PulsesView& view, std::span<const std::size_t> rows, Lane& lane) const;
  void choose_pulses(const PulsesView& view, const RangeAxis& axis, const Aperture& aperture);
  void choose_targets(const PulsesView& view, const RangeAxis& axis, std::span<const CompressedPulse> pulses);

  /// Adds `count` of the chosen pulses, from `first` on.
  void project(const PulsesView& view, const RangeAxis& axis, std::size_t first, std::size_t count);

  Backend backend_;
  ImagerSettings settings_;
  SurfaceOf surface_of_;
  std::function<void()> still_working_;
  std::vector<ResidentPatch> patches_;
  std::optional<Signal> signal_;
  /// These have a value for each pulse that `add` has chosen. They are members, so that their memory is used again.
  std::vector<std::size_t> rows_;
  std::vector<CompressedPulse> pulses_;
  std::vector<float> weights_;
  std::vector<Factoriser::Target> targets_;  ///< The patches that the present batch sees.
  Buffer<float> powers_;
  std::array<Lane, 2> lanes_;
  std::size_t turn_ = 0;
  /// These count pairs of a pixel and a pulse.
  double pairs_ = 0;
  double factorised_pairs_ = 0;
};

}  // namespace wakeline::imaging

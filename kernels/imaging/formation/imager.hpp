#pragma once

#include <array>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>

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

/// Few things reflect over a wider angle, so a taper would dim each by the direction that it faces.
inline constexpr double max_tapered_turn_rad = geometry::pi / 2;

/// Returns how many pulses make a block. That is small enough to flow through a pipeline while the next is read. Pulses
/// are merged only within a block, so a factorised image depends on this.
std::int64_t max_block_pulses(const Signal& signal);

struct ImagerSettings {
  int upsampling = 8;
  Taper range_taper;
  Taper aperture_taper;
  /// Without this, an aperture that has no beam and goes further than `max_tapered_turn_rad` is not tapered.
  bool tapers_any_aperture = true;
  double accuracy_db = direct_accuracy_db;

  /// Sets the tapers by their names: none, taylor, hann or hamming. The aperture's may also be `same`.
  void set_windows(std::string_view window, std::string_view aperture_window);

  bool may_factorise() const { return accuracy_db < direct_accuracy_db; }

  /// Whether an aperture that goes so far round the scene is left without its taper.
  bool is_too_wide_to_taper(const Illumination& illumination, double turn_rad) const {
    return !tapers_any_aperture && !illumination.beam.exists() && turn_rad > max_tapered_turn_rad;
  }

  /// With patches that start at multiples of this, the pixels do not depend on the patches.
  int patch_multiple() const { return may_factorise() ? max_block_side : cell_side; }
};

/// A view of some pulses that have one signal. They are in the host's memory, unless a function says otherwise.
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

  /// As `begin`, for work on the caller's stream and in the caller's memory, which has the patches one after another.
  /// Neither this nor `add_on` waits for the stream, except to free memory. Use them in place of all other calls.
  void begin_on(Stream& stream, std::span<const Patch> patches, Complex* pixels);

  /// As `add`, for samples in the back end's memory, which it reads in place. Returns whether a pulse sees a patch.
  bool add_on(Stream& stream, const PulsesView& view, const Aperture& aperture);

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
    std::vector<Block> blocks;
    Buffer<Complex> own_pixels;
    Complex* pixels = nullptr;
  };

  /// A stream and the memory for one batch in flight.
  struct Lane {
    explicit Lane(Backend backend) : stream(backend) {}

    std::optional<Compressor> compressor;
    std::shared_ptr<void> samples_owner;
    Buffer<std::byte> staged_samples;
    Buffer<std::byte> samples;
    Upload<float> weights;
    Upload<CompressedPulse> pulses;
    Buffer<Segment> echoes;
    Factoriser factoriser;
    Stream stream;
  };

  /// Some of the chosen pulses.
  struct Batch {
    const Signal& signal;
    std::span<const std::size_t> rows;
    std::span<const CompressedPulse> pulses;
    std::span<const float> weights;
  };

  void wait();
  Illumination illumination_of(const PulsesView& view) const;
  float weight_of(const PulsesView& view, std::size_t row, const Aperture& aperture) const;
  const float* upload_samples(const PulsesView& view, std::span<const std::size_t> rows, Lane& lane) const;
  void place(std::span<const Patch> patches);
  void choose_pulses(const PulsesView& view, const RangeAxis& axis, const Aperture& aperture, bool keeps_unseen);
  void choose_targets(const PulsesView& view, const RangeAxis& axis, std::span<const CompressedPulse> pulses);

  /// Calls `project` with each batch of the view's pulses that sees a patch, once its targets are chosen.
  void for_each_batch(const PulsesView& view, const Aperture& aperture, bool keeps_unseen,
                      const std::function<void(const Batch&)>& project);

  /// Queues the batch's compression and tables, and touches no pixel.
  void prepare(const Batch& batch, const float* samples, Lane& lane, Stream& stream);
  void add_prepared(const Lane& lane, Stream& stream);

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

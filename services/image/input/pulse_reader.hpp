#pragma once

#include <memory>
#include <optional>

#include "kernels/geometry/box.hpp"
#include "services/formats/raster/mat_file.hpp"
#include "services/image/analysis/lost_samples.hpp"
#include "services/image/input/pulses.hpp"

namespace wakeline::image {

/// Reads the usable pulses of one file, in any order. All have one signal.
class PulseReader {
 public:
  virtual ~PulseReader() = default;

  virtual std::int64_t size() const = 0;
  virtual imaging::Pulse pulse(std::int64_t index) const = 0;

  /// Returns a pulse's time since 1970, if the file has times.
  virtual std::optional<std::int64_t> time_ns(std::int64_t /*index*/) const { return std::nullopt; }

  /// Fills a row for each of these pulses.
  virtual void read(std::span<const std::int64_t> indices, float* samples) = 0;

  std::string name;
  imaging::Signal signal;
  v1::Pulses info;      ///< This holds what `signal` does not give.
  geometry::Box scene;  ///< The box is empty unless the file names one.
  std::int64_t skipped = 0;
  mutable LostSamples lost;       ///< It has those of the pulses that have been read so far.
  bool looks_at_origin = false;   ///< The pulses' delays count from the origin, so the scene is there.
  bool has_unknown_sign = false;  ///< The file does not state its phase sign, and it has no usual one.
  /// For the summary, this says why the signal's phase sign is not what the file declares.
  std::string sign_note;
  std::vector<std::string> notes;  ///< Anything else for the summary.
};

// These throw InputError.

/// Opens a pulse file, or one of AFRL's Gotcha set.
std::unique_ptr<PulseReader> open_mat_pulses(const MatFile& file);

/// What to do about the delay that a CPHD file states for the troposphere.
enum class Troposphere : std::uint8_t { by_vendor, removed, present };

/// Positions are east, north and up from the origin, which by default is the file's reference point.
std::unique_ptr<PulseReader> open_cphd(const std::string& path, const std::string& channel,
                                       const v1::GeodeticPoint* origin, Troposphere troposphere);

}  // namespace wakeline::image

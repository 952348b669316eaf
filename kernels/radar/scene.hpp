#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/radar/fir.hpp"

namespace wakeline::radar {

/// Times are in samples, and frequencies in cycles a sample.
struct SceneSettings {
  /// Its delay at sample n is delay + rate · turn_samples · sin(n / turn_samples), as for a target that circles.
  struct Path {
    double delay;
    double rate;
    double level_db;
  };

  std::uint64_t seed;
  double station;  ///< From the centre of the band.
  double bandwidth;
  double carrier;
  int offset;       ///< How late the surveillance channel is.
  double noise_db;  ///< Within the station's band.
  double turn_samples;
  std::vector<Path> paths;  ///< To the surveillance antenna.
};

/// Two antennas that hear a noise-like broadcast, such as DAB. It runs on the host.
class Scene {
 public:
  explicit Scene(SceneSettings settings);

  /// Writes both channels from sample `first` on, as pairs of 16-bit parts.
  void record(std::int64_t first, std::span<std::int16_t> reference, std::span<std::int16_t> surveillance);

 private:
  void transmit(std::int64_t first, std::size_t count);
  void add_path(const SceneSettings::Path& path, std::int64_t first);
  void digitise(std::uint32_t channel, std::int64_t first, double noise_db, std::span<std::int16_t> parts);

  SceneSettings settings_;
  FirFilter shaping_;
  std::int64_t programme_first_ = 0;
  std::vector<Complex> programme_;
  std::vector<Complex> heard_;
  std::vector<Complex> noise_;
};

}  // namespace wakeline::radar

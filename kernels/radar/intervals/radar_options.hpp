#pragma once

#include <string>

#include "kernels/radar/chain.hpp"
#include "kernels/radar/intervals/antenna_options.hpp"
#include "kernels/radar/intervals/drift_follower.hpp"

namespace wakeline::radar::intervals {

inline constexpr int min_interval_samples = 64;
inline constexpr int max_interval_samples = 1 << 25;
inline constexpr int max_delays = 65536;

/// What the defaults follow from.
struct Band {
  double rate_hz = 0;
  double frequency_hz = 0;  ///< It is 0 if it is not known.

  /// The frequency or, without one, the highest at which a broadcast of such a rate is likely.
  double likely_frequency_hz() const;

  bool operator==(const Band&) const = default;
};

/// A radar's settings in the user's units, by the names of their keys.
struct RadarOptions {
  /// With 0, `cpi_samples` and `delays` follow from their partners in physical units, or else from the band.
  int cpi_samples = 0;
  std::optional<double> interval;
  double overlap = 0;
  int delays = 0;
  std::optional<double> max_range;
  std::optional<double> max_doppler;
  std::optional<double> max_speed;
  std::string window = "hann";
  AntennaOptions antennas;
  std::string align = "auto";
  int max_offset = 16384;
  std::string clutter = "eca";
  int clutter_delays = 0;
  int clutter_lead = 16;
  int clutter_batches = 8;
  double clutter_loading = 1e-6;
  double pfa = 1e-6;
  double min_doppler = 0;
  std::optional<double> min_delay;
  std::string neighbours = "auto";

  /// An interval whose length is not given has at least this many samples.
  static constexpr int min_default_samples = 131072;

  void check() const;

  bool has_given_interval() const { return cpi_samples > 0 || interval; }

  /// Returns the interval that ends a run, after whole ones of `samples` have covered it up to `covered_until`.
  std::optional<SampleRange> last_interval(SampleRange run, std::int64_t covered_until, int samples) const;

  /// These throw std::invalid_argument if the settings do not suit the band.
  int interval_samples(const Band& band) const;
  ChainSettings chain(const Band& band, int samples) const;
  MapShape map_shape(const Band& band, int samples) const;

 private:
  int cancelled_delays(int map_delays, int samples) const;
  int segments() const { return clutter == "eca-b" ? clutter_batches : 1; }
};

}  // namespace wakeline::radar::intervals

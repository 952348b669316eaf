#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "common/compute/complex.hpp"

namespace wakeline::radar {

inline constexpr int max_antennas = 16;

/// An array may reach this many wavelengths from its middle, which bounds the number of its beams.
inline constexpr double max_array_radius = 4;

struct ArrayAntenna {
  double east;  ///< The position is in wavelengths.
  double north;
  double phase = 0;  ///< The radians that its cable and receiver add.

  bool operator==(const ArrayAntenna&) const = default;
};

struct ArraySettings {
  std::vector<ArrayAntenna> antennas;  ///< It is empty for a single antenna.
  /// Targets lie within a right angle of this bearing, in radians. Without it they lie all round.
  std::optional<double> facing;
  double metres_per_delay = 0;  ///< The bistatic range of a sample, by which a line knows how high a target can appear.

  /// If the antennas are in a line, returns the bearing at a right angle to it, in radians, on the side that it faces.
  std::optional<double> broadside() const;

  bool operator==(const ArraySettings&) const = default;
};

/// Clockwise from north, with its standard deviation.
struct Bearing {
  double deg;
  double sigma_deg;
};

/// A line of antennas measures only the angle to itself, so a target above the horizon appears nearer to broadside than
/// it is. Returns the root mean square of that error for an aircraft at a bistatic range, which is 0 if it is not
/// known.
double elevation_error_deg(const Bearing& apparent, double broadside, double range_m);

/// The beams and bearings of a coherent array of antennas, by conventional beamforming and maximum likelihood
/// (Van Trees, "Optimum Array Processing", 2002).
class AntennaArray {
 public:
  using Steering = std::vector<std::complex<double>>;

  explicit AntennaArray(ArraySettings settings);

  /// Each beam's conjugate phases. Together they cover the field of view with a loss of 0.5 dB at most.
  const std::vector<Steering>& beams() const { return beams_; }

  /// Returns the likeliest bearing. Its deviation is that of the posterior distribution, so it is large if another
  /// direction fits as well. `noise` is the power of the noise in a beam of the snapshot. `delay` is the target's,
  /// in samples, or 0 if it is not known.
  Bearing bearing(std::span<const Complex> snapshot, double noise, double delay) const;

 private:
  Steering steering(double bearing_deg, double elevation_deg) const;
  std::vector<Steering> steerings(double first_deg, double step_deg, int count) const;
  Bearing posterior(const std::vector<Steering>& grid, double first_deg, double step_deg,
                    std::span<const Complex> snapshot, double noise) const;
  void choose_beams();

  ArraySettings settings_;
  std::optional<double> broadside_;
  int elevations_ = 1;
  double first_deg_ = 0;
  int bearings_ = 360;
  std::vector<Steering> grid_;  ///< [bearing][elevation]
  std::vector<Steering> beams_;
};

}  // namespace wakeline::radar

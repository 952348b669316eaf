#pragma once

#include "kernels/motion/sensors/detector.hpp"
#include "services/simulate/sensors/site.hpp"

namespace wakeline::simulate {

inline constexpr std::int64_t max_bunch_detections = 5'000'000;

/// The keys of range, bearing, elevation or range rate.
struct QuantitySettings {
  std::string name;
  std::string unit;  ///< As it ends a key.
  std::optional<double> noise;
  double bias = 0;
  std::optional<double> resolution;

  std::string key(std::string_view kind) const { return fmt::format("{}_{}_{}", name, kind, unit); }
};

struct DetectorSettings {
  int id = 0;
  Site site;
  std::optional<double> on_target;
  std::string measures = "auto";
  std::optional<double> period_s;
  std::vector<double> position_std_m;
  std::array<QuantitySettings, 4> polar{
      {{"range", "m"}, {"bearing", "deg"}, {"elevation", "deg"}, {"range_rate", "mps"}}};
  std::optional<double> detection_probability;
  double min_range_m = 0;
  std::optional<double> max_range_m;
  double look_deg = 0;
  double field_of_view_deg = 360;
  double min_elevation_deg = -90;
  double max_elevation_deg = 90;
  double false_alarms = 0;
  double max_range_rate_mps = 300;
  bool measures_elevation = true;
  std::vector<double> position_bias_m;
  std::optional<double> position_resolution_m;
  std::optional<double> heading_deg;
  std::optional<double> rotation_period_s;
  std::optional<double> reference_range_m;
  std::optional<double> range_exponent;
  std::optional<double> false_alarm_probability;
  geometry::Horizon horizon{.enabled = true};

  void declare(SettingList& list);

  /// These throw WrongKey.
  void check() const;
  motion::Sensor sensor(const TruthFrame& frame, double step_s) const;
  int period_steps(double step_s) const;

  bool is_polar() const;

  /// The mean number of false alarms that a scan draws. A rotating beam draws them outside its view too.
  double drawn_false_alarms(double step_s) const;

  /// Returns the names of the measured quantities, each with its index among a Detection's values.
  std::vector<std::pair<std::string, int>> quantities(motion::Space space) const;

  /// Returns the keys of noise that are missing while others are given, so that some quantities are exact.
  std::vector<std::string> missing_noise() const;

 private:
  bool has_polar_noise() const;
  bool measures_polar(int quantity) const;
  void check_errors() const;
  void check_resolution() const;
  void check_range_law() const;
};

}  // namespace wakeline::simulate

#pragma once

#include <array>
#include <span>

#include "common/compute/buffer.hpp"
#include "kernels/motion/scenario.hpp"

namespace wakeline::motion {

/// Bearings are clockwise from north, and a range rate is positive for a target that recedes.
struct Sensor {
  std::uint64_t seed = 0;
  std::uint32_t id = 0;  ///< Below 2¹⁶.
  Vec3 position;
  int carrier = -1;  ///< The column of the target that it rides on, in place of a position.

  Range range_m{0, unlimited};
  Range elevation_deg{-90, 90};
  double look_deg = 0;  ///< The middle of its view, from north or from its carrier's course.
  double view_deg = 360;
  double detection_probability = 1;
  double false_alarms = 0;  ///< The mean for a scan. They need a finite range.
  double false_rate_mps = 0;

  bool polar = false;
  Vec3 position_std_m;  ///< East, north and up at the sensor.
  std::array<double, 4> polar_std{};
};

/// Where a sensor is at one scan of one run, in the truth's frame.
struct Pose {
  Vec3 position;  ///< NaN if its carrier is not there.
  Vec3 velocity;
  Axes axes;
  double look_deg;
  std::int64_t first_detection;
};

struct Detection {
  std::int64_t target;           ///< -1 for a false alarm.
  std::array<double, 4> values;  ///< x, y and z; or range, bearing, elevation and range rate.
};

/// Some scans of truth, in the back end's memory: the rows `first_row`, `first_row + period`, ….
struct Scans {
  Space space;
  Coordinates coordinates;
  const double* position_m;
  const double* velocity_mps;
  const std::uint32_t* ids;
  int runs;
  int columns;
  int first_step;  ///< That of row 0.
  int first_row;
  int period;
  int count;
};

class Detector {
 public:
  /// In the back end's memory, until the next call. Poses are [scan, run], and detections follow their order.
  struct Found {
    std::span<const Pose> poses;
    std::span<const Detection> detections;
  };

  /// Waits for the stream once. Throws std::length_error if there would be more than `most_detections`.
  Found scan(const Sensor& sensor, const Scans& scans, std::int64_t most_detections, Stream& stream);

 private:
  Buffer<Pose> poses_;
  Buffer<std::int64_t> counts_;
  Buffer<Detection> detections_;
  Buffer<std::byte> scratch_;
};

}  // namespace wakeline::motion

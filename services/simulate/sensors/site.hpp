#pragma once

#include "common/device/settings.hpp"
#include "services/payloads/truth.hpp"

namespace wakeline::simulate {

/// One of a sensor's settings is wrong. A scenario gives that key's line.
class WrongKey : public InputError {
 public:
  WrongKey(std::string wrong, std::string why)
      : InputError("`{}` {}", wrong, why), key(std::move(wrong)), cause(std::move(why)) {}

  std::string key;
  std::string cause;
};

/// A site says where an antenna stands. Its keys start with `prefix`.
struct Site {
  std::string prefix;
  std::vector<double> position_m;
  std::optional<double> latitude_deg;
  std::optional<double> longitude_deg;
  std::optional<double> height_m;

  void declare(SettingList& list, const std::string& owner);
  bool given() const { return !position_m.empty() || latitude_deg || longitude_deg || height_m; }

  /// Returns the position in the truth's frame, which by default is its origin. Throws WrongKey.
  geometry::Vec3 in(const TruthFrame& frame) const;
};

/// The viewer maps a truth in ECEF by longitude and latitude, and any other by its own x and y.
bool is_mapped_in_degrees(const TruthFrame& frame);

/// Returns where the viewer's map has a point of the truth's frame.
geometry::Vec3 map_point(const TruthFrame& frame, const geometry::Vec3& point);

/// Returns east, north and up at a point, in the truth's frame.
geometry::Axes local_axes(const TruthFrame& frame, const geometry::Vec3& point);

}  // namespace wakeline::simulate

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kernels/geometry/network.hpp"

namespace wakeline {

enum class Travel : std::uint8_t { car, foot, ship };

/// By default, a start or a goal may be this far from the streets: a quarter of an hour's walk.
inline constexpr double street_reach_m = 1200;

/// Sea lanes lie much farther from a port than streets do from a house.
constexpr double usual_reach_m(Travel travel) { return travel == Travel::ship ? 500e3 : street_reach_m; }

/// The value of an OpenStreetMap tag or a GeoJSON property, in lower case; empty if there is none.
using Tags = std::function<std::string(const char* key)>;

struct Way {
  struct Direction {
    double speed_mps;
    bool destination_only;
  };

  geometry::Network::Rules rules;
  bool reversed = false;  ///< It is one-way against the order of its points.
  /// The rules against the order of its points, if it goes both ways and those are others.
  std::optional<Direction> backward;
  bool left_hand = false;  ///< It states that traffic keeps left.
};

/// Reads OpenStreetMap's tags, and passes over values that it does not know.
Way way_of(const Tags& tags, Travel travel);

}  // namespace wakeline

#pragma once

#include "services/formats/network/way_rules.hpp"

namespace wakeline {

/// The values are in rising order of freedom.
enum class Access : std::uint8_t { closed, destination, open };

/// Whether OpenStreetMap's tags describe a way of a kind that this travel uses, and has not been closed to it.
bool is_open(const Tags& tags, Travel travel);

/// Whether the tags of an area describe a square, whose edge a pedestrian may follow.
bool is_square(const Tags& tags, Travel travel);

/// The access along the order of a way's points, and against it.
struct Passage {
  Access forward;
  Access backward;
};

/// What the tags of access, size and direction say, whatever the kind of way. A trip has no time, so where the rules
/// change with that the strictest hold.
Passage passage_of(const Tags& tags, Travel travel);

/// The access in a way's freer direction.
Access way_access(const Tags& tags, Travel travel);

/// Whether this travel may pass a node, which may be a barrier.
Access node_access(const Tags& tags, Travel travel);

}  // namespace wakeline

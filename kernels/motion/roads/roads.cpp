#include "kernels/motion/roads/roads.hpp"

#include <algorithm>

#include "kernels/motion/roads/road_layout.hpp"

namespace wakeline::motion {
namespace {

using Lane = RoadLayout::Lane;

RoadSegment straight_segment(const RoadLayout& layout, const RoadLayout::Passage& passage, int first_lane) {
  const Lane& lane = layout.lanes[passage.lane];
  const double last_m = lane.length_m - lane.end_trim_m;
  return {.start = layout.position(lane, lane.start_trim_m),
          .tangent = lane.direction,
          .length_m = max_of(0, last_m - lane.start_trim_m),
          .speed_mps = static_cast<float>(lane.rules.speed_mps),
          .accel_mps2 = static_cast<float>(lane.rules.accel_mps2),
          .start_leeway_m = static_cast<float>(layout.leeway_m(lane, lane.start_trim_m)),
          .end_leeway_m = static_cast<float>(layout.leeway_m(lane, last_m)),
          .exit_count = passage.random_exits,
          .lane = first_lane + passage.lane,
          .lane_m = static_cast<float>(lane.start_trim_m),
          .merges = lane.merges};
}

/// Shapes `arc` to round the corner that lies `trim_m` ahead of its start, and to leave it in the direction `onto`.
RoadSegment rounded(RoadSegment arc, const Vec3& onto, double trim_m) {
  const double bend = RoadLayout::bend(arc.tangent, onto);
  arc.length_m = 2 * trim_m;
  if (bend > pi - 1e-7 || trim_m == 0) {
    arc.length_m = arc.speed_mps = 0;
  } else if (bend > 1e-10) {
    arc.inward = unit(across(onto, arc.tangent));
    arc.curvature = std::tan(bend / 2) / trim_m;
    arc.length_m = bend / arc.curvature;
  }
  return arc;
}

/// Returns the arcs from the end of one straight segment to the start of another: one if the two lie alike about their
/// junction, and otherwise a biarc, whose four tangents have one length.
std::vector<RoadSegment> turn_between(const RoadSegment& from, const Lane& from_lane, const RoadSegment& onto,
                                      const Lane& onto_lane) {
  const RoadSegment arc{.start = from.start + from.tangent * from.length_m,
                        .tangent = from.tangent,
                        .speed_mps = std::min(from.speed_mps, onto.speed_mps),
                        .accel_mps2 = std::min(from.accel_mps2, onto.accel_mps2),
                        .start_leeway_m = from.end_leeway_m,
                        .end_leeway_m = onto.start_leeway_m,
                        .exit_count = 1,
                        .lane = onto.lane,
                        .merges = onto.merges,
                        .yields = onto_lane.rules.roundabout && !from_lane.rules.roundabout};
  if (from_lane.offset_m == 0 && onto_lane.offset_m == 0) return {rounded(arc, onto.tangent, from_lane.end_trim_m)};

  const Vec3 chord = onto.start - arc.start;
  if (length(chord) < 1e-6) return {rounded(arc, onto.tangent, 0)};
  const double bend = RoadLayout::bend(from.tangent, onto.tangent);
  if (from_lane.offset_m == onto_lane.offset_m && from_lane.end_trim_m == onto_lane.start_trim_m &&
      bend < RoadLayout::max_plain_bend_rad)
    return {rounded(arc, onto.tangent, length(chord) / (2 * std::cos(bend / 2)))};

  const double ahead = dot(chord, from.tangent + onto.tangent);
  const double square = dot(chord, chord);
  const double trim_m = square / (ahead + std::sqrt(ahead * ahead + 2 * (1 - std::cos(bend)) * square));
  const Vec3 first_corner = arc.start + from.tangent * trim_m;
  const Vec3 second_corner = onto.start - onto.tangent * trim_m;
  RoadSegment second = arc;
  second.start = (first_corner + second_corner) * 0.5;
  second.tangent = unit(second_corner - first_corner);
  std::vector arcs{rounded(arc, second.tangent, trim_m), rounded(second, onto.tangent, trim_m)};
  const auto fraction = static_cast<float>(arcs[0].length_m / max_of(1e-9, arcs[0].length_m + arcs[1].length_m));
  arcs[0].end_leeway_m = arcs[1].start_leeway_m = std::lerp(arc.start_leeway_m, arc.end_leeway_m, fraction);
  return arcs;
}

/// Appends a passage's turns. Their first arcs stand side by side, as the exits of its straight segment.
void add_turns(const RoadLayout& layout, std::size_t index, std::vector<RoadSegment>& segments) {
  const RoadLayout::Passage& passage = layout.passages[index];
  std::size_t first_arc = segments.size();
  segments[index].first_next = static_cast<int>(first_arc);
  segments.resize(first_arc + passage.exits.size());
  for (const int exit : passage.exits) {
    std::vector<RoadSegment> arcs = turn_between(segments[index], layout.lanes[passage.lane], segments[exit],
                                                 layout.lanes[layout.passages[exit].lane]);
    int next = exit;
    for (std::size_t i = arcs.size(); i-- > 0;) {
      arcs[i].first_next = next;
      arcs[i].lane_m = static_cast<float>(segments[next].lane_m - arcs[i].length_m);
      next = static_cast<int>(segments.size());
      if (i > 0) segments.push_back(arcs[i]);
    }
    segments[first_arc++] = arcs[0];
  }
}

/// Targets start where through traffic can go on for ever. Failing such a lane, they start on any.
std::vector<double> running_starts_m(const RoadLayout& layout) {
  std::vector<double> starts_m(layout.lanes.size());
  for (const bool anywhere : {false, true}) {
    double total_m = 0;
    for (std::size_t i = 0; i < starts_m.size(); ++i) {
      const RoadLayout::Passage& passage = layout.passages[i];
      const bool is_through = !passage.dead_end && !passage.cul_de_sac && !layout.lanes[i].local;
      starts_m[i] = total_m += is_through || anywhere ? layout.lanes[i].length_m : 0;
    }
    if (total_m > 0) break;
  }
  return starts_m;
}

}  // namespace

Roads::Roads(const Network& network, const LaneSettings& lane)
    : first_lane_(lane.first_lane), is_for_cars_(lane.keep == Keep::half) {
  const RoadLayout layout(network, lane);
  lane_count_ = static_cast<int>(layout.lanes.size());
  starts_m_ = running_starts_m(layout);
  for (const Lane& own : layout.lanes) offsets_m_.push_back(static_cast<float>(own.offset_m));
  for (const RoadLayout::Passage& passage : layout.passages) {
    segments_.push_back(straight_segment(layout, passage, first_lane_));
    all_exit_counts_.push_back(static_cast<int>(passage.exits.size()));
  }
  for (std::size_t i = 0; i < layout.passages.size(); ++i) add_turns(layout, i, segments_);
}

}  // namespace wakeline::motion

#pragma once

#include "kernels/graph/turn_graph.hpp"
#include "kernels/motion/roads/roads.hpp"

namespace wakeline::motion {

/// Decides where each lane of a network lies, where its turns begin and end, and which of them targets take.
class RoadLayout {
 public:
  /// One link of the turn graph, as a straight line.
  struct Lane {
    int from;
    int to;
    Vec3 direction;
    double length_m;
    Network::Rules rules;
    Vec3 side;                ///< The unit vector from the centre line towards the side that targets keep to.
    double offset_m;          ///< The distance from the centre line.
    double start_trim_m = 0;  ///< The turns onto it end this far from its first node.
    double end_trim_m = 0;
    bool local = false;
    bool merges = false;
  };

  /// One state of the turn graph.
  struct Passage {
    int lane;
    std::vector<int> exits;
    int random_exits = 0;   ///< A target with no destination takes one of the first so many exits.
    bool dead_end = false;  ///< Every way on from it ends, or stays in a small part of the network.

    /// A car that goes on from it must turn round somewhere: in a real cul-de-sac, or where the map was clipped.
    bool cul_de_sac = false;
  };

  /// Throws std::invalid_argument if the network is too large.
  RoadLayout(const Network& network, const LaneSettings& settings);

  /// Returns the angle between two unit vectors, from 0 to π.
  static double bend(const Vec3& from, const Vec3& onto) {
    return std::atan2(length(cross(from, onto)), dot(from, onto));
  }

  /// In a sharper turn the two lanes may lie the other way round, so that it has no inside.
  static constexpr double max_plain_bend_rad = 120 * degree;

  Vec3 position(const Lane& lane, double along_m) const {
    return junctions_[lane.from].position + lane.direction * along_m + lane.side * lane.offset_m;
  }

  double leeway_m(const Lane& lane, double along_m) const {
    return std::lerp(junctions_[lane.from].leeway_m, junctions_[lane.to].leeway_m, along_m / lane.length_m);
  }

  std::vector<Lane> lanes;
  std::vector<Passage> passages;  ///< Passage i is lane i, for a target that starts there. Others follow.

 private:
  struct Junction {
    Vec3 position;
    double leeway_m = unlimited;  ///< How far a target may stray from its line.
    double cut_m = unlimited;     ///< How far an arc may pass from its corner.
    double trim_m = unlimited;    ///< The junction's arcs start and end at least this far from it.
  };

  void add_lane(const graph::TurnGraph::Link& link, Network::Rules rules, const LaneSettings& settings);
  bool is_hairpin(int state, int exit) const;
  void find_dead_ends(const graph::TurnGraph& turns);
  void find_traps(const std::vector<std::pair<int, int>>& entries);
  void choose_exits(const graph::TurnGraph& turns, int state);
  template <class Visit>
  void each_turn(Visit visit);
  void fit_turns(const graph::TurnGraph& turns);
  void narrow_gradually(const graph::TurnGraph& turns);

  Keep keep_;
  std::vector<Junction> junctions_;
};

}  // namespace wakeline::motion

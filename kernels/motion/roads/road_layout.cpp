#include "kernels/motion/roads/road_layout.hpp"

#include <GeographicLib/Geodesic.hpp>
#include <GeographicLib/GeodesicLine.hpp>
#include <algorithm>
#include <map>
#include <queue>
#include <stdexcept>

#include "kernels/graph/components.hpp"

namespace wakeline::motion {
namespace {

/// A chord of this length lies within a millimetre of its geodesic, seen from above.
constexpr double longest_chord_m = 50e3;
constexpr std::size_t max_chords = 8'000'000;
constexpr int max_exits = 256;

/// The leeway changes by no more than this for each metre, so that a target draws in well before a narrow part.
constexpr double leeway_slope = 0.002;

/// A turn takes no more than this of each lane, so that a straight part is left.
constexpr double max_trim_fraction = 0.49;

/// A pedestrian walks this far from the edge of a way: half the width of a body, and some clearance.
constexpr double edge_margin_m = 0.5;

/// A turn to the inside starts this many times as far out as where the two lanes cross, to leave room for its arc.
constexpr double inside_clearance = 1.1;

/// A lane gives this many metres to a turn for each metre by which the next lane lies further in or out.
constexpr double shift_length_ratio = 2;

/// For a car, a sharper turn is as good as turning back.
constexpr double hairpin_rad = 135 * degree;

/// A smaller network is taken to be drawn by hand, so that its dead ends and its one-way streets into small parts are
/// meant to be used.
constexpr std::size_t min_passages_of_a_map = 1000;

/// If more of a map's passages than this lead only to a U-turn, it has too few loops to hold the traffic.
constexpr double max_blind_fraction = 0.9;

/// How half of a way's width is used.
struct CrossSection {
  double offset_m;
  double cut_m;
  double leeway_m;
};

CrossSection cross_section(Keep keep, double width_m) {
  if (keep == Keep::centre) return {0, width_m / 4, width_m / 4};
  if (keep == Keep::half) return {width_m / 4, width_m / 6, width_m / 12};
  const double margin_m = min_of(edge_margin_m, width_m / 4);
  return {width_m / 2 - margin_m, margin_m / 2, margin_m / 2};
}

/// Returns the network with its long edges cut into chords.
Network in_chords(const Network& network) {
  Network cut{network.nodes};
  std::map<std::pair<int, int>, std::vector<int>> between;
  for (const auto& [first, last, rules] : network.edges) {
    const Geodetic& from = network.nodes[first];
    const Geodetic& to = network.nodes[last];
    int previous = first;
    if (length(to_ecef(to) - to_ecef(from)) > longest_chord_m) {
      std::vector<int>& inner = between[{first, last}];
      const auto line = GeographicLib::Geodesic::WGS84().InverseLine(from.latitude_deg, from.longitude_deg,
                                                                     to.latitude_deg, to.longitude_deg);
      const int parts = static_cast<int>(std::ceil(line.Distance() / longest_chord_m));
      for (auto i = static_cast<int>(inner.size()) + 1; i < parts; ++i) {
        inner.push_back(static_cast<int>(cut.nodes.size()));
        Geodetic& point = cut.nodes.emplace_back();
        line.Position(line.Distance() * i / parts, point.latitude_deg, point.longitude_deg);
      }
      between[{last, first}].assign(inner.rbegin(), inner.rend());
      for (const int node : inner) cut.edges.push_back({std::exchange(previous, node), node, rules});
    }
    cut.edges.push_back({previous, last, rules});
    if (cut.edges.size() > max_chords) throw std::invalid_argument("is too large: it has over 8 million pieces");
  }
  for (const auto& [nodes, mandatory] : network.restrictions) {
    std::vector<int> all{nodes[0]};
    for (std::size_t i = 1; i < nodes.size(); ++i) {
      if (const auto inner = between.find({nodes[i - 1], nodes[i]}); inner != between.end())
        all.insert(all.end(), inner->second.begin(), inner->second.end());
      all.push_back(nodes[i]);
    }
    cut.restrictions.push_back({all, mandatory});
  }
  std::vector<int> exits(cut.nodes.size());
  for (const auto& [from, to, rules] : cut.edges) {
    if (++exits[from] > max_exits || (!rules.one_way && ++exits[to] > max_exits))
      throw std::invalid_argument("has a junction of over 256 ways");
  }
  return cut;
}

/// How far from their junction two lanes cross, for each metre of their offset.
double crossing_ratio(const RoadLayout::Lane& from, const RoadLayout::Lane& onto) {
  return std::tan(min_of(RoadLayout::bend(from.direction, onto.direction), RoadLayout::max_plain_bend_rad) / 2);
}

/// The trim that a turn needs for each metre of offset. Only a turn to the side that targets keep to needs any.
double inside_ratio(const RoadLayout::Lane& from, const RoadLayout::Lane& onto) {
  return onto.to != from.from && dot(onto.direction, from.side) > 0 ? inside_clearance * crossing_ratio(from, onto) : 0;
}

/// Returns the states from which every walk ends. `entries` pairs each state with those that lead onto it.
std::vector<int> ending_states(std::size_t count, const std::vector<std::pair<int, int>>& entries) {
  std::vector<int> ways_on(count);
  for (const auto& [onto, from] : entries) ++ways_on[from];
  std::vector<int> ending;
  for (int state = 0; state < std::ssize(ways_on); ++state) {
    if (ways_on[state] == 0) ending.push_back(state);
  }
  const graph::Adjacency states_before(count, entries);
  for (std::size_t i = 0; i < ending.size(); ++i) {
    for (const int state : states_before[ending[i]]) {
      if (--ways_on[state] == 0) ending.push_back(state);
    }
  }
  return ending;
}

}  // namespace

RoadLayout::RoadLayout(const Network& network, const LaneSettings& settings) : keep_(settings.keep) {
  const Network chords = in_chords(network);
  const graph::TurnGraph turns(chords);
  for (const Geodetic& node : chords.nodes) junctions_.push_back({to_ecef(node)});
  for (const graph::TurnGraph::Link& link : turns.links()) add_lane(link, chords.edges[link.edge].rules, settings);
  for (int state = 0; state < turns.state_count(); ++state) passages.push_back({turns.link_of(state)});
  find_dead_ends(turns);
  for (int state = 0; state < turns.state_count(); ++state) choose_exits(turns, state);
  fit_turns(turns);
  narrow_gradually(turns);
}

void RoadLayout::add_lane(const graph::TurnGraph::Link& link, Network::Rules rules, const LaneSettings& settings) {
  if (rules.width_m == 0) rules.width_m = settings.width_m;
  const CrossSection section = cross_section(settings.keep, rules.width_m);
  const Vec3& start = junctions_[link.from].position;
  const Vec3 line = junctions_[link.to].position - start;
  const Vec3 right = cross(line, n_vector_of(start + line * 0.5).up);
  const Vec3 side = length(right) > 0 ? unit(right) * (settings.left_hand ? -1 : 1) : Vec3{};
  lanes.push_back({link.from, link.to, unit(line), length(line), rules, side, section.offset_m});
  lanes.back().local = link.local;
  const double sway_m = max_sway_m(rules.speed_mps, rules.accel_mps2, settings.wander_s);
  for (const int end : {link.from, link.to}) {
    Junction& junction = junctions_[end];
    junction.leeway_m = std::min({junction.leeway_m, section.leeway_m, sway_m});
    junction.cut_m = std::min({junction.cut_m, section.cut_m, sway_m});
    junction.trim_m = min_of(junction.trim_m, max_trim_fraction * length(line));
  }
}

bool RoadLayout::is_hairpin(int state, int exit) const {
  return keep_ == Keep::half &&
         bend(lanes[passages[state].lane].direction, lanes[passages[exit].lane].direction) > hairpin_rad;
}

void RoadLayout::find_dead_ends(const graph::TurnGraph& turns) {
  std::vector<std::pair<int, int>> entries;
  for (int state = 0; state < turns.state_count(); ++state) {
    for (const int exit : turns.exits(state)) {
      if (!turns.enters_local(state, exit)) entries.emplace_back(exit, state);
    }
  }
  for (const int state : ending_states(passages.size(), entries)) passages[state].dead_end = true;
  if (passages.size() < min_passages_of_a_map) return;
  find_traps(entries);
  if (keep_ != Keep::half) return;
  std::erase_if(entries, [&](const auto& entry) { return is_hairpin(entry.second, entry.first); });
  std::erase_if(entries, [&](const auto& entry) { return passages[entry.first].dead_end; });
  const std::vector<int> blind = ending_states(passages.size(), entries);
  if (static_cast<double>(blind.size()) > max_blind_fraction * static_cast<double>(passages.size())) return;
  for (const int state : blind) passages[state].cul_de_sac = true;
}

/// A map has parts that can be entered from its core and not left, in which all targets would gather in the end.
/// `entries` pairs each passage with those that lead onto it.
void RoadLayout::find_traps(const std::vector<std::pair<int, int>>& entries) {
  graph::Graph graph{std::vector<Vec3>(passages.size())};
  for (const auto& [onto, from] : entries) graph.edges.push_back({from, onto});
  const std::vector<bool> core = graph::largest_strong_component(graph);
  if (2 * std::ranges::count(core, true) <= std::ssize(core)) return;
  const std::vector<bool> entered = graph::reachable(graph, core, false);
  const std::vector<bool> left = graph::reachable(graph, core, true);
  for (std::size_t i = 0; i < passages.size(); ++i) passages[i].dead_end |= entered[i] && !left[i];
}

/// With no destination, a target turns back only where it cannot go on, enters a dead end or a cul-de-sac only where
/// there is no other way, and never enters ways for destinations.
void RoadLayout::choose_exits(const graph::TurnGraph& turns, int state) {
  constexpr int barred = 16;
  const auto drawback = [&](int exit) {
    if (turns.enters_local(state, exit)) return barred;
    return (passages[exit].dead_end ? 8 : 0) + (turns.turns_back(state, exit) ? 4 : 0) +
           (is_hairpin(state, exit) ? 2 : 0) + (passages[exit].cul_de_sac ? 1 : 0);
  };
  int best = barred - 1;
  for (const int exit : turns.exits(state)) best = std::min(best, drawback(exit));
  Passage& passage = passages[state];
  const auto is_best = [&](int exit) { return drawback(exit) == best; };
  std::ranges::copy_if(turns.exits(state), std::back_inserter(passage.exits), is_best);
  passage.random_exits = static_cast<int>(passage.exits.size());
  std::ranges::remove_copy_if(turns.route_exits(state), std::back_inserter(passage.exits), is_best);
}

template <class Visit>
void RoadLayout::each_turn(Visit visit) {
  for (const Passage& passage : passages) {
    for (const int exit : passage.exits) visit(lanes[passage.lane], lanes[passages[exit].lane]);
  }
}

void RoadLayout::fit_turns(const graph::TurnGraph& turns) {
  // A lane that is too short for a turn to the inside moves towards the centre line.
  std::vector<const Lane*> entries(lanes.size());
  each_turn([&](Lane& from, Lane& onto) {
    const double ratio = inside_ratio(from, onto);
    for (Lane* lane : {&from, &onto}) {
      if (ratio > 0) lane->offset_m = min_of(lane->offset_m, max_trim_fraction * lane->length_m / ratio);
    }
    const Lane* const other = std::exchange(entries[&onto - lanes.data()], &from);
    onto.merges = onto.merges || (other != nullptr && other != &from);
  });

  // An arc passes its corner at trim · tan(bend / 4), and the two lines at that times cos(bend / 2). A car has less
  // room than a ship, and uses all of it.
  each_turn([&](const Lane& from, const Lane& onto) {
    Junction& junction = junctions_[from.to];
    const double angle = bend(from.direction, onto.direction);
    const double cut_m = junction.cut_m / (keep_ == Keep::half ? std::cos(min_of(angle, max_plain_bend_rad) / 2) : 1);
    junction.trim_m = min_of(junction.trim_m, cut_m / std::tan(angle / 4) +
                                                  min_of(from.offset_m, onto.offset_m) * crossing_ratio(from, onto));
  });
  for (int node = 0; node < std::ssize(junctions_); ++node) {
    const std::span<const int> in = turns.links_into(node);
    const std::span<const int> out = turns.links_from(node);
    const bool is_end = in.empty() || out.empty() ||
                        (std::ranges::all_of(in, [&](int lane) { return lanes[lane].from == lanes[in[0]].from; }) &&
                         std::ranges::all_of(out, [&](int lane) { return lanes[lane].to == lanes[in[0]].from; }));
    if (is_end) junctions_[node].trim_m = 0;
  }

  for (Lane& lane : lanes) {
    lane.start_trim_m = junctions_[lane.from].trim_m;
    lane.end_trim_m = junctions_[lane.to].trim_m;
  }
  each_turn([&](Lane& from, Lane& onto) {
    const auto needed_m = [&](const Lane& lane) {
      return min_of(max_trim_fraction * lane.length_m,
                    max_of(lane.offset_m * inside_ratio(from, onto),
                           shift_length_ratio * std::abs(from.offset_m - onto.offset_m)));
    };
    from.end_trim_m = max_of(from.end_trim_m, needed_m(from));
    onto.start_trim_m = max_of(onto.start_trim_m, needed_m(onto));
  });
}

void RoadLayout::narrow_gradually(const graph::TurnGraph& turns) {
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>> open;
  for (int i = 0; i < std::ssize(junctions_); ++i) open.emplace(junctions_[i].leeway_m, i);
  while (!open.empty()) {
    const auto [leeway, index] = open.top();
    open.pop();
    if (leeway > junctions_[index].leeway_m) continue;
    for (const std::span<const int> ways : {turns.links_into(index), turns.links_from(index)}) {
      for (const int way : ways) {
        const int other = lanes[way].from + lanes[way].to - index;
        const double allowed = leeway + leeway_slope * lanes[way].length_m;
        if (allowed < junctions_[other].leeway_m) open.emplace(junctions_[other].leeway_m = allowed, other);
      }
    }
  }
}

}  // namespace wakeline::motion

#pragma once

#include <algorithm>
#include <utility>

#include "common/compute/atomics.hpp"
#include "common/compute/team.hpp"
#include "kernels/navigation/point.hpp"

namespace wakeline::navigation {

/// Costs are whole numbers, so that ties are exact and a path depends on neither the back end nor the other queries.
using Cost = std::uint32_t;
inline constexpr Cost unreached = ~Cost{0};

struct alignas(8) Arc {
  int node;
  Cost cost;
};

/// Lists of arcs, one after another.
struct Arcs {
  const int* first;
  const Arc* arcs;
};

/// Where a query's nodes are among those of all. There are none if it is unreachable.
struct PathPlace {
  std::int64_t first;
  int count;
};

/// The queries that have one goal, and a ball round their starts.
struct Party {
  int first;
  int end;
  Point centre;
  float radius;
};

/// A team searches backwards from one goal at a time, so that all who go there share the work. It is A* in bands: all
/// nodes whose cost and estimate come to less than a threshold are expanded together, and then the threshold rises.
struct SearchStep {
  /// A node's cost is kept inverted, so that zeros are a fresh search.
  struct alignas(8) Mark {
    Cost inverse;
    std::uint32_t lists;
  };

  int nodes;
  Arcs out;
  Arcs in;
  const Point* places;  ///< Scaled so that no arc costs less than its length.
  Cost band;

  Arcs starts;
  Arcs goals;
  const Party* parties;  ///< One for each goal.
  int party_count;
  const int* queries;  ///< Sorted by party.

  PathPlace* found;
  int* path_nodes;
  std::int64_t room;
  std::int64_t* counters;  ///< The parties taken, and the room asked for.

  int teams;
  Mark* marks;  ///< [team][node]
  int* lists;   ///< [team][3][node]
};

void run_on_cpu(const SearchStep& step);
void run_on_gpu(const SearchStep& step, Stream& stream);

class TeamSearch {
 public:
  WAKELINE_HOST_DEVICE TeamSearch(const SearchStep& step, int team)
      : step_(step),
        marks_(step.marks + std::size_t{1} * team * step.nodes),
        near_(step.lists + std::size_t{3} * team * step.nodes),
        far_(near_ + step.nodes),
        touched_(far_ + step.nodes) {}

  WAKELINE_HOST_DEVICE void run() {
    while (true) {
      const auto goal = static_cast<int>(Team::from(0, Team::lane() == 0 ? atomically::add(step_.counters[0], 1) : 0));
      if (goal >= step_.party_count) return;
      party_ = step_.parties[goal];
      if (party_.first == party_.end) continue;
      search(goal);
      Team::each(party_.first, party_.end, [&](int i) { trace(step_.queries[i]); });
      forget();
    }
  }

  /// Searches all that leads to the first goal.
  WAKELINE_HOST_DEVICE void grow_tree(int* nexts) {
    party_.radius = INFINITY;
    begin(0);
    for (expand_near(); far_count_ > 0; expand_near()) raise_threshold();
    Team::each(0, step_.nodes, [&](int node) { nexts[node] = onward(node); });
    forget();
  }

 private:
  static constexpr std::uint32_t is_near = 1;
  static constexpr std::uint32_t is_far = 2;

  // Only this team uses its marks, so on the CPU nothing is shared. A GPU's atomics pass by its first cache.
  WAKELINE_HOST_DEVICE Cost cost_of(int node) const {
#ifdef __CUDA_ARCH__
    return ~__ldcg(&marks_[node].inverse);
#else
    return ~marks_[node].inverse;
#endif
  }

  WAKELINE_HOST_DEVICE Cost lower(int node, Cost cost) {
#ifdef __CUDA_ARCH__
    return ~atomicMax(&marks_[node].inverse, ~cost);
#else
    return ~std::exchange(marks_[node].inverse, ~cost);
#endif
  }

  /// Returns whether the node was not on that list.
  WAKELINE_HOST_DEVICE bool enlist(int node, std::uint32_t list, bool on = true) {
#ifdef __CUDA_ARCH__
    return ((on ? atomicOr(&marks_[node].lists, list) : atomicAnd(&marks_[node].lists, ~list)) & list) == 0;
#else
    std::uint32_t& lists = marks_[node].lists;
    return (std::exchange(lists, on ? lists | list : lists & ~list) & list) == 0;
#endif
  }

  /// Returns this thread's place among those that append.
  WAKELINE_HOST_DEVICE static int append(int& count, bool appends) {
    const std::uint32_t votes = Team::ballot(appends);
    count += Team::ones(votes);
    return count - Team::ones(votes >> Team::lane());
  }

  WAKELINE_HOST_DEVICE int ring(int place) const { return place < step_.nodes ? place : place - step_.nodes; }

  WAKELINE_HOST_DEVICE Cost estimate(int node) const {
    return static_cast<Cost>(std::max(0.F, distance(step_.places[node], party_.centre) - party_.radius));
  }

  WAKELINE_HOST_DEVICE void queue(int node, bool near, bool far) {
    const int near_place = append(near_count_, near);
    const int far_place = append(far_count_, far);
    if (near) near_[ring(head_ + near_place)] = node;
    if (far) far_[far_place] = node;
  }

  /// Each thread offers the arcs from `first` to `end`, on top of its cost.
  WAKELINE_HOST_DEVICE void relax(const Arc* arcs, int first, int end, Cost cost) {
    for (int i = first; Team::any(i < end); ++i) {
      const Arc arc = i < end ? arcs[i] : Arc{};
      const Cost offer = cost + arc.cost;
      const bool tries = i < end && offer < cost_of(arc.node);
      if (!Team::any(tries)) continue;
      const Cost before = tries ? lower(arc.node, offer) : 0;
      const bool near = tries && offer + estimate(arc.node) <= threshold_;
      const bool enters = offer < before && enlist(arc.node, near ? is_near : is_far);
      const int place = append(touched_count_, before == unreached);
      if (before == unreached) touched_[place] = arc.node;
      queue(arc.node, enters && near, enters && !near);
    }
    Team::sync();
  }

  WAKELINE_HOST_DEVICE void expand_near() {
    while (near_count_ > 0) {
      const int taken = std::min(near_count_, int{Team::size});
      const int node = Team::lane() < taken ? near_[ring(head_ + Team::lane())] : -1;
      head_ = ring(head_ + taken);
      near_count_ -= taken;
      if (node >= 0) enlist(node, is_near, false);
      Team::sync();
      relax(step_.in.arcs, node >= 0 ? step_.in.first[node] : 0, node >= 0 ? step_.in.first[node + 1] : 0,
            node >= 0 ? cost_of(node) : 0);
    }
  }

  WAKELINE_HOST_DEVICE void raise_threshold() {
    const Cost done = threshold_;
    const int count = far_count_;
    Cost least = unreached;
    threshold_ = std::max(done, least_far_) + step_.band;
    far_count_ = 0;
    for (int first = 0; first < count; first += Team::size) {
      const int node = first + Team::lane() < count ? far_[first + Team::lane()] : -1;
      const Cost total = node >= 0 ? cost_of(node) + estimate(node) : 0;
      if (total > threshold_) least = std::min(least, total);
      if (node >= 0 && total <= threshold_) enlist(node, is_far, false);
      Team::sync();
      queue(node, total > done && total <= threshold_, total > threshold_);
    }
    Team::sync();
    // Where the band was empty, the next one starts at the nearest node.
    least = Team::reduce(least, [](Cost a, Cost b) { return std::min(a, b); });
    least_far_ = near_count_ == 0 ? least : 0;
  }

  /// The first of a start's arcs that leads on most cheaply, with the whole cost.
  WAKELINE_HOST_DEVICE Arc best_of(const Arcs& lists, int list) const {
    Arc best{-1, unreached};
    for (int i = lists.first[list]; i < lists.first[list + 1]; ++i) {
      const Arc arc = lists.arcs[i];
      const Cost onward = cost_of(arc.node);
      if (onward != unreached && onward + arc.cost < best.cost) best = {arc.node, onward + arc.cost};
    }
    return best;
  }

  WAKELINE_HOST_DEVICE void forget() {
    Team::each(0, touched_count_, [&](int i) { marks_[touched_[i]] = {}; });
  }

  WAKELINE_HOST_DEVICE void begin(int goal) {
    head_ = near_count_ = far_count_ = touched_count_ = 0;
    threshold_ = least_far_ = 0;
    const int end = step_.goals.first[goal + 1];
    for (int first = step_.goals.first[goal]; first < end; first += Team::size)
      relax(step_.goals.arcs, first + Team::lane(), std::min(end, first + Team::lane() + 1), 0);
  }

  WAKELINE_HOST_DEVICE void search(int goal) {
    begin(goal);
    for (int open = party_.first; open < party_.end;) {
      expand_near();
      if (far_count_ == 0) return;
      const auto is_open = [&](int i) {
        return i < party_.end && best_of(step_.starts, step_.queries[i]).cost > threshold_;
      };
      while (open < party_.end && !Team::any(is_open(open + Team::lane()))) open += Team::size;
      if (open < party_.end) raise_threshold();
    }
  }

  WAKELINE_HOST_DEVICE int onward(int node) const {
    const Arc best = best_of(step_.out, node);
    return best.cost == cost_of(node) ? best.node : -1;
  }

  WAKELINE_HOST_DEVICE void trace(int query) const {
    const int start = best_of(step_.starts, query).node;
    int count = 0;
    for (int node = start; node >= 0; node = onward(node)) ++count;
    std::int64_t place = atomically::add(step_.counters[1], count);
    step_.found[query] = {place, count};
    for (int node = place + count <= step_.room ? start : -1; node >= 0; node = onward(node))
      step_.path_nodes[place++] = node;
  }

  const SearchStep& step_;
  SearchStep::Mark* marks_;
  int* near_;  ///< A ring.
  int* far_;
  int* touched_;
  Party party_{};
  int head_ = 0;
  int near_count_ = 0;
  int far_count_ = 0;
  int touched_count_ = 0;
  Cost threshold_ = 0;
  Cost least_far_ = 0;
};

}  // namespace wakeline::navigation

#include "kernels/tracks/detector/neighbours.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace wakeline::tracks {
namespace {

/// Lengths are in pitches.
struct NeighbourCuts {
  /// Wires are parallel if their slopes differ by less. Those of neighbouring stereo layers differ by 0.1.
  static constexpr float max_parallel_slope = 0.015F;
  /// A tube touches those that are at most this much further than the nearest in their direction.
  static constexpr float touching_ratio = 1.25F;
  /// Where the layers touch, these reaches do. Where they are spaced, each grows with the widest step between them.
  static constexpr float touching_reach = 3.3F;
  static constexpr float parallel_reach = 2.8F;
  static constexpr float max_close_step = 1.45F;
  static constexpr float around_reach = 2.1F;
  /// A track may leave two layers silent.
  static constexpr float ahead_reach = 3.6F;
  /// A wire at the near horizon is this much further from the last, since both lie beside the track.
  static constexpr float near_margin = 0.2F;
  /// Where fewer tubes than this are that near, as before a gap, it looks as far as the layout's horizon.
  static constexpr std::size_t min_ahead = 9;
  /// A track passes within this of a wire that it fires, and of the next, with some room for its bend.
  static constexpr float road_half_width = 1.2F;
  /// A table with many tubes in one place must not take long.
  static constexpr std::size_t max_nearby = 768;

  explicit NeighbourCuts(const Layout& layout)
      : is_spaced(layout.widest_step > max_close_step),
        // Stereo layers come in pairs of opposite skew, so the next parallel layer may be three groups on.
        touching(is_spaced ? std::min(3.3F * (layout.widest_step + 1), 20.F) : touching_reach),
        parallel(is_spaced ? layout.widest_step + parallel_reach : parallel_reach),
        ahead(is_spaced ? layout.horizon() : ahead_reach),
        horizon(layout.horizon()),
        near(layout.near_horizon() + near_margin) {}

  bool is_spaced;
  float touching, parallel, ahead, horizon, near;
};

/// Another wire as it is seen from one, in pitches. Over their common length, its offset runs along a line.
struct Nearby {
  std::uint16_t tube;
  Vec2 first, last;
  Vec2 middle;  ///< The offset between the wires' middles.
  float distance;
  bool parallel;
};

class NearbySearch {
 public:
  NearbySearch(const Geometry& geometry, float reach)
      : wires_(geometry.wires), scale_(1 / geometry.layout.pitch_cm), reach_(reach) {
    for (std::size_t tube = 0; tube < wires_.size(); ++tube) {
      if (!geometry.tubes[tube].masked) by_x_.push_back({wires_[tube].middle, static_cast<std::uint16_t>(tube)});
      max_sweep_cm_ = std::max(max_sweep_cm_, sweep_cm(wires_[tube]));
    }
    std::ranges::stable_sort(by_x_, {}, &Placed::x);
  }

  /// Returns the tubes within reach of a wire, itself included, the nearest first.
  std::span<const Nearby> of(const Wire& wire) {
    const float reach_cm = reach_ / scale_ + sweep_cm(wire) + max_sweep_cm_;
    found_.clear();
    for (auto other = std::ranges::lower_bound(by_x_, wire.middle.x - reach_cm, {}, &Placed::x);
         other != by_x_.end() && other->x() < wire.middle.x + reach_cm; ++other) {
      if (norm(other->middle - wire.middle) < square(reach_cm)) add(wire, other->tube);
    }
    const auto nearer = [](const Nearby& a, const Nearby& b) {
      return std::pair(a.distance, a.tube) < std::pair(b.distance, b.tube);
    };
    const std::size_t count = std::min(found_.size(), NeighbourCuts::max_nearby);
    std::ranges::nth_element(found_, found_.begin() + static_cast<std::ptrdiff_t>(count), nearer);
    found_.resize(count);
    std::ranges::sort(found_, nearer);
    return found_;
  }

 private:
  struct Placed {
    Vec2 middle;
    std::uint16_t tube;
    float x() const { return middle.x; }
  };

  static float sweep_cm(const Wire& wire) { return length(wire.slope) * wire.half_z_cm; }

  void add(const Wire& wire, std::uint16_t tube) {
    const Wire& other = wires_[tube];
    // The lengths in a table may be estimates, so the stretch is the wire's own, whatever the other's.
    const auto offset = [&](float z) { return (other.at(z) - wire.at(z)) * scale_; };
    const Vec2 first = offset(wire.z_cm - wire.half_z_cm);
    const Vec2 run = offset(wire.z_cm + wire.half_z_cm) - first;
    const float distance = length(first + run * within(-dot(first, run) / (norm(run) + 1e-9F), 0, 1));
    if (distance > reach_) return;
    const bool parallel = norm(other.slope - wire.slope) < square(NeighbourCuts::max_parallel_slope);
    found_.push_back({tube, first, first + run, (other.middle - wire.middle) * scale_,
                      parallel ? length(first + run * 0.5F) : distance, parallel});
  }

  const std::vector<Wire>& wires_;
  float scale_;
  float reach_;
  float max_sweep_cm_ = 0;
  std::vector<Placed> by_x_;
  std::vector<Nearby> found_;
};

void add_touching(std::span<const Nearby> nearby, const NeighbourCuts& cuts, std::vector<std::uint16_t>& list) {
  // A nearer tube hides those that lie within 35° of it.
  constexpr float min_hiding_cosine = 0.82F;
  const auto is_hidden = [&](const Nearby& far) {
    return std::ranges::any_of(nearby.first(&far - nearby.data()), [&](const Nearby& near) {
      return near.distance > 0 && near.distance * NeighbourCuts::touching_ratio < far.distance &&
             (near.parallel ? dot(near.first + near.last, far.first + far.last) >
                                  4 * min_hiding_cosine * near.distance * far.distance
                            : !cuts.is_spaced);
    });
  };
  for (const Nearby& other : nearby) {
    if (other.distance > cuts.touching) break;
    if (other.parallel && other.distance > 0 && (other.distance < NeighbourCuts::touching_ratio || !is_hidden(other)))
      list.push_back(other.tube);
  }
}

void add_parallel(std::span<const Nearby> nearby, const NeighbourCuts& cuts, std::size_t own,
                  std::vector<std::uint16_t>& list) {
  for (const Nearby& other : nearby) {
    if (other.parallel && other.tube != own && other.distance < cuts.parallel) list.push_back(other.tube);
  }
}

/// How near a wire comes among the places that tracks of a compass point reach. It is infinite if they miss it.
float distance_ahead(const Nearby& other, int compass) {
  static const auto edges = [] {
    std::array<Vec2, compass_points + 1> all{};
    for (int i = 0; i <= compass_points; ++i) all[i] = heading(2 * pi * static_cast<float>(i) / compass_points);
    return all;
  }();
  // The places lie within three straight borders, which clip the line of the wire's offsets.
  const Vec2 middle = edges[compass] + edges[compass + 1];
  const Vec2 run = other.last - other.first;
  float from = 0;
  float to = 1;
  for (const Vec2 inward : {left_of(edges[compass]), left_of(edges[compass + 1]) * -1, middle}) {
    const float inside = dot(inward, other.first) + NeighbourCuts::road_half_width;
    const float change = dot(inward, run);
    if (change > 0) from = std::max(from, -inside / change);
    if (change < 0) to = std::min(to, -inside / change);
    if (from > to || (change == 0 && inside < 0)) return INFINITY;
  }
  return length(other.first + run * within(-dot(other.first, run) / (norm(run) + 1e-9F), from, to));
}

/// Adds the tubes whose distances ahead are over `from`, and up to `to`.
void add_ahead(std::span<const Nearby> nearby, std::size_t own, int compass, float from, float to,
               std::vector<std::uint16_t>& list) {
  for (const Nearby& other : nearby) {
    if (other.distance > to) break;
    const float distance = distance_ahead(other, compass);
    if (other.tube != own && distance > from && distance <= to) list.push_back(other.tube);
  }
}

}  // namespace

std::vector<std::vector<std::uint16_t>> parallel_neighbours(const Geometry& geometry) {
  const NeighbourCuts cuts(geometry.layout);
  NearbySearch search(geometry, cuts.parallel);
  std::vector<std::vector<std::uint16_t>> lists(geometry.wires.size());
  for (std::size_t tube = 0; tube < lists.size(); ++tube)
    add_parallel(search.of(geometry.wires[tube]), cuts, tube, lists[tube]);
  return lists;
}

Neighbours::Neighbours(const Geometry& geometry) {
  const NeighbourCuts cuts(geometry.layout);
  NearbySearch search(geometry, std::max(cuts.touching, cuts.horizon));
  const auto end_list = [&] { starts.push_back(static_cast<std::int32_t>(tubes.size())); };
  for (std::size_t tube = 0; tube < geometry.wires.size(); ++tube) {
    const std::span nearby = search.of(geometry.wires[tube]);
    add_touching(nearby, cuts, tubes);
    end_list();
    add_parallel(nearby, cuts, tube, tubes);
    end_list();
    for (const Nearby& other : nearby) {
      if (norm(other.middle) < square(NeighbourCuts::around_reach)) tubes.push_back(other.tube);
    }
    end_list();
    for (const Nearby& other : nearby) {
      if (other.distance < NeighbourCuts::touching_ratio) tubes.push_back(other.tube);
    }
    end_list();
    for (int compass = 0; compass < compass_points; ++compass) {
      const std::size_t start = tubes.size();
      add_ahead(nearby, tube, compass, -1, cuts.near, tubes);
      end_list();
      add_ahead(nearby, tube, compass, cuts.near, cuts.ahead, tubes);
      if (tubes.size() - start < NeighbourCuts::min_ahead)
        add_ahead(nearby, tube, compass, cuts.ahead, cuts.horizon, tubes);
      end_list();
    }
  }
}

}  // namespace wakeline::tracks

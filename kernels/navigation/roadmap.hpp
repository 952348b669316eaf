#pragma once

#include <bit>
#include <optional>

#include "common/compute/each.hpp"
#include "common/compute/running_sum.hpp"
#include "kernels/navigation/planner.hpp"
#include "kernels/navigation/roadmap_steps.hpp"
#include "kernels/navigation/search.hpp"

namespace wakeline::navigation {

/// Plans on nodes that are joined where they see each other within a range. Starts and goals join in the same way.
template <class Space>
class Roadmap : public Planner {
 public:
  std::vector<Route> plan(std::span<const Query> queries, Stream& stream) override {
    const SharedGoals shared(queries);
    std::vector<Vec3> points;
    for (const Query& query : queries) points.push_back(query.from);
    const std::vector<End> starts = locate(points, stream);
    const std::vector<End> goals = locate(shared.goals, stream);

    std::vector<Spot> from;
    std::vector<Spot> to;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      from.insert(from.end(), {starts[i].exact, starts[i].anchor});
      to.insert(to.end(), {goals[shared.goal_of[i]].exact, goals[shared.goal_of[i]].anchor});
    }
    const std::vector<std::uint32_t> in_sight = see_pairs(from, to, stream);
    std::vector<Spot> searching(queries.size());
    std::vector<Spot> sought(goals.size());
    for (std::size_t i = 0; i < queries.size(); ++i) {
      if (in_sight[2 * i] + in_sight[2 * i + 1] > 0 || to[2 * i + 1].cell < 0) continue;
      searching[i] = from[2 * i + 1];
      sought[shared.goal_of[i]] = to[2 * i + 1];
    }
    const Paths paths = searcher_->search(join(searching, stream), join(sought, stream), shared.goal_of, stream);

    std::vector<Stretch> stretches;
    std::vector<Spot> spots;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const auto first = std::ssize(spots);
      if (in_sight[2 * i] != 0 || (queries[i].from == queries[i].to && from[2 * i].cell >= 0)) {
        spots.insert(spots.end(), {from[2 * i], to[2 * i]});
      } else if (in_sight[2 * i + 1] != 0 || !paths[i].empty()) {
        spots.insert(spots.end(), {from[2 * i], from[2 * i + 1]});
        for (const int node : paths[i]) spots.push_back(spots_[node]);
        spots.insert(spots.end(), {to[2 * i + 1], to[2 * i]});
      }
      const auto count = static_cast<int>(std::ssize(spots) - first);
      stretches.push_back({first, count, count > 2 ? count + 8 : count});
      spots.resize(first + stretches.back().room);
    }
    std::vector<Route> routes = finish(stretches, spots, queries, stream);
    for (std::size_t i = 0; i < queries.size(); ++i) {
      if (routes[i].waypoints.empty())
        routes[i] = {.starts_outside = from[2 * i + 1].cell < 0, .ends_outside = to[2 * i + 1].cell < 0};
    }
    return routes;
  }

  const Space& space() const { return space_; }
  const Vec3& origin() const { return origin_; }

  std::vector<End> locate(const std::vector<Vec3>& points, Stream& stream) {
    std::vector<Point> near;
    near.reserve(points.size());
    for (const Vec3& point : points) near.push_back(Point::of(point - origin_));
    End* const ends = ends_.at_least(working_memory(stream.backend()), points.size());
    stream.run(Each<Locate<Space>>{{space_, refill(points_, near, stream), ends}, static_cast<int>(points.size())});
    return download(std::span(ends, points.size()), stream);
  }

 protected:
  /// Call it once the space is set. No line in it is longer than `extent_m`.
  void connect(std::vector<Spot> spots, double range_m, double extent_m, Stream& stream) {
    spots_ = std::move(spots);
    range_m_ = static_cast<float>(range_m);
    nodes_ = upload(stream.backend(), spots_);
    const Joins seen = join(spots_, stream);
    // Rounding may let a line pass one way and not the other.
    std::vector<std::pair<int, int>> pairs;
    for (int node = 0; node < seen.size(); ++node) {
      for (int i = seen.first[node]; i < seen.first[node + 1]; ++i) {
        if (seen.links[i].node != node) pairs.emplace_back(std::minmax(node, seen.links[i].node));
      }
    }
    std::ranges::sort(pairs);
    pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
    Graph graph{.longest_link = std::min(range_m, extent_m)};
    for (const Spot& spot : spots_) graph.places.push_back(spot.at.wide());
    for (const auto& [a, b] : pairs) {
      const double apart_m = length(graph.places[a] - graph.places[b]);
      graph.edges.insert(graph.edges.end(), {{a, b, apart_m}, {b, a, apart_m}});
    }
    nodes = spots_.size();
    edges = pairs.size();
    searcher_ = std::make_unique<Searcher>(stream.backend(), graph);
  }

  std::vector<std::uint32_t> see_pairs(const std::vector<Spot>& from, const std::vector<Spot>& to, Stream& stream) {
    std::uint32_t* const words = words_.at_least(working_memory(stream.backend()), from.size());
    stream.run(Each<Survey<Space>>{
        {space_, refill(viewers_, from, stream), refill(path_spots_, to, stream), 1, INFINITY, true, words},
        static_cast<int>(from.size())});
    return download(std::span(words, from.size()), stream);
  }

  Space space_{};
  Vec3 origin_;

 private:
  Joins join(const std::vector<Spot>& viewers, Stream& stream) {
    const std::size_t row = (spots_.size() + 31) / 32;
    const std::size_t batch = (1 << 24) / (row + 1);
    const Spot* const placed = refill(viewers_, viewers, stream);
    Joins links;
    for (std::size_t first = 0; first < viewers.size(); first += batch) {
      const std::size_t count = std::min(batch, viewers.size() - first);
      std::uint32_t* const words = words_.at_least(working_memory(stream.backend()), count * row);
      stream.run(Each<Survey<Space>>{
          {space_, placed + first, nodes_.data(), static_cast<int>(spots_.size()), range_m_, false, words},
          static_cast<int>(count * row)});
      const std::vector<std::uint32_t> seen = download(std::span(words, count * row), stream);
      for (std::size_t viewer = 0; viewer < count; ++viewer) {
        for (std::size_t word = 0; word < row; ++word) {
          for (std::uint32_t bits = seen[viewer * row + word]; bits != 0; bits &= bits - 1) {
            const int node = static_cast<int>(32 * word) + std::countr_zero(bits);
            links.add(node, distance(viewers[first + viewer].at, spots_[node].at));
          }
        }
        links.close();
      }
    }
    return links;
  }

  std::vector<Route> finish(const std::vector<Stretch>& stretches, const std::vector<Spot>& spots,
                            std::span<const Query> queries, Stream& stream) {
    const Memory memory = working_memory(stream.backend());
    const auto count = static_cast<int>(stretches.size());
    Lay<Space> lay{space_, refill(stretches_, stretches, stream), refill(path_spots_, spots, stream),
                   firsts_.at_least(memory, count + 1), nullptr};
    // A path round the corners of a plane is tight already.
    if constexpr (requires { space_.voxels; })
      stream.run(Each<Shorten<Space>>{{space_, stretches_.data(), path_spots_.data()}, count});
    stream.zero(lay.first + count, sizeof(std::int64_t));
    stream.run(Each<Lay<Space>>{lay, count});
    stream.run(RunningSum{{lay.first, stretches.size() + 1}, &scratch_});
    const std::vector<std::int64_t> first = download(std::span(lay.first, count + 1), stream);
    std::vector<Route> routes(count);
    if (first.back() == 0) return routes;
    lay.waypoints = points_.at_least(memory, first.back());
    stream.run(Each<Lay<Space>>{lay, count});
    const std::vector<Point> points = download(std::span(lay.waypoints, first.back()), stream);
    for (int i = 0; i < count; ++i) {
      if (first[i] == first[i + 1]) continue;
      std::vector<Vec3> waypoints;
      for (std::int64_t k = first[i]; k < first[i + 1]; ++k) {
        // The ends get their digits back.
        const auto restore = [&](double& part, float own, double Vec3::* axis) {
          for (const Vec3& end : {queries[i].from, queries[i].to})
            part = static_cast<float>(end.*axis - origin_.*axis) == own ? end.*axis : part;
        };
        Vec3& waypoint = waypoints.emplace_back(origin_ + points[k].wide());
        restore(waypoint.x, points[k].x, &Vec3::x);
        restore(waypoint.y, points[k].y, &Vec3::y);
        restore(waypoint.z, points[k].z, &Vec3::z);
      }
      routes[i] = straight_route(std::move(waypoints));
    }
    return routes;
  }

  std::vector<Spot> spots_;
  float range_m_ = 0;
  std::unique_ptr<Searcher> searcher_;
  Buffer<Spot> nodes_, viewers_, path_spots_;
  Buffer<Point> points_;
  Buffer<End> ends_;
  Buffer<Stretch> stretches_;
  Buffer<std::uint32_t> words_;
  Buffer<std::int64_t> firsts_;
  Buffer<std::byte> scratch_;
};

}  // namespace wakeline::navigation

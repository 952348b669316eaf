#include "kernels/navigation/crowd.hpp"

#include <bit>
#include <map>

#include "common/compute/each.hpp"
#include "common/compute/running_sum.hpp"
#include "kernels/navigation/crowd_steps.hpp"

namespace wakeline::navigation {
namespace {

void assign(Agent& agent, const Route& route, const Vec3& origin, std::vector<Waypoint>& waypoints) {
  const std::vector<Vec3>& points = route.waypoints;
  agent.next = static_cast<int>(waypoints.size());
  agent.least_left_m = INFINITY;
  double left_m = route.length;
  for (std::size_t i = 1; i + 1 < points.size(); ++i) {
    left_m -= length(points[i] - points[i - 1]);
    waypoints.push_back({Point::of(points[i] - origin), static_cast<float>(left_m)});
  }
  agent.last = static_cast<int>(waypoints.size());
  waypoints.push_back({Point::of(points.back() - origin), 0});
}

}  // namespace

Crowd::Crowd(Venue venue, std::vector<Trip> trips, const Manners& manners, Stream& stream)
    : venue_(std::move(venue)),
      trips_(std::move(trips)),
      stream_(stream),
      agents_(stream.backend(), trips_.size()),
      bodies_(stream.backend(), trips_.size()),
      entries_(stream.backend(), trips_.size()),
      tally_(stream.backend(), 2) {
  std::vector<Vec3> starts;
  std::vector<int> obstacles;
  std::map<double, double> largest_m;
  const auto size_class = [](const Trip& trip) { return std::floor(std::log(trip.radius_m) / std::log(1.25)); };
  for (const Trip& trip : trips_) {
    if (!trip.yields) obstacles.push_back(static_cast<int>(starts.size()));
    if (trip.yields) largest_m[size_class(trip)] = std::max(largest_m[size_class(trip)], trip.radius_m);
    starts.push_back(trip.from);
  }
  const std::vector<End> floors = venue_.locate ? venue_.locate(starts, stream) : std::vector<End>{};
  std::vector<Agent> all;
  for (const Trip& trip : trips_) {
    const Spot spot = floors.empty() || floors[all.size()].exact.cell < 0
                          ? Spot{Point::of(trip.from - venue_.origin), -1}
                          : floors[all.size()].exact;
    Agent& agent = all.emplace_back(Agent{spot,
                                          {},
                                          {},
                                          static_cast<float>(trip.radius_m),
                                          static_cast<float>(trip.speed_mps),
                                          trip.id,
                                          0,
                                          -1,
                                          0,
                                          1,
                                          Agent::lost});
    clearances_m_.push_back(largest_m[size_class(trip)]);
    if (trip.yields) continue;
    agent.state = Agent::obstacle;
    agent.next = agent.last = static_cast<int>(host_waypoints_.size());
    host_waypoints_.push_back({Point::of(trip.to - venue_.origin), 0});
  }
  obstacles_ = upload(stream.backend(), obstacles);
  throng_ = {.agents = agents_.data(),
             .bodies = bodies_.data(),
             .entries = entries_.data(),
             .count = static_cast<int>(trips_.size()),
             .obstacles = obstacles_.data(),
             .obstacle_count = static_cast<int>(obstacles.size()),
             .storeys = venue_.storeys,
             .manners = manners,
             .tally = tally_.data()};
  size_hash();
  stream.zero(tally_.data(), tally_.span().size_bytes());
  plan_for_lost(all);
}

/// An agent sees as far as it walks within the horizon, and at least as far as two can close in on each other in a
/// step.
void Crowd::size_hash() {
  double widest_m = 0.01;
  double fastest_mps = 0;
  Box box;
  for (const Trip& trip : trips_) {
    box.cover(trip.from);
    if (!trip.yields) continue;
    widest_m = std::max(widest_m, trip.radius_m);
    fastest_mps = std::max(fastest_mps, trip.speed_mps);
  }
  const double sight_m =
      2.2 * widest_m + fastest_mps * std::max({throng_.manners.horizon_s, 2 * throng_.manners.step_s, 0.25F});
  throng_.cell_m = static_cast<float>(sight_m / sight_rings);
  throng_.widest_m = static_cast<float>(widest_m);
  const auto side = [&](double extent_m) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp(extent_m / throng_.cell_m, 32.0, 65536.0))));
  };
  throng_.columns = side(box.high.x - box.low.x);
  throng_.rows = side(box.high.y - box.low.y);
  while (1.0 * throng_.columns * throng_.rows > std::max(1024.0, 4.0 * throng_.count))
    (throng_.columns > throng_.rows ? throng_.columns : throng_.rows) /= 2;
  first_ = {stream_.backend(), std::size_t{1} * throng_.columns * throng_.rows + 1};
  throng_.first = first_.data();
  walls_ = {stream_.backend(), venue_.walls, venue_.origin, sight_m};
  throng_.walls = walls_.grid();
}

void Crowd::plan_for_lost(std::vector<Agent>& all) {
  std::map<double, std::vector<std::size_t>> lost;
  std::vector<Waypoint> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    Agent& agent = all[i];
    if (agent.state == Agent::lost) lost[clearances_m_[i]].push_back(i);
    const auto first = static_cast<int>(kept.size());
    kept.insert(kept.end(), host_waypoints_.begin() + agent.next, host_waypoints_.begin() + agent.last + 1);
    agent.next = first;
    agent.last = static_cast<int>(kept.size()) - 1;
  }
  for (const auto& [clearance_m, members] : lost) {
    std::vector<Query> queries;
    for (const std::size_t i : members)
      queries.push_back({throng_.step == 0 ? trips_[i].from : venue_.origin + all[i].spot.at.wide(), trips_[i].to});
    const std::vector<Route> routes = venue_.plan(queries, clearance_m, stream_);
    for (std::size_t k = 0; k < members.size(); ++k) {
      Agent& agent = all[members[k]];
      agent.state = Agent::walking;
      // One who has been pushed where no route starts keeps the old one.
      if (!routes[k].waypoints.empty()) assign(agent, routes[k], venue_.origin, kept);
      if (throng_.step > 0) continue;
      // A start on a wall has been moved just off it.
      if (!routes[k].waypoints.empty() && !venue_.locate)
        agent.spot.at = Point::of(routes[k].waypoints[0] - venue_.origin);
      if (!routes[k].waypoints.empty() && agent.speed_mps > 0) continue;
      if (routes[k].starts_outside) outsiders_.push_back(members[k]);
      assign(agent, straight_route({trips_[members[k]].from}), venue_.origin, kept);
      agent.state = Agent::stranded;
      ++stranded_;
    }
  }
  host_waypoints_ = std::move(kept);
  place(all);
}

void Crowd::place(const std::vector<Agent>& all) {
  refill(agents_, all, stream_);
  throng_.waypoints = refill(waypoints_, host_waypoints_, stream_);
}

void Crowd::advance() {
  stream_.zero(first_.data(), first_.span().size_bytes());
  stream_.run(Each<Prepare>{{throng_}, throng_.count});
  stream_.run(RunningSum{first_.span(), &scratch_});
  stream_.run(Each<SortIntoCells>{{throng_}, throng_.count});
  stream_.run(Each<Steer>{{throng_}, throng_.count});
  if (++throng_.step % look_steps != 0) return;
  const std::vector<int> tally = download(tally_.span(), stream_);
  arrived_ = tally[1];
  if (tally[0] == 0) return;
  stream_.zero(tally_.data(), sizeof(int));
  std::vector<Agent> all = agents();
  plan_for_lost(all);
}

void Crowd::record(const std::array<double*, 3>& rows, int last_recorded) {
  stream_.run(Each<Record>{{agents_.data(), venue_.origin, last_recorded, throng_.manners.step_s, dimensions(), rows},
                           throng_.count});
}

}  // namespace wakeline::navigation

#include "kernels/navigation/crowd/crowd.hpp"

#include <bit>
#include <map>

#include "common/compute/each.hpp"
#include "common/compute/running_sum.hpp"
#include "kernels/geometry/box.hpp"
#include "kernels/navigation/crowd/crowd_steps.hpp"
#include "kernels/navigation/crowd/doorways.hpp"
#include "kernels/navigation/crowd/exits.hpp"

namespace wakeline::navigation {
namespace {

/// Agents whose radii are within this ratio share a roadmap, which bounds the number of roadmaps.
constexpr double size_class_ratio = 1.25;

/// The range of sight spans the contact distance of the widest agents, and a tenth more.
constexpr double sight_radii = 2.2;

void assign(Agent& agent, const Route& route, const Vec3& origin, std::vector<Waypoint>& waypoints) {
  const std::vector<Vec3>& points = route.waypoints;
  agent.next = static_cast<int>(waypoints.size());
  agent.min_left_m = INFINITY;
  double left_m = route.length;
  for (std::size_t i = 1; i + 1 < points.size(); ++i) {
    left_m -= length(points[i] - points[i - 1]);
    waypoints.push_back({Vec3f::of(points[i] - origin), static_cast<float>(left_m)});
  }
  agent.last = static_cast<int>(waypoints.size());
  waypoints.push_back({Vec3f::of(points.back() - origin), 0});
}

bool leads_through(const Agent& agent, const std::vector<Waypoint>& waypoints, const Gate& gate) {
  const Vec2 half = gate.along * gate.half_width_m;
  const Wall line{gate.middle.xy() - half, gate.middle.xy() + half};
  Vec2 from = agent.location.at.xy();
  for (int i = agent.next; i <= agent.last; from = waypoints[i++].at.xy()) {
    if (line.crosses({from, waypoints[i].at.xy()})) return true;
  }
  return false;
}

}  // namespace

Crowd::Crowd(WalkableArea area, std::vector<Trip> trips, const AvoidanceSettings& avoidance, Stream& stream)
    : area_(std::move(area)),
      trips_(std::move(trips)),
      stream_(stream),
      agents_(stream.backend(), trips_.size()),
      bodies_(stream.backend(), trips_.size()),
      entries_(stream.backend(), trips_.size()),
      counters_(stream.backend(), 2) {
  std::vector<Vec3> starts;
  std::vector<int> obstacles;
  std::map<double, double> largest_m;
  const auto size_class = [](const Trip& trip) {
    return std::floor(std::log(trip.radius_m) / std::log(size_class_ratio));
  };
  for (const Trip& trip : trips_) {
    if (!trip.yields) obstacles.push_back(static_cast<int>(starts.size()));
    if (trip.yields) largest_m[size_class(trip)] = std::max(largest_m[size_class(trip)], trip.radius_m);
    starts.push_back(trip.from);
  }
  const std::vector<AnchoredPoint> floors = area_.locate ? area_.locate(starts, stream) : std::vector<AnchoredPoint>{};
  std::vector<Agent> all;
  for (const Trip& trip : trips_) {
    const LocatedPoint location = floors.empty() || floors[all.size()].exact.cell < 0
                                      ? LocatedPoint{Vec3f::of(trip.from - area_.origin), -1}
                                      : floors[all.size()].exact;
    Agent& agent = all.emplace_back(Agent{location,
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
    host_waypoints_.push_back({Vec3f::of(trip.to - area_.origin), 0});
  }
  obstacles_ = upload(stream.backend(), obstacles);
  crowd_ = {.agents = agents_.data(),
            .bodies = bodies_.data(),
            .entries = entries_.data(),
            .count = static_cast<int>(trips_.size()),
            .obstacles = obstacles_.data(),
            .obstacle_count = static_cast<int>(obstacles.size()),
            .heightfield = area_.heightfield,
            .avoidance = avoidance,
            .counters = counters_.data()};
  size_hash();
  stream.zero(counters_.data(), counters_.span().size_bytes());
  upload_stairs();

  std::vector<Itinerary> itineraries(all.size());
  std::vector<Gate> gates;
  for (std::size_t i = 0; i < all.size(); ++i)
    itineraries[i].start_step =
        static_cast<int>(std::min(2e9, std::ceil(trips_[i].start_s / avoidance.step_s * (1 - 1e-7))));
  choose_exits(all, itineraries, gates);
  plan_for_lost(all, itineraries);
  find_doorways(all, itineraries, gates);
  if (!gates.empty()) crowd_.gates = (gates_ = upload(stream.backend(), gates)).data();
  if (area_.walls.empty() && gates.empty() && !has_stairs() &&
      std::ranges::max(trips_, {}, &Trip::start_s).start_s == 0)
    itineraries.clear();
  upload_agents(all, itineraries);
}

void Crowd::upload_stairs() {
  std::vector<Flight> flights;
  std::vector<Wall> edges;
  for (const Region& stairs : area_.stairs) {
    const geometry::Box box = geometry::Box::around(stairs.edges);
    // This is Newell's normal of the rings. Turned upwards, it leans downhill.
    Vec3 normal;
    for (const auto& [from, to] : stairs.edges) {
      normal = normal + cross(from - stairs.edges[0][0], to - stairs.edges[0][0]);
      edges.push_back({Vec3f::of(from - area_.origin).xy(), Vec3f::of(to - area_.origin).xy()});
    }
    const auto end = static_cast<int>(edges.size());
    flights.push_back({Vec3f::of(box.low - area_.origin).xy(), Vec3f::of(box.high - area_.origin).xy(),
                       box.size().z > 0 ? Vec3f::of(normal * (-1 / normal.z)).xy() : Vec2{},
                       end - static_cast<int>(stairs.edges.size()), end});
  }
  if (flights.empty()) return;
  flights_ = upload(stream_.backend(), flights);
  flight_edges_ = upload(stream_.backend(), edges);
}

void Crowd::choose_exits(std::vector<Agent>& all, std::vector<Itinerary>& itineraries, std::vector<Gate>& gates) {
  if (area_.exits.empty()) return;
  std::vector<Trip> placed = trips_;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (std::isnan(placed[i].from.z)) placed[i].from.z = area_.origin.z + all[i].location.at.z;
  }
  const Exits exits(area_, std::ranges::max(clearances_m_), stream_);
  const std::vector<Exits::Choice> choices = exits.choose(placed, clearances_m_, stream_);
  gates = exits.gates();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (trips_[i].exit == Trip::own_goal) continue;
    const Exits::Choice& choice = choices[i];
    // With no exit in reach, the route to any gate fails, and that strands the agent.
    const int gate = choice.exit >= 0 ? choice.gate : exits.first_gate(std::max(0, trips_[i].exit));
    trips_[i].to = choice.starts_inside ? trips_[i].from : area_.origin + gates[gate].middle.wide();
    Itinerary& itinerary = itineraries[i];
    itinerary.exit = choice.exit;
    if (choice.exit < 0 || choice.starts_inside) continue;
    itinerary.finish = Itinerary::at_exit;
    itinerary.gate = gate;
    const bool is_free = trips_[i].exit == Trip::any_exit;
    itinerary.first_gate = is_free ? 0 : exits.first_gate(choice.exit);
    itinerary.end_gate = is_free ? static_cast<int>(gates.size()) : exits.first_gate(choice.exit + 1);
  }
}

/// Agents who vanished at a goal in a doorway would not have to pass through it, so such a goal becomes a gate.
void Crowd::find_doorways(const std::vector<Agent>& all, std::vector<Itinerary>& itineraries,
                          std::vector<Gate>& gates) const {
  if (area_.walls.empty()) return;
  const Doorways doorways(area_);
  std::map<std::array<float, 3>, int> known;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Agent& agent = all[i];
    if (trips_[i].exit != Trip::own_goal || !trips_[i].yields || agent.state == Agent::stranded) continue;
    const Vec3f goal = host_waypoints_[agent.last].at;
    const auto [entry, is_new] = known.try_emplace({goal.x, goal.y, goal.z}, -1);
    if (const std::optional<Gate> found = is_new ? doorways.around(goal, agent.radius_m) : std::nullopt) {
      entry->second = static_cast<int>(gates.size());
      gates.insert(gates.end(), {*found, found->moved_to(goal.xy())});
    }
    if (entry->second < 0) continue;
    const float reach_m = AvoidanceSettings::arrival_radii * agent.radius_m;
    // One point just behind a door would pass fewer than the door does, so the door's width counts there too.
    const Gate& door = gates[entry->second];
    const bool is_behind = std::abs(door.local(goal.xy()).y) >= reach_m && leads_through(agent, host_waypoints_, door);
    const int index = entry->second + (is_behind ? 1 : 0);
    const Gate& gate = gates[index];
    const Vec2 start = gate.local(agent.location.at.xy());
    // One who starts on the line has to walk along it, and not through it.
    const bool starts_on_it = std::abs(start.x) < gate.half_width_m && std::abs(start.y) < reach_m;
    Itinerary& itinerary = itineraries[i];
    itinerary.finish =
        std::abs(gate.local(goal.xy()).y) < reach_m && !starts_on_it ? Itinerary::in_doorway : Itinerary::near_doorway;
    itinerary.gate = itinerary.first_gate = index;
    itinerary.end_gate = index + 1;
    if (itinerary.finish == Itinerary::in_doorway) itinerary.aim = gate.nearest(goal.xy(), agent.radius_m);
  }
}

/// An agent sees as far as it walks within the horizon, and at least as far as two can close in on each other in a
/// step.
void Crowd::size_hash() {
  double widest_m = 0.01;
  double fastest_mps = 0;
  geometry::Box box;
  for (const Trip& trip : trips_) {
    box.cover(trip.from);
    if (!trip.yields) continue;
    widest_m = std::max(widest_m, trip.radius_m);
    fastest_mps = std::max(fastest_mps, trip.speed_mps);
  }
  const double sight_m =
      sight_radii * widest_m + fastest_mps * std::max({crowd_.avoidance.horizon_s, 2 * crowd_.avoidance.step_s,
                                                       AvoidanceSettings::wall_horizon_s});
  crowd_.cell_m = static_cast<float>(sight_m / AvoidanceSettings::sight_rings);
  crowd_.widest_m = static_cast<float>(widest_m);
  const auto side = [&](double extent_m) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp(extent_m / crowd_.cell_m, 32.0, 65536.0))));
  };
  crowd_.columns = side(box.size().x);
  crowd_.rows = side(box.size().y);
  while (1.0 * crowd_.columns * crowd_.rows > std::max(1024.0, 4.0 * crowd_.count))
    (crowd_.columns > crowd_.rows ? crowd_.columns : crowd_.rows) /= 2;
  first_ = {stream_.backend(), std::size_t{1} * crowd_.columns * crowd_.rows + 1};
  crowd_.first = first_.data();
  walls_ = {stream_.backend(), area_.walls, area_.origin, sight_m};
  crowd_.walls = walls_.grid();
}

void Crowd::place_at_start(std::size_t index, Agent& agent, const Route& route, std::vector<Waypoint>& waypoints) {
  if (trips_[index].start_s > 0) agent.state = Agent::waiting;
  // A start on a wall has been moved just off it.
  if (!route.waypoints.empty() && !area_.locate) agent.location.at = Vec3f::of(route.waypoints[0] - area_.origin);
  if (!route.waypoints.empty() && agent.speed_mps > 0) return;
  if (route.starts_outside) outsiders_.push_back(index);
  assign(agent, straight_route({trips_[index].from}), area_.origin, waypoints);
  agent.state = Agent::stranded;
  ++stranded_;
}

void Crowd::plan_for_lost(std::vector<Agent>& all, std::vector<Itinerary>& itineraries) {
  std::map<double, std::vector<std::size_t>> lost;
  std::vector<Waypoint> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    Agent& agent = all[i];
    if (agent.state == Agent::lost) lost[clearances_m_[i]].push_back(i);
    const auto first = static_cast<int>(kept.size());
    kept.insert(kept.end(), host_waypoints_.begin() + agent.next, host_waypoints_.begin() + (agent.last + 1));
    agent.next = first;
    agent.last = static_cast<int>(kept.size()) - 1;
  }
  for (const auto& [clearance_m, members] : lost) {
    std::vector<Query> queries;
    for (const std::size_t i : members)
      queries.push_back({crowd_.step == 0 ? trips_[i].from : area_.origin + all[i].location.at.wide(), trips_[i].to});
    const std::vector<Route> routes = area_.plan(queries, clearance_m, stream_);
    for (std::size_t k = 0; k < members.size(); ++k) {
      Agent& agent = all[members[k]];
      agent.state = Agent::walking;
      // An agent that has been pushed to where no route starts keeps its old route.
      if (!routes[k].waypoints.empty()) {
        assign(agent, routes[k], area_.origin, kept);
        if (!itineraries.empty()) itineraries[members[k]].aim = kept.back().at;
      }
      if (crowd_.step == 0) place_at_start(members[k], agent, routes[k], kept);
    }
  }
  host_waypoints_ = std::move(kept);
}

std::vector<Itinerary> Crowd::itineraries() const {
  if (crowd_.itineraries == nullptr) return {};
  return download(std::span(crowd_.itineraries, trips_.size()), stream_);
}

geometry::Box Crowd::extent() const {
  geometry::Box box;
  for (const Agent& agent : agents()) {
    if (agent.state == Agent::obstacle) continue;
    box.cover(area_.origin + agent.location.at.wide());
    for (int i = agent.next; i <= agent.last; ++i) box.cover(area_.origin + host_waypoints_[i].at.wide());
  }
  return box;
}

std::vector<int> Crowd::exits() const {
  std::vector<int> exits(trips_.size(), -1);
  std::ranges::transform(itineraries(), exits.begin(), &Itinerary::exit);
  return exits;
}

void Crowd::upload_agents(const std::vector<Agent>& all, const std::vector<Itinerary>& itineraries) {
  if (!itineraries.empty()) crowd_.itineraries = refill(itineraries_, itineraries, stream_);
  refill(agents_, all, stream_);
  crowd_.waypoints = refill(waypoints_, host_waypoints_, stream_);
}

void Crowd::advance() {
  stream_.zero(first_.data(), first_.span().size_bytes());
  stream_.run(Each<FollowRoutes>{{crowd_}, crowd_.count});
  if (!area_.walls.empty()) stream_.run(Each<KeepLanes>{{crowd_}, crowd_.count});
  if (has_stairs()) {
    const auto flights = static_cast<int>(area_.stairs.size());
    stream_.run(Each<SlowOnStairs>{{crowd_, flights_.data(), flights, flight_edges_.data()}, crowd_.count});
  }
  stream_.run(RunningSum{first_.span(), &scratch_});
  stream_.run(Each<SortIntoCells>{{crowd_}, crowd_.count});
  stream_.run(Each<Steer>{{crowd_}, crowd_.count});
  if (crowd_.gates != nullptr) stream_.run(Each<PassGates>{{crowd_}, crowd_.count});
  if (++crowd_.step % AvoidanceSettings::look_steps != 0) return;
  const std::vector<int> counters = download(counters_.span(), stream_);
  arrived_ = counters[1];
  if (counters[0] == 0) return;
  stream_.zero(counters_.data(), sizeof(int));
  std::vector<Agent> all = agents();
  std::vector<Itinerary> all_itineraries = itineraries();
  plan_for_lost(all, all_itineraries);
  upload_agents(all, all_itineraries);
}

void Crowd::record(const std::array<double*, 3>& rows, int last_recorded) {
  stream_.run(Each<WriteStates>{
      {agents_.data(), crowd_.itineraries, area_.origin, last_recorded, crowd_.avoidance.step_s, dimensions(), rows},
      crowd_.count});
}

}  // namespace wakeline::navigation

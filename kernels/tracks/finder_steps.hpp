#pragma once

#include "kernels/tracks/search.hpp"

namespace wakeline::tracks {

/// Makes the Hits of each slice. Those of one time are put in order of isochrone and tube.
struct LoadStep {
  Field field;
  const std::int32_t* times_ns;
  const std::uint16_t* tubes;
  const float* isochrones_cm;

  WAKELINE_HOST_DEVICE Hit hit(int source) const {
    const std::uint16_t tube = tubes[source];
    const std::int32_t time =
        isochrones_cm == nullptr
            ? times_ns[source]
            : static_cast<std::int32_t>(std::fmin(std::fmax(isochrones_cm[source], 0.F), 1e3F) / isochrone_unit_cm);
    const bool is_tube = tube < field.wire_count;
    const Wire wire = is_tube ? field.wires[tube] : Wire{};
    const Point point = !is_tube && is_valid(source) ? field.points[source] : Point{};
    Hit made{is_tube ? wire.middle : Vec2{point.x_cm, point.y_cm}, time, is_tube ? tube : no_tube};
    made.kind = is_tube ? (wire.skewed ? Kind::skewed : Kind::axial) : Kind::point;
    made.sector = wire.sector;
    made.row = wire.row;
    return made;
  }
  WAKELINE_HOST_DEVICE bool is_valid(int source) const {
    return tubes[source] < field.wire_count || field.points != nullptr;
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Window window = field.windows[index];
    Team::each(window.own_first, window.own_end, [&](int source) {
      const Hit own = hit(source);
      int place = source;
      for (const int step : {-1, 1}) {
        for (int i = source + step; i >= window.own_first && i < window.own_end && times_ns[i] == times_ns[source];
             i += step) {
          const Hit other = hit(i);
          const bool tied = other.time == own.time && other.tube == own.tube && other.place.x == own.place.x;
          const bool before = other.time != own.time
                                  ? other.time < own.time
                                  : (other.tube != own.tube ? other.tube < own.tube : other.place.x < own.place.x);
          place += !tied && before == (step > 0) ? step : 0;
        }
      }
      field.hits[place] = own;
      field.sources[place] = source;
      field.owners[place] = is_valid(source) ? unowned : -8;
      field.tried[place] = 0;
    });
  }
};

/// For each stage of a round, the slices that teams have taken so far.
struct Taken {
  std::array<std::int32_t, 3> slices;
};

struct SearchStep {
  Field field;
  const std::int32_t* slices;  ///< Those of one round. The largest come first, so that none is left running alone.
  int count;
  Taken* taken;
};

/// Turns the tallies into the places where each slice's results start. `total` is in the host's memory.
struct PlaceStep {
  Tally* tallies;
  int count;
  Tally* total;

  WAKELINE_HOST_DEVICE void operator()(int /*index*/) const {
    Tally sum{};
    for (int first = 0; first < count; first += Team::size) {
      const int i = first + Team::lane();
      const Tally own = i < count ? tallies[i] : Tally{};
      const Tally start{own.arcs, sum.tracks + Team::sum_before(static_cast<int>(own.tracks)),
                        sum.members + Team::sum_before(static_cast<int>(own.members))};
      if (i < count) tallies[i] = start;
      sum = Team::from(Team::size - 1, Tally{0, start.tracks + own.tracks, start.members + own.members});
    }
    Team::store(*total, sum);
  }
};

/// Writes each slice's tracks and their hits.
struct ReportStep {
  Field field;
  const std::int32_t* times_ns;
  Track* tracks;
  Member* members;

  WAKELINE_HOST_DEVICE Track track(const Arc& arc, const Window& window) const {
    const float vertex_cm = arc.circle.along({0, 0});
    const float before_cm =
        vertex_cm > 0 && vertex_cm > arc.first_cm ? vertex_cm - 2 * pi * arc.circle.radius_cm() : vertex_cm;
    const float start_cm = arc.primary ? before_cm : arc.first_cm;
    const Circle start = arc.circle.advanced(start_cm);
    // How the direction at the start depends on the curvature, the direction and the offset at the middle.
    const Vec2 turn = heading(arc.circle.curvature * start_cm);
    const float a = std::fabs(arc.circle.curvature) < 1e-5F ? start_cm : turn.y / arc.circle.curvature;
    const float b = turn.x;
    const float c = -arc.circle.curvature * turn.y;
    const auto& v = arc.covariance;
    const float phi_variance =
        a * a * v[0] + b * b * v[2] + c * c * v[5] + 2 * (a * b * v[1] + a * c * v[3] + b * c * v[4]);
    // A few crossings fit some line by chance, which shows when a primary's misses the interaction point.
    const bool doubtful = arc.primary && std::fabs(arc.dip.at(start_cm)) > 8 * field.layout.pitch_cm;
    const float unknown = arc.dip.hits > (doubtful ? 5 : 0) ? 0 : NAN;
    return {.time_ns = field.reach_ns > 0 ? arc.time_ns : times_ns[window.own_first],
            .t0_ns = arc.t0_ns,
            .t0_sigma_ns = arc.t0_sigma_ns,
            .x_cm = start.point.x,
            .y_cm = start.point.y,
            .z_cm = arc.dip.at(start_cm) + unknown,
            .phi_rad = std::atan2(start.tangent.y, start.tangent.x),
            .phi_sigma_rad = std::sqrt(std::fmax(0.F, phi_variance)),
            .curvature_per_cm = start.curvature,
            .curvature_sigma_per_cm = std::sqrt(std::fmax(0.F, v[0])),
            .dip = arc.dip.slope + unknown,
            .dip_sigma = arc.dip.slope_sigma + unknown,
            .length_cm = arc.last_cm - start_cm,
            .chi2 = arc.chi2,
            .freedom = arc.freedom,
            .flags = (arc.primary ? 1U * Track::primary : 0) | (arc.looper ? 1U * Track::looper : 0) |
                     (arc.rough ? 1U * Track::rough : 0),
            .hits = static_cast<std::uint32_t>(arc.hits)};
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Window window = field.windows[index];
    Tally next = field.tallies[index];
    for (int slot = window.first_slot; slot < window.first_slot + next.arcs; ++slot) {
      const Arc& arc = field.arcs[slot];
      if (arc.hits == 0) continue;
      Track result = track(arc, window);
      result.first_hit = next.members;
      result.slice = index;
      Team::store(tracks[next.tracks++], result);
      next.members += Team::select(
          window.first, window.end, arc.hits, [&](int i) { return field.owners[i] >> 2 == slot; },
          [&](int i, int place) {
            members[result.first_hit + place] = {field.sources[i] << 2 | (field.owners[i] & 3)};
          });
    }
  }
};

void run_on_cpu(const SearchStep& step);
void run_on_gpu(const SearchStep& step, Stream& stream);

/// Calls `visitor` with the method as a constant.
template <class Visitor>
void visit_method(Method method, Visitor visitor) {
  if (method == Method::triplet) return visitor(std::integral_constant<Method, Method::triplet>{});
  if (method == Method::line_hough) return visitor(std::integral_constant<Method, Method::line_hough>{});
  if (method == Method::circle_hough) return visitor(std::integral_constant<Method, Method::circle_hough>{});
  visitor(std::integral_constant<Method, Method::combined>{});
}

}  // namespace wakeline::tracks

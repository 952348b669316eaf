#pragma once

#include "kernels/tracks/finder/circles/slice_search.hpp"
#include "kernels/tracks/finder/search/tube_table.hpp"

namespace wakeline::tracks {

/// Frees each hit for the arcs, and makes the triplet finder's virtual hits.
struct PrepareHitStep {
  CircleView view;

  /// That of a hit in a pivot straw is the centre of gravity of it and its neighbours. Other hits get the origin, and
  /// so do those of a curler.
  WAKELINE_HOST_DEVICE Vec2 virtual_hit(int index) const {
    const Hit pivot = view.hits[index];
    if (pivot.kind != HitKind::axial || !view.rows[pivot.row].pivot || !view.is_free(index)) return {0, 0};
    const TubeTable table(view, view.slices[index], pivot.time);
    Vec2 sum{0, 0};
    float count = 0;
    int on_tube = 0;
    each_hit_in_contact(table, pivot.tube, [&](int other, float time) WAKELINE_INLINED {
      const Hit hit = view.hits[other];
      if (hit.kind != HitKind::axial || (view.is_stream() && std::fabs(time) > static_cast<float>(view.reach_ns)))
        return;
      sum = sum + hit.position;
      count += 1;
      on_tube += hit.tube == pivot.tube ? 1 : 0;
    });
    return on_tube > 0 && on_tube <= 2 * max_on_tube ? sum * (1 / count) : Vec2{0, 0};
  }

  WAKELINE_HOST_DEVICE void operator()(int hit) const {
    view.arc_owners[hit] = view.owners[hit];
    view.tried[hit] = 0;
    if (view.settings.method == Method::triplet) view.virtual_hits[hit] = virtual_hit(hit);
  }
};

/// The triplet finder chooses its tubes from the wires alone, so its fits can wait until it has all the arcs. Each of
/// its stages then fits the GPU's instruction cache. The other methods do everything in the first.
enum class Stage : std::uint8_t { arcs, isochrones, dips };

struct SearchStep {
  CircleView view;
  Stage stage;
  /// The largest slices of a round come first, so that none is left running alone.
  const std::int32_t* slices;
  int count;
  std::int32_t* taken;  ///< It counts the slices that the teams have taken, from 0.
};

/// A block of a method with one long stage is large, and its warps keep in step.
constexpr int max_block_teams(Method method) { return method == Method::triplet ? 2 : 12; }

/// The teams of a block on a card with so much shared memory. No result depends on their number.
constexpr int block_teams(Method method, std::size_t max_shared_bytes) {
  return std::min(max_block_teams(method), static_cast<int>(max_shared_bytes / sizeof(Scratch)));
}

void run_on_cpu(const SearchStep& step);
void run_on_gpu(const SearchStep& step, Stream& stream);

/// Calls `visitor` with a step's method and stage as template arguments.
template <class Visitor>
void visit_stage(const SearchStep& step, Visitor visitor) {
  const Method method = step.view.settings.method;
  if (method == Method::line_hough) return visitor.template operator()<Method::line_hough, Stage::arcs>();
  if (method == Method::circle_hough) return visitor.template operator()<Method::circle_hough, Stage::arcs>();
  if (step.stage == Stage::arcs) return visitor.template operator()<Method::triplet, Stage::arcs>();
  if (step.stage == Stage::isochrones) return visitor.template operator()<Method::triplet, Stage::isochrones>();
  visitor.template operator()<Method::triplet, Stage::dips>();
}

}  // namespace wakeline::tracks

#include "kernels/tracks/finder/finder.hpp"

#include <optional>

#include "common/compute/each.hpp"
#include "kernels/tracks/finder/circles/circle_search.hpp"
#include "kernels/tracks/finder/results/describe_step.hpp"
#include "kernels/tracks/finder/results/fit_step.hpp"
#include "kernels/tracks/finder/results/gather_step.hpp"
#include "kernels/tracks/finder/results/list_steps.hpp"
#include "kernels/tracks/finder/results/point_step.hpp"
#include "kernels/tracks/finder/search/load_step.hpp"
#include "kernels/tracks/finder/walk/walk_search.hpp"

namespace wakeline::tracks {
namespace {

Material search_material(const FinderSettings& settings) {
  Material material{.field_tesla = settings.field_tesla, .curvature_wander = settings.cuts.search_curvature_wander};
  material.straws_rad *= settings.cuts.search_scattering_ratio;
  return material.scaled(settings.scattering);
}

std::vector<WireLine> lines_of(std::span<const Wire> wires) {
  std::vector<WireLine> lines(wires.size());
  std::ranges::transform(wires, lines.begin(), &WireLine::of);
  return lines;
}

template <class T>
const T* or_null(std::span<const T> values) {
  return values.empty() ? nullptr : values.data();
}

/// Results in the back end's memory, and their copy on the host.
template <class T>
struct Results {
  Buffer<T> written, fetched;

  std::span<const T> fetch(std::size_t count, Stream& stream) {
    if (stream.backend() == Backend::cpu) return {written.data(), count};
    stream.copy(fetched.at_least(Memory::pinned, count), written.data(), count * sizeof(T));
    return {fetched.data(), count};
  }
};

}  // namespace

struct Finder::State {
  int reach_ns;
  Buffer<Wire> wires;
  Buffer<WireLine> wire_lines;
  Buffer<std::int32_t> neighbour_starts;
  Buffer<std::uint16_t> neighbour_tubes;
  Buffer<float> drift;
  FinderView view;
  std::optional<WalkSearch> walk_search;
  std::optional<CircleSearch> circle_search;

  Buffer<SliceRange> ranges, host_ranges;
  Buffer<Hit> hits;
  Buffer<std::uint32_t> sources;
  Buffer<std::int32_t> slices;
  Buffer<std::uint16_t> buckets;
  Buffer<TubeLink> links;
  Buffer<float> log_densities;
  Buffer<std::int32_t> owners;
  Buffer<std::uint64_t> bids;
  Buffer<Residual> hit_residuals;
  Buffer<Standing> standings;
  Buffer<Candidate> candidates;
  Buffer<Path> paths;
  Buffer<SliceCounts> slice_counts, total;
  Results<Track> tracks;
  Results<TrackHit> track_hits;
  Results<Residual> residuals;

  void allocate(Memory working, bool with_residuals);
  void report(const Hits& input, Stream& stream);
};

void Finder::State::allocate(Memory working, bool with_residuals) {
  const auto count = static_cast<std::size_t>(view.hit_count);
  const std::size_t rounds = view.is_stream() ? 2 : 1;
  view.ranges = ranges.at_least(working, view.slice_count);
  view.hits = hits.at_least(working, count);
  view.sources = sources.at_least(working, count);
  view.slices = slices.at_least(working, count);
  view.buckets = buckets.at_least(working, rounds * buckets_per_hit * count);
  view.links = links.at_least(working, rounds * count);
  view.log_densities = log_densities.at_least(working, count);
  view.owners = owners.at_least(working, count);
  view.bids = bids.at_least(working, count);
  view.residuals = with_residuals ? hit_residuals.at_least(working, count) : nullptr;
  view.standings = standings.at_least(working, view.slot_count);
  view.candidates = candidates.at_least(working, view.slot_count);
  view.paths = paths.at_least(working, view.slot_count);
  view.slice_counts = slice_counts.at_least(working, view.slice_count);
}

void Finder::State::report(const Hits& input, Stream& stream) {
  const Memory working = working_memory(stream.backend());
  const auto count = static_cast<std::size_t>(view.hit_count);
  if (view.points != nullptr) {
    for (const bool takes : {false, true}) stream.run(Each<PointStep>{{view, takes}, view.slot_count});
  }
  stream.run(Each<GatherStep>{{view}, view.hit_count});
  stream.run(Each<NumberStep>{{view}, view.slice_count});
  stream.run(
      Teams<OffsetStep>{{view.slice_counts, view.slice_count, total.at_least(staging_memory(stream.backend()), 1)}, 1});
  Residual* const listed_residuals = view.residuals == nullptr ? nullptr : residuals.written.at_least(working, count);
  stream.run(
      Teams<ListHitsStep>{{view, track_hits.written.at_least(working, count), listed_residuals}, view.slice_count});
  stream.run(Each<DescribeStep>{
      {view, input.times_ns.data(), tracks.written.at_least(working, count / view.settings.min_tubes)},
      view.slot_count});
}

Finder::Finder(Backend backend, const Geometry& geometry, const Neighbours& neighbours, const DriftTable& drift,
               const FinderSettings& settings)
    : state_(new State{reach_ns(drift), upload(backend, geometry.wires), upload(backend, lines_of(geometry.wires)),
                       upload(backend, neighbours.starts), upload(backend, neighbours.tubes),
                       upload(backend, drift.isochrones_cm())}) {
  state_->view = {.settings = settings,
                  .material = Material{settings.field_tesla}.scaled(settings.scattering),
                  .search_material = search_material(settings),
                  .layout = geometry.layout,
                  .wires = state_->wires.data(),
                  .wire_lines = state_->wire_lines.data(),
                  .wire_count = static_cast<int>(geometry.wires.size()),
                  .neighbours = {state_->neighbour_starts.data(), state_->neighbour_tubes.data()},
                  .drift = {state_->drift.data(), drift.longest_ns()}};
  if (settings.method == Method::walk) {
    state_->walk_search.emplace(backend, geometry);
  } else {
    state_->circle_search.emplace(backend, geometry);
  }
}

Finder::~Finder() = default;

void Finder::start(const Hits& hits, std::span<const Slice> slices, std::span<const std::int32_t> host_times_ns,
                   Stream& stream, bool with_residuals, std::span<const SliceReach> reaches) {
  State& state = *state_;
  FinderView& view = state.view;
  view.reach_ns = hits.isochrones_cm.empty() ? state.reach_ns : 0;
  const SlotCounts slots =
      plan_ranges(slices, static_cast<int>(hits.times_ns.size()), host_times_ns, reaches, view.reach_ns,
                  state.host_ranges.at_least(staging_memory(stream.backend()), slices.size()));
  view.slice_count = static_cast<int>(slices.size());
  view.hit_count = static_cast<int>(hits.times_ns.size());
  view.slot_count = slots.candidates;
  view.points = or_null(hits.points);
  view.sigmas_cm = or_null(hits.sigmas_cm);
  state.allocate(working_memory(stream.backend()), with_residuals);

  stream.copy(state.ranges.data(), state.host_ranges.data(), slices.size() * sizeof(SliceRange));
  stream.run(
      Teams<LoadStep>{{view, hits.times_ns.data(), hits.tubes.data(), or_null(hits.isochrones_cm)}, view.slice_count});
  stream.run(Teams<TubeTableStep>{{view}, view.slice_count});
  stream.run(Each<DensityStep>{{view}, view.hit_count});
  if (state.walk_search) {
    // The default finder has already tested its tracks against noise.
    stream.run(Each<Listed<FitStep<false>>>{{{view}, state.walk_search->run(view, stream)}, view.slot_count});
  } else {
    const SlotList accepted = state.circle_search->run(view, slices, slots.arcs, stream);
    stream.run(Each<Listed<FitStep<true>>>{{{view}, accepted}, view.slot_count});
  }
  state.report(hits, stream);
}

FinderResult Finder::finish(Stream& stream, bool fetches_hits) {
  State& state = *state_;
  stream.wait();
  const SliceCounts total = *state.total.data();
  const FinderResult found{state.tracks.fetch(total.tracks, stream),
                           fetches_hits ? state.track_hits.fetch(total.track_hits, stream)
                                        : state.track_hits.written.span().first(total.track_hits),
                           state.residuals.fetch(state.view.residuals == nullptr ? 0 : total.track_hits, stream)};
  stream.wait();
  return found;
}

}  // namespace wakeline::tracks

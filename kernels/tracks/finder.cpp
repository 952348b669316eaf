#include "kernels/tracks/finder.hpp"

#include <stdexcept>

#include "kernels/tracks/finder_steps.hpp"

namespace wakeline::tracks {
namespace {

/// The slices with the hits in their reach. Returns the number of slots for arcs.
int plan_windows(std::span<const Slice> slices, std::span<const std::int32_t> times, int reach_ns, Window* windows) {
  std::array<int, 2> reached{};
  int first = 0;
  int slots = 0;
  for (const auto& [hits, round] : slices) {
    if (hits < 1 || hits > most_slice_hits || hits > std::ssize(times) - first || round < 0 || round > 1)
      throw std::invalid_argument("its slices do not fit its hits");
    Window window{first, first, first + hits, first + hits, slots, round};
    const auto in_reach = [&](int early, int late) {
      return reach_ns > 0 && std::int64_t{times[late]} - times[early] <= reach_ns;
    };
    while (window.first > reached[round] && first - window.first < most_slice_hits && in_reach(window.first - 1, first))
      --window.first;
    while (window.end < std::ssize(times) && window.end - window.own_end < most_slice_hits &&
           in_reach(window.own_end - 1, window.end))
      ++window.end;
    if (first < reached[round]) throw std::invalid_argument("two slices of one round reach the same hit");
    reached[round] = window.end;
    slots += (window.end - window.first) / least_arc_hits;
    first += hits;
    *windows++ = window;
  }
  if (first != std::ssize(times)) throw std::invalid_argument("its slices do not fit its hits");
  return slots;
}

}  // namespace

struct Finder::State {
  Backend backend;
  Field field;
  int reach_ns;
  Buffer<Wire> wires;
  Buffer<Row> rows;
  Buffer<Cover> cover;
  Buffer<float> drift;

  Buffer<Window> windows, host_windows;
  Buffer<Hit> hits;
  Buffer<std::uint32_t> sources;
  Buffer<std::int32_t> owners;
  Buffer<std::uint8_t> tried;
  Buffer<std::int32_t> pivots;
  Buffer<Vec2> virtual_hits;
  Buffer<Arc> arcs;
  Buffer<Tally> tallies, total;
  Buffer<Track> tracks, host_tracks;
  Buffer<Member> members, host_members;
};

Finder::Finder(Backend backend, const Geometry& geometry, const DriftTable& drift, const FinderSettings& settings)
    : state_(new State{backend,
                       {},
                       reach_ns(drift),
                       upload(backend, geometry.wires),
                       upload(backend, geometry.rows),
                       upload(backend, geometry.cover),
                       upload(backend, drift.isochrones_cm())}) {
  state_->field = {.settings = settings,
                   .layout = geometry.layout,
                   .wires = state_->wires.data(),
                   .wire_count = static_cast<int>(geometry.wires.size()),
                   .rows = state_->rows.data(),
                   .cover = state_->cover.data(),
                   .drift = {state_->drift.data(), drift.longest_ns()}};
}

Finder::~Finder() = default;

void Finder::start(const Hits& hits, std::span<const Slice> slices, std::span<const std::int32_t> host_times_ns,
                   Stream& stream) {
  State& state = *state_;
  Field& field = state.field;
  const Memory working = working_memory(state.backend);
  const Memory staging = staging_memory(state.backend);
  const std::size_t count = hits.times_ns.size();
  field.reach_ns = hits.isochrones_cm.empty() ? state.reach_ns : 0;
  const int slots =
      plan_windows(slices, host_times_ns, field.reach_ns, state.host_windows.at_least(staging, slices.size()));
  field.windows = state.windows.at_least(working, slices.size());
  field.window_count = static_cast<int>(slices.size());
  field.points = hits.points.empty() ? nullptr : hits.points.data();

  field.hits = state.hits.at_least(working, count);
  field.sources = state.sources.at_least(working, count);
  field.owners = state.owners.at_least(working, count);
  field.tried = state.tried.at_least(working, count);
  field.pivots = state.pivots.at_least(working, count);
  field.virtual_hits = state.virtual_hits.at_least(working, count);
  field.arcs = state.arcs.at_least(working, slots);
  field.tallies = state.tallies.at_least(working, slices.size());

  stream.copy(state.windows.data(), state.host_windows.data(), slices.size() * sizeof(Window));
  const float* const isochrones = hits.isochrones_cm.empty() ? nullptr : hits.isochrones_cm.data();
  stream.run(Teams<LoadStep>{{field, hits.times_ns.data(), hits.tubes.data(), isochrones}, field.window_count});
  for (int round = 0; round < (field.reach_ns > 0 ? 2 : 1); ++round)
    stream.run(SearchStep{field, round, static_cast<int>(std::ranges::count(slices, round, &Slice::round))});
  stream.run(Teams<PlaceStep>{{field.tallies, field.window_count, state.total.at_least(staging, 1)}, 1});
  stream.run(Teams<ReportStep>{{field, hits.times_ns.data(), state.tracks.at_least(working, count / least_arc_hits),
                                state.members.at_least(working, count)},
                               field.window_count});
}

Found Finder::finish(Stream& stream) {
  State& state = *state_;
  stream.wait();
  const Tally total = *state.total.data();
  if (state.backend == Backend::cpu)
    return {{state.tracks.data(), total.tracks}, {state.members.data(), total.members}};
  const Found found{{state.host_tracks.at_least(Memory::pinned, total.tracks), total.tracks},
                    {state.host_members.at_least(Memory::pinned, total.members), total.members}};
  stream.copy(state.host_tracks.data(), state.tracks.data(), found.tracks.size_bytes());
  stream.copy(state.host_members.data(), state.members.data(), found.members.size_bytes());
  stream.wait();
  return found;
}

}  // namespace wakeline::tracks

#include "kernels/tracks/finder.hpp"

#include <numeric>
#include <stdexcept>

#include "kernels/tracks/finder_steps.hpp"

namespace wakeline::tracks {
namespace {

/// The slices with the hits in their reach. Returns the number of slots for arcs.
int plan_windows(std::span<const Slice> slices, std::span<const std::int32_t> times, int reach_ns, Window* windows) {
  // Only the times at the cuts are read, and each would wait for memory.
  for (std::size_t cut = 0; const Slice& slice : slices) {
    cut += slice.hits;
    if (cut < times.size()) __builtin_prefetch(&times[cut], 0, 2);
  }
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
    const int earliest = std::max(reached[round], first - most_slice_hits);
    const int latest = std::min(static_cast<int>(times.size()), window.own_end + most_slice_hits);
    for (const int stride : {16, 4, 1}) {
      while (window.first - stride >= earliest && in_reach(window.first - stride, first)) window.first -= stride;
      while (window.end + stride <= latest && in_reach(window.own_end - 1, window.end + stride - 1))
        window.end += stride;
    }
    if (first < reached[round]) throw std::invalid_argument("two slices of one round reach the same hit");
    reached[round] = window.end;
    slots += (window.end - window.first) / least_arc_hits;
    first += hits;
    *windows++ = window;
  }
  if (first != std::ssize(times)) throw std::invalid_argument("its slices do not fit its hits");
  return slots;
}

/// Lists the slices of round 0, then those of round 1, each by falling size. Returns the number in round 0.
int queue_slices(std::span<const Slice> slices, std::int32_t* queue) {
  constexpr int sizes = 128;
  const auto bin = [](const Slice& slice) { return slice.round * sizes + std::max(0, sizes - 1 - slice.hits / 8); };
  std::array<int, std::size_t{2} * sizes> places{};
  for (const Slice& slice : slices) ++places[bin(slice)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
  for (int i = 0; i < std::ssize(slices); ++i) queue[places[bin(slices[i])]++] = i;
  return places[sizes - 1];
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
  Buffer<std::int32_t> queue, host_queue;
  Buffer<Taken> taken;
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
  const int early = queue_slices(slices, state.host_queue.at_least(staging, slices.size()));
  std::int32_t* const queue = state.queue.at_least(working, slices.size());
  stream.copy(queue, state.host_queue.data(), slices.size() * sizeof(std::int32_t));
  Taken* const taken = state.taken.at_least(working, 2);
  stream.zero(taken, 2 * sizeof(Taken));
  const float* const isochrones = hits.isochrones_cm.empty() ? nullptr : hits.isochrones_cm.data();
  stream.run(Teams<LoadStep>{{field, hits.times_ns.data(), hits.tubes.data(), isochrones}, field.window_count});
  stream.run(SearchStep{field, queue, early, taken});
  if (field.reach_ns > 0) stream.run(SearchStep{field, queue + early, field.window_count - early, taken + 1});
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

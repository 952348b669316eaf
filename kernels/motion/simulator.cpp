#include "kernels/motion/simulator.hpp"

#include <algorithm>

#include "common/compute/each.hpp"
#include "kernels/motion/driver.hpp"
#include "kernels/motion/replay.hpp"

namespace wakeline::motion {
namespace {

/// With more tracks than this, the scan's memory would outgrow that of the rows.
constexpr int most_scanned_tracks = 4096;

/// A tile's rows stay in the first cache while its tracks are written one after another.
constexpr int tile_tracks = 16;
constexpr int tile_steps = 32;

template <class Mover>
WAKELINE_VECTORISED void advance_tile(const Advance<Mover>& step, int first_track) {
  const Batch& batch = step.batch;
  const int end = batch.first_step + batch.steps;
  for (int from = batch.first_step; from < end; from += tile_steps) {
    for (int track = first_track; track < std::min(first_track + tile_tracks, batch.tracks()); ++track)
      step(track, from, std::min(from + tile_steps, end));
  }
}

}  // namespace

template <class Mover>
void run_on_cpu(const Advance<Mover>& step) {
  const int tracks = step.batch.tracks();
#pragma omp parallel for schedule(static, 4) if (tracks > 4 * tile_tracks)
  for (int first = 0; first < tracks; first += tile_tracks) advance_tile(step, first);
}

void run_on_cpu(const ScanChunks& step) {
  for (int track = 0; track < step.batch.tracks(); ++track) {
    ChunkMap before;
    for (int i = track * chunks + 1; i < (track + 1) * chunks; ++i)
      step.place(i, before = OneAfterAnother{}(before, step.maps[i - 1]));
  }
}

Simulator::Simulator(Backend backend, const Scenario& scenario, Parallel parallel)
    : backend_(backend), parallel_(parallel), space_(scenario.space), restless_(backend, 1) {
  const Script script(scenario);
  const Tables<Values>& host = script.tables;
  clock_ = script.clock;
  tables_ = {upload(backend, host.groups), upload(backend, host.stretches), upload(backend, host.pieces),
             upload(backend, host.spans),  upload(backend, host.starts_m),  upload(backend, host.fixes)};
  pattern_ = {.tables = {tables_.groups.data(), tables_.stretches.data(), tables_.pieces.data(), tables_.spans.data(),
                         tables_.starts_m.data(), tables_.fixes.data()},
              .clock = clock_,
              .coordinates = scenario.coordinates,
              .seed = scenario.seed,
              .runs = scenario.runs};
  noisy_turns_ = std::ranges::any_of(host.pieces, [](const Piece& piece) { return piece.turn_std_radps > 0; });
  for (const Targets& targets : scenario.targets) {
    const auto group = static_cast<int>(groups_.size());
    int& slots = troupes_[targets.conduct.index()].slots;
    groups_.push_back(
        {{targets.first_id, group, 0, slots}, targets.count, targets.conduct.index(), host.groups[group].timing});
    slots += targets.count;
    entrances_.push_back(group);
  }
  std::ranges::stable_sort(entrances_, {}, [&](int index) { return groups_[index].timing.origin; });
}

double Simulator::expected_states() const {
  double states = 0;
  for (const GroupFacts& group : groups_) {
    const Timing& timing = group.timing;
    const double left = clock_.last_step - (timing.origin + (timing.origins - 1) / 2.0);
    states += group.count *
              most(0, 1 + std::min({timing.length + (timing.lengths - 1) / 2.0, 1.0 * timing.whole_steps, left}));
  }
  return states * pattern_.runs;
}

void Simulator::rewind(int step) {
  next_step_ = step;
  entered_ = 0;
  present_.clear();
}

const Simulator::Cast& Simulator::cast(int steps, std::int64_t most_states) {
  const auto has_left = [&](int index) {
    const Timing& timing = groups_[index].timing;
    return std::int64_t{timing.origin} + timing.origins + timing.whole_steps <= next_step_;
  };
  std::erase_if(present_, has_left);
  std::int64_t tracks = 0;
  for (const int index : present_) tracks += std::int64_t{groups_[index].count} * pattern_.runs;
  const auto steps_for = [&](std::int64_t width) {
    return std::clamp<std::int64_t>(most_states / std::max<std::int64_t>(width, pattern_.runs), 1, steps);
  };
  std::int64_t end = std::min<std::int64_t>(total_steps(), next_step_ + steps_for(tracks));
  for (; entered_ < entrances_.size(); ++entered_) {
    const GroupFacts& group = groups_[entrances_[entered_]];
    if (has_left(entrances_[entered_])) continue;
    tracks += std::int64_t{group.count} * pattern_.runs;
    const std::int64_t end_with_it = std::min(end, next_step_ + steps_for(tracks));
    if (group.timing.origin >= end_with_it) {
      end = std::min<std::int64_t>(end, group.timing.origin);
      break;
    }
    end = end_with_it;
    present_.push_back(entrances_[entered_]);
  }
  std::ranges::sort(present_);
  cast_.steps = static_cast<int>(end - next_step_);
  cast_.may_end_between_steps = std::ranges::any_of(present_, [&](int index) {
    const Timing& timing = groups_[index].timing;
    return timing.tail_s > 0 && std::int64_t{timing.origin} + timing.whole_steps < end;
  });
  if (present_ != seated_) seat_members();
  return cast_;
}

void Simulator::seat_members() {
  std::array<std::vector<Member>, std::variant_size_v<Conduct>> members;
  cast_.ids.clear();
  seated_ = present_;
  for (const int index : present_) {
    const GroupFacts& group = groups_[index];
    for (int i = 0; i < group.count; ++i) {
      members[group.conduct].push_back(
          {group.first.id + i, group.first.group, static_cast<int>(cast_.ids.size()), group.first.slot + i});
      cast_.ids.push_back(group.first.id + i);
    }
  }
  Stream stream(backend_);
  for (std::size_t i = 0; i < members.size(); ++i) {
    troupes_[i].member_count = static_cast<int>(members[i].size());
    stream.copy(troupes_[i].members.at_least(working_memory(backend_), members[i].size()), members[i].data(),
                members[i].size() * sizeof(Member));
  }
  stream.wait();
}

template <class Mover>
Advance<Mover> Simulator::step_for(Troupe& troupe, const Rows& rows) {
  Batch batch = pattern_;
  batch.members = troupe.members.data();
  batch.member_count = troupe.member_count;
  batch.slots = troupe.slots;
  batch.columns = static_cast<int>(cast_.ids.size());
  batch.first_step = next_step_;
  batch.steps = cast_.steps;
  batch.rows = rows;
  using State = typename Mover::State;
  const std::size_t bytes = sizeof(State) * batch.runs * batch.slots;
  if (troupe.states.size() < bytes) troupe.states = {backend_, bytes};
  return {batch, reinterpret_cast<State*>(troupe.states.data())};
}

template <Space space>
void Simulator::scan(const Advance<Listed<space>>& step, Stream& stream) {
  const int count = step.batch.tracks() * chunks;
  const Memory memory = working_memory(backend_);
  const Chunking chunking{step.batch, step.states, starts_.at_least(memory, count), maps_.at_least(memory, count)};
  // Turn rates settle first, then velocities, then attitudes; and each further pass settles at least one more chunk.
  const int plane_passes = noisy_turns_ ? 2 : 1;
  for (int pass = 1; pass <= plane_passes + chunks; ++pass) {
    stream.zero(restless_.data(), sizeof(int));
    stream.run(Each<MapChunk<space>>{{chunking, pass == 1}, count});
    stream.run(ScanChunks{chunking, restless_.data()});
    if (space != Space::globe ? pass == plane_passes
                              : pass > plane_passes && download(restless_.span(), stream)[0] == 0)
      break;
  }
  stream.run(Each<WriteChunk<space>>{{chunking}, count});
}

template <Space space>
void Simulator::advance_in(const Rows& rows, Stream& stream) {
  auto& [listed, roaming, driving, replayed] = troupes_;
  const auto legs = step_for<Listed<space>>(listed, rows);
  const int tracks = legs.batch.tracks();
  const bool scan_pays = backend_ == Backend::cuda && tracks <= 256 && cast_.steps >= 1024;
  const bool in_time = parallel_ == Parallel::automatic ? scan_pays : parallel_ == Parallel::time;
  in_time&& tracks > 0 && tracks <= most_scanned_tracks ? scan(legs, stream) : stream.run(legs);
  stream.run(step_for<Roaming<space>>(roaming, rows));
  if constexpr (space == Space::globe) {
    stream.run(step_for<Driver>(driving, rows));
    stream.run(step_for<Replay>(replayed, rows));
  }
}

void Simulator::advance(const Rows& rows, Stream& stream) {
  if (rows.ends_s != nullptr) stream.zero(rows.ends_s, sizeof(double) * pattern_.runs * cast_.ids.size());
  switch (space_) {
    case Space::plane:
      advance_in<Space::plane>(rows, stream);
      break;
    case Space::volume:
      advance_in<Space::volume>(rows, stream);
      break;
    case Space::globe:
      advance_in<Space::globe>(rows, stream);
      break;
  }
  next_step_ += cast_.steps;
}

}  // namespace wakeline::motion

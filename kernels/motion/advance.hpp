#pragma once

#include "common/compute/stream.hpp"
#include "kernels/motion/free_motion.hpp"

namespace wakeline::motion {

/// A target that has a place in the rows.
struct Member {
  std::uint32_t id;
  int group;
  int column;
  int slot;  ///< Among those of its conduct, whether they are in the rows or not.
};

/// The targets of one conduct, in all runs, over some steps. A track is one of them in one run.
struct Batch {
  Tables<Pointer> tables;
  Clock clock;
  Coordinates coordinates;
  std::uint64_t seed;
  const Member* members;
  int member_count;
  int slots;
  int columns;
  int runs;
  int first_step;
  int steps;
  Rows rows;

  WAKELINE_HOST_DEVICE int tracks() const { return runs * member_count; }
  WAKELINE_HOST_DEVICE int slot(int track) const {
    return track / member_count * slots + members[track % member_count].slot;
  }

  WAKELINE_HOST_DEVICE Role role(int track) const {
    const Member& member = members[track % member_count];
    const Group& group = tables.groups[member.group];
    const Dice dice{seed, static_cast<std::uint32_t>(track / member_count), member.id};
    return {tables, group, dice, life_of(group.timing, clock, dice), clock.step_s};
  }

  /// Writes a track's rows from step `from` up to `to`. `state` is that of the step before, or else its first.
  template <class Mover>
  WAKELINE_HOST_DEVICE void write(int track, const Role& role, typename Mover::State& state, int from, int to) const {
    constexpr Space space = Mover::space;
    const std::size_t width = std::size_t{1} * runs * columns;
    const std::size_t column = track / member_count * columns + members[track % member_count].column;
    const Life& life = role.life;
    Mover mover(role);
    // The step to an end that falls between two is one more round, so that the mover's code is there only once.
    const bool has_tail = life.end_s > 0 && rows.ends_s != nullptr && life.last >= from && life.last < to;
    WAKELINE_ROLLED
    for (int round = from; round < to + (has_tail ? 1 : 0); ++round) {
      const bool is_tail = round == to;
      const int step = is_tail ? life.last + 1 : round;
      const std::size_t index = (is_tail ? steps : step - first_step) * width + column;
      const bool alive = step <= life.last || is_tail;
      if (step > life.origin && alive) mover.step(state, step);
      Sighting seen;
      step >= life.first&& alive&& mover.show(state, step, seen) ? rows.store<space>(index, seen, coordinates)
                                                                 : rows.store_none<space>(index);
    }
    if (has_tail) rows.ends_s[column] = life.end_s;
  }
};

/// A step that moves each track on its own.
template <class Mover>
struct Advance {
  Batch batch;
  typename Mover::State* states;

  WAKELINE_HOST_DEVICE void operator()(int track, int from, int to) const {
    const Role role = batch.role(track);
    typename Mover::State& kept = states[batch.slot(track)];
    typename Mover::State state{};
    if (role.life.origin < to) state = role.life.origin >= from ? Mover(role).begin() : kept;
    batch.write<Mover>(track, role, state, from, to);
    kept = state;
  }
};

template <class Mover>
void run_on_cpu(const Advance<Mover>& step);
template <class Mover>
void run_on_gpu(const Advance<Mover>& step, Stream& stream);

}  // namespace wakeline::motion

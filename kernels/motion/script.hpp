#pragma once

#include <vector>

#include "kernels/motion/piece.hpp"

namespace wakeline::motion {

/// The steps of one target in one run.
struct Life {
  int origin;  ///< Its first state is made here, though it may appear only before the next step.
  int first;
  int last;
  double end_s;  ///< If it ends between `last` and the next step; else 0.
};

/// When the targets of a group live, in steps.
struct Timing {
  int origin;
  int origins;  ///< One of so many is drawn.
  bool late;    ///< It appears after its origin, before the next step.
  int length;
  int lengths;
  int whole_steps;  ///< The length that its legs allow,
  double tail_s;    ///< and the time that they last after that.
};

/// Steps, counted from a target's origin, that each consist of the same pieces.
struct Stretch {
  int end;
  int first_piece;
  int pieces;
};

/// Targets, as the kernels see them.
struct Group {
  Timing timing;
  Start start;
  Limits limits;
  int first;  ///< Its stretches, fixes or spans.
  int count;
  int opening;      ///< The piece of no length that enters its first leg.
  int first_start;  ///< Of its roads' `starts_m`.
  int starts;
  Roads::Spot spot;  ///< Its span is -1 for anywhere.
  double sway_m;
};

/// A scenario's tables, in vectors, in buffers or as pointers.
template <template <class> class Table>
struct Tables {
  Table<Group> groups;
  Table<Stretch> stretches;
  Table<Piece> pieces;
  Table<Span> spans;
  Table<double> starts_m;
  Table<Fix> fixes;
};

template <class T>
using Values = std::vector<T>;
template <class T>
using Pointer = const T*;

struct Clock {
  double step_s;
  double end_s;
  int last_step;
};

struct Script {
  Tables<Values> tables;
  Clock clock;

  /// Throws std::invalid_argument if it has no end, or too many steps.
  explicit Script(const Scenario& scenario);
};

WAKELINE_HOST_DEVICE Life life_of(const Timing& timing, const Clock& clock, const Dice& dice) {
  const RandomBits bits = timing.origins > 1 || timing.lengths > 1 ? dice.roll(Purpose::life, 0) : RandomBits{};
  const int origin = timing.origin + pick(timing.origins, bits[0]);
  const int wanted = timing.length + pick(timing.lengths, bits[1]);
  const int length = wanted < timing.whole_steps ? wanted : timing.whole_steps;
  const int last = length < clock.last_step - origin ? origin + length : clock.last_step;
  const double end_s = last * clock.step_s + timing.tail_s;
  const bool has_tail =
      timing.tail_s > 0 && wanted > length && last - origin == length && end_s <= clock.end_s + 1e-6 * clock.step_s;
  return {origin, origin + (timing.late ? 1 : 0), last, has_tail ? end_s : 0};
}

}  // namespace wakeline::motion

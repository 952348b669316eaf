#pragma once

#include "kernels/tracks/finder/walk/seed.hpp"

namespace wakeline::tracks {

/// Which hits get seeds in a round.
enum class SeedHits : std::uint8_t { pivot_rows, alternate_rows, all };

/// Finds the best seed of each hit. A team takes a run of hits through three stages: pairs of their partners, the lines
/// that touch such a triple, and the tubes that confirm a line. Queues between the stages keep all its threads busy.
struct SeedStep {
  static constexpr int team_hits = 256;

  FinderView view;
  const Row* rows;
  Seed* seeds;
  std::uint32_t* tries;
  SeedHits which;
  float min_score;

  static constexpr int max_partners = 16;

  /// Two hits to either side of a middle one.
  struct Pair {
    std::array<std::int16_t, 2> ends;
    std::uint8_t middle;  ///< It counts from the team's first hit.
    std::uint8_t number;  ///< It tells the pairs of one hit apart.
  };

  struct Line {
    Seed seed;
    float isochrone_cm;
    std::uint8_t middle;
    std::uint16_t number;  ///< Among equal scores the line with the lowest wins.
  };

  struct Memory {
    std::array<std::uint32_t, team_hits> best_ranks;
    std::array<std::uint8_t, team_hits> wanted;
    TeamQueue<Pair>::Memory pairs;
    TeamQueue<Line>::Memory lines;
  };

  /// The hits in the tubes that touch a hit's, and a place in the list of all their pairs.
  struct Partners {
    std::array<std::int16_t, max_partners> offsets;
    int count = 0;
    int one = 0;
    int other = 1;
  };

  WAKELINE_HOST_DEVICE bool is_wanted(const Hit& hit) const {
    if (hit.kind == HitKind::axial)
      return which == SeedHits::all || (which == SeedHits::pivot_rows ? rows[hit.row].pivot : hit.row % 2 == 1);
    return hit.kind == HitKind::skewed && which == SeedHits::all;
  }

  WAKELINE_HOST_DEVICE TubeTable table_around(int hit) const { return {view, view.slices[hit], view.hits[hit].time}; }

  WAKELINE_HOST_DEVICE static float max_apart(const TubeTable& table) {
    return (1 + SeedCuts::isochrone_slack) * table.tube_time();
  }
  WAKELINE_HOST_DEVICE static bool may_be_one_track(const TubeTable& table, float time, float other_time) {
    return std::fabs(time - other_time) <= max_apart(table);
  }

  WAKELINE_HOST_DEVICE void find_partners(int index, Partners& partners) const {
    const Hit middle = view.hits[index];
    const TubeTable table = table_around(index);
    const auto add = [&](int hit, float time) WAKELINE_INLINED {
      if (!may_be_one_track(table, time, table.time_of(middle.time)) || !view.is_free(hit)) return;
      if (partners.count < max_partners) partners.offsets[partners.count] = static_cast<std::int16_t>(hit - index);
      ++partners.count;
    };
    const TimeWindow times = table.window(0, max_apart(table), max_apart(table));
    each_passing(
        view.neighbours.of(middle.tube, NeighbourList::touching), [&](int tube) { return table.may_have_hits(tube); },
        [&](int tube) WAKELINE_INLINED { table.each_in_tube(tube, times, add); });
    if (partners.count > view.settings.cuts.max_seed_partners || partners.count > max_partners) partners.count = 0;
  }

  WAKELINE_HOST_DEVICE Vec2 wire_from(const Hit& middle, int tube) const {
    return view.wires[tube].at(view.wires[middle.tube].z_cm) - middle.position;
  }

  /// Moves on to the next two partners that lie to either side of the hit, and puts the inner one first.
  WAKELINE_HOST_DEVICE bool next_pair(int index, Partners& partners, Pair& pair) const {
    while (partners.other < partners.count) {
      pair.ends = {partners.offsets[partners.one], partners.offsets[partners.other]};
      pair.number = static_cast<std::uint8_t>(partners.other * max_partners + partners.one);
      if (++partners.one == partners.other) {
        partners.one = 0;
        ++partners.other;
      }
      const Hit middle = view.hits[index];
      const std::array<int, 2> tubes{view.hits[index + pair.ends[0]].tube, view.hits[index + pair.ends[1]].tube};
      const std::array wires{wire_from(middle, tubes[0]), wire_from(middle, tubes[1])};
      if (dot(wires[0], wires[1]) > 0 || norm(wires[1] - wires[0]) < square(SeedCuts::min_span * view.radius_cm()))
        continue;
      const float rise = norm(wires[1] + middle.position) - norm(wires[0] + middle.position);
      if (rise < 0 || (rise == 0 && tubes[0] > tubes[1])) pair.ends = {pair.ends[1], pair.ends[0]};
      return true;
    }
    return false;
  }

  /// Gives a line to each thread, and keeps it as its hit's seed if it is the best so far.
  WAKELINE_HOST_DEVICE void confirm_lines(int first, TeamQueue<Line>& lines, Memory& memory) const {
    constexpr float steps_per_unit = 1024;
    Line line{};
    std::uint32_t rank = 0;
    if (lines.pop(line)) {
      const int index = first + line.middle;
      Seed& seed = line.seed;
      seed.score = confirm(table_around(index), view.hits[index],
                           {view.hits[index + seed.ends[0]].tube, view.hits[index + seed.ends[1]].tube}, seed,
                           line.isochrone_cm);
      const auto steps = static_cast<std::uint32_t>(within((seed.score - min_score) * steps_per_unit + 1, 0, 1 << 20));
      rank = seed.score > min_score ? steps << 11 | (2047U - line.number) : 0;
      raise_to(memory.best_ranks[line.middle], rank);
    }
    Team::sync();
    if (rank != 0 && rank == memory.best_ranks[line.middle]) seeds[first + line.middle] = line.seed;
    Team::sync();
  }

  /// Gives a pair to each thread, which tries all sides of the three wires. The last call leaves no line waiting.
  WAKELINE_HOST_DEVICE void solve_pairs(int first, TeamQueue<Pair>& pairs, TeamQueue<Line>& lines, Memory& memory,
                                        bool is_last) const {
    Pair pair{};
    const bool has_pair = pairs.pop(pair);
    const int index = first + pair.middle;
    const TubeTable table = table_around(index);
    const Hit middle = view.hits[index];
    const Hit inner = view.hits[index + pair.ends[0]];
    const Hit outer = view.hits[index + pair.ends[1]];
    Triple triple{};
    if (has_pair) {
      triple = {{wire_from(middle, inner.tube), Vec2{0, 0}, wire_from(middle, outer.tube)},
                {table.time_of(inner.time), table.time_of(middle.time), table.time_of(outer.time)}};
    }
    const bool has_triple = has_pair && may_be_one_track(table, triple.times[0], triple.times[2]);
    constexpr int choices = 8;
    WAKELINE_ROLLED
    for (int choice = 0; choice <= choices; ++choice) {
      if (choice < choices) {
        const auto side = [&](int bit) { return static_cast<std::int8_t>((choice >> bit & 1) * 2 - 1); };
        Line line{{.ends = pair.ends, .sides = {side(0), side(1), side(2)}},
                  NAN,
                  pair.middle,
                  static_cast<std::uint16_t>(pair.number * choices + choice)};
        if (has_triple) line.isochrone_cm = solve_line(table, triple, line.seed);
        lines.push(line.isochrone_cm > -view.radius_cm(), line);
      }
      if (lines.is_full() || (is_last && choice == choices && !lines.is_empty())) confirm_lines(first, lines, memory);
    }
  }

  WAKELINE_HOST_DEVICE void operator()(int team) const {
    auto& memory = team_memory<Memory>();
    const int first = team * team_hits;
    const int end = first + team_hits < view.hit_count ? first + team_hits : view.hit_count;
    Team::each(first, end, [&](int hit) {
      tries[hit] = 0;
      seeds[hit].score = Seed::none;
      memory.best_ranks[hit - first] = 0;
    });
    const int wanted = Team::select(
        first, end, team_hits, [&](int hit) { return view.is_free(hit) && is_wanted(view.hits[hit]); },
        [&](int hit, int position) { memory.wanted[position] = static_cast<std::uint8_t>(hit - first); });

    TeamQueue<Pair> pairs(memory.pairs);
    TeamQueue<Line> lines(memory.lines);
    WAKELINE_ROLLED
    for (int start = 0; start < wanted; start += Team::size) {
      Pair pair{};
      Partners partners;
      if (start + Team::lane() < wanted) {
        pair.middle = memory.wanted[start + Team::lane()];
        find_partners(first + pair.middle, partners);
      }
      for (bool has_more = true; has_more;) {
        const bool has_pair = next_pair(first + pair.middle, partners, pair);
        has_more = Team::any(has_pair);
        pairs.push(has_pair, pair);
        const bool is_last = !has_more && start + Team::size >= wanted;
        if (pairs.is_full() || is_last) solve_pairs(first, pairs, lines, memory, is_last);
      }
    }
  }
};

}  // namespace wakeline::tracks

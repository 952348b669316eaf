#pragma once

#include "kernels/tracks/finder/search/slot_list.hpp"
#include "kernels/tracks/finder/walk/follow_memory.hpp"

namespace wakeline::tracks {

/// Makes the present pass of each listed slot.
///
/// A thread for each pass would leave most of a warp idle, as passes differ in length, in branches and in the tubes and
/// hits that these see. So a team takes several passes through one step together, and shares out each kind of work
/// evenly. A pass that ends gives its place to the next of the list. No result depends on which passes meet in a team.
struct FollowStep {
  FinderView view;
  Pass* passes;
  SlotList list;
  std::int32_t* taken;  ///< It counts the passes of the list that the teams have taken, from 0.
  PathHit* taken_hits;  ///< Each team has `hits_per_team`.
  int branches;

  WAKELINE_HOST_DEVICE void operator()(int team) const;
};

class Follower {
 public:
  WAKELINE_HOST_DEVICE Follower(const FollowStep& step, int team)
      : step_(step),
        view_(step.view),
        memory_(team_memory<FollowMemory>()),
        taken_hits_(step.taken_hits + std::ptrdiff_t{team} * hits_per_team) {}

  WAKELINE_HOST_DEVICE void run() {
    // A short list is spread over many teams, whose steps are then quick.
    places_ = *step_.list.count / min_busy_teams + 1;
    Team::each(0, team_passes, [&](int place) { memory_.passes[place].slot = no_slot; });
    Team::each(0, team_branches, [&](int branch) { memory_.branches[branch].size = 0; });
    while (fill_places()) {
      choose(look_into_tubes(list_tubes()));
      Team::each(0, team_passes, [&](int place) WAKELINE_INLINED { decide_step(place); });
      extend_branches();
      end_steps();
    }
  }

 private:
  /// About so many teams keep a large GPU busy, with other streams beside them.
  static constexpr int min_busy_teams = 512;
  /// A rank holds an option's score, in these steps from the lowest that can be chosen, and then the option's place.
  static constexpr float rank_steps_per_unit = 1024;
  static constexpr int place_bits = 9;

  WAKELINE_HOST_DEVICE const FinderCuts& cuts() const { return view_.settings.cuts; }
  WAKELINE_HOST_DEVICE PathHit* hits_of(int place) const { return taken_hits_ + std::ptrdiff_t{place} * hits_per_pass; }
  WAKELINE_HOST_DEVICE static int place_of(int branch) {
    return static_cast<int>(static_cast<unsigned>(branch) / max_branches);
  }
  WAKELINE_HOST_DEVICE static int sighting_of(std::uint32_t rank) {
    return static_cast<int>((~rank & ((1U << place_bits) - 1)) / 2);
  }
  WAKELINE_HOST_DEVICE Option option_of(std::uint32_t rank) const {
    return memory_.outlook.sightings[sighting_of(rank)].options[~rank & 1];
  }

  WAKELINE_HOST_DEVICE void open(int place, int slot) {
    const Candidate& candidate = view_.candidates[slot];
    const Pass& pass = step_.passes[slot];
    const Branch& first = pass.best;
    WAKELINE_ROLLED
    for (int own = 0; own < (pass.image.exists ? 2 : 1); ++own) {
      Lineage lineage;
      for (int step = 0; step < given_hits; ++step) {
        lineage.add(step, own);
        hits_of(place)[lineage.hit_at(step)] = own == 0 ? pass.hits[step] : pass.hits[step].mirrored();
      }
      memory_.lineages[place * max_branches + own] = lineage;
      memory_.branches[place * max_branches + own] = first;
    }
    if (pass.image.exists) pass.image.replace(memory_.branches[place * max_branches + 1]);
    memory_.passes[place] = {TableLocation::of(view_, candidate.slice, view_.hits[candidate.seed].time),
                             slot,
                             candidate.seed,
                             first.score,
                             pass.score_to_beat,
                             first.size};
  }

  /// Returns whether the team has any pass.
  WAKELINE_HOST_DEVICE bool fill_places() {
    return Team::count(0, team_passes, [&](int place) WAKELINE_INLINED {
             if (memory_.passes[place].slot == no_slot && place < places_ && !is_list_empty_) {
               const int index = atomic::add(*step_.taken, 1);
               is_list_empty_ = index >= *step_.list.count;
               if (!is_list_empty_) open(place, step_.list.slots[index]);
             }
             memory_.passes[place].chosen = {};
             return memory_.passes[place].slot != no_slot;
           }) > 0;
  }

  /// Lays the branches' lists of neighbours end to end, and returns their total length.
  WAKELINE_HOST_DEVICE int plan_scans() {
    int total = 0;
    int scans = 0;
    for (int index = Team::lane(); index < team_branches; index += Team::size) {
      const Branch& branch = memory_.branches[index];
      memory_.ranges[index] = {};
      TubeList tubes{};
      const bool looks_far = branch.size > 0 && memory_.passes[place_of(index)].looks_far;
      if (branch.size > 0)
        tubes = view_.neighbours.ahead(branch.recent.tubes[0], branch.state.circle.tangent, looks_far);
      const int start = total + Team::exclusive_scan(tubes.size());
      const std::uint32_t votes = Team::ballot(tubes.size() > 0);
      if (tubes.size() > 0) {
        memory_.outlook.scans[scans + Team::popcount(votes & ((1U << Team::lane()) - 1))] = {
            Corridor::ahead_of(view_, branch.state), start + tubes.size(),
            static_cast<int>(tubes.first - view_.neighbours.tubes) - start, static_cast<std::int16_t>(index),
            looks_far};
      }
      scans += Team::popcount(votes);
      total = Team::shuffle(Team::size - 1, start + tubes.size());
    }
    Team::sync();
    return total;
  }

  /// Lists the tubes on the branches' corridors, and returns their number. Passes whose tubes do not all fit sit this
  /// step out, except for the first.
  WAKELINE_HOST_DEVICE int list_tubes() {
    const float near_cm = view_.layout.near_horizon() * view_.pitch_cm();
    const float far_cm = view_.layout.horizon() * view_.pitch_cm();
    const CorridorScan* scan = memory_.outlook.scans.data();
    std::uint16_t tube = 0;
    const int count = Team::select(
        0, plan_scans(), FollowMemory::max_sightings,
        [&](int i) WAKELINE_INLINED {
          while (i >= scan->end) ++scan;
          const CorridorScan own = *scan;
          tube = view_.neighbours.tubes[i + own.list_shift];
          return own.corridor.holds(view_.wire_lines[tube], view_.pitch_cm(), own.looks_far ? far_cm : near_cm);
        },
        [&](int /*i*/, int position) { memory_.tubes[position] = {tube, static_cast<std::uint8_t>(scan->branch)}; });
    stepping_ = team_passes;
    if (count < FollowMemory::max_sightings) return count;
    const int last = place_of(memory_.tubes[count - 1].branch);
    stepping_ = last == place_of(memory_.tubes[0].branch) ? last + 1 : last;
    return Team::count(0, count, [&](int i) { return place_of(memory_.tubes[i].branch) < stepping_; });
  }

  /// Puts the sightings in `order`, and returns how many have hits.
  WAKELINE_HOST_DEVICE int sort_sightings(int count) {
    int with_hits = 0;
    WAKELINE_ROLLED
    for (int start = 0; start < count; start += Team::size) {
      const int i = start + Team::lane();
      bool has_hits = false;
      if (i < count) {
        const auto [tube, index] = memory_.tubes[i];
        if (i == 0 || memory_.tubes[i - 1].branch != index) memory_.ranges[index].first = static_cast<std::uint8_t>(i);
        if (i + 1 == count || memory_.tubes[i + 1].branch != index)
          memory_.ranges[index].end = static_cast<std::uint8_t>(i + 1);
        has_hits = TubeTable(view_, memory_.passes[place_of(index)].table).has_hits(tube);
      }
      const std::uint32_t votes = Team::ballot(has_hits);
      const int before = with_hits + Team::popcount(votes & ((1U << Team::lane()) - 1));
      if (i < count) memory_.order[has_hits ? before : count - 1 - (i - before)] = static_cast<std::uint8_t>(i);
      with_hits += Team::popcount(votes);
    }
    Team::sync();
    return with_hits;
  }

  /// Returns how many sightings, the first in `order`, may have options.
  WAKELINE_HOST_DEVICE int look_into_tubes(int count) {
    const int with_hits = sort_sightings(count);
    Team::each(0, count, [&](int position) WAKELINE_INLINED {
      const int i = memory_.order[position];
      const auto [tube, index] = memory_.tubes[i];
      const Branch& branch = memory_.branches[index];
      const OpenPass& pass = memory_.passes[place_of(index)];
      memory_.outlook.sightings[i] =
          branch.recent.has(tube) ? Sighting{0, 0}
                                  : look_into({view_, pass.table}, branch.state, tube, pass.seed, position < with_hits);
    });
    return with_hits;
  }

  WAKELINE_HOST_DEVICE float silence_before(int branch, float along_cm) const {
    float cost = 0;
    const auto [first, end] = memory_.ranges[branch];
    WAKELINE_ROLLED
    for (int i = first; i < end; ++i) {
      const Sighting& sighting = memory_.outlook.sightings[i];
      cost += sighting.along_cm < along_cm ? sighting.silence : 0;
    }
    return cost;
  }

  /// Only a track that has come full circle can meet one of its earlier hits.
  WAKELINE_HOST_DEVICE bool has_hit(int index, int offset) const {
    const Branch& branch = memory_.branches[index];
    if (branch.length_cm * std::fabs(branch.state.circle.curvature) < pi) return false;
    for (int step = 0; step < branch.size; ++step) {
      if (hits_of(place_of(index))[memory_.lineages[index].hit_at(step)].offset == offset) return true;
    }
    return false;
  }

  /// Returns 0 for an option that is out of the race. Among equal scores the earlier option has the higher rank.
  WAKELINE_HOST_DEVICE std::uint32_t rank_of(int sighting, int which, const Option& option) const {
    const int index = memory_.tubes[sighting].branch;
    const float lead = memory_.branches[index].score + option.gain() -
                       (memory_.passes[place_of(index)].best_score - cuts().max_score_drop);
    const auto steps = static_cast<std::uint32_t>(within(lead * rank_steps_per_unit + 1, 0, 1 << 22));
    return option.exists() && lead > 0 ? steps << place_bits | ((1U << place_bits) - 1 - (2 * sighting + which)) : 0;
  }

  /// Charges a sighting's options for the silent tubes before them, and bids them for the first choice.
  WAKELINE_HOST_DEVICE void charge(int i) {
    const int index = memory_.tubes[i].branch;
    Sighting& sighting = memory_.outlook.sightings[i];
    const float silence = silence_before(index, sighting.along_cm);
    std::uint32_t highest = 0;
    for (int which = 0; which < 2; ++which) {
      Option& option = sighting.options[which];
      const bool stays = option.exists() && silence < cuts().max_score_drop && !has_hit(index, option.offset);
      option = stays ? Option::of(option.offset, option.side(), option.gain() - silence) : Option{};
      const std::uint32_t rank = rank_of(i, which, option);
      highest = rank > highest ? rank : highest;
    }
    raise_to(memory_.passes[place_of(index)].chosen[0], highest);
  }

  /// Drops a sighting's options that the last choice has beaten, and bids the others for the next. Branches that end in
  /// the same two hits have the same future, so only the better one is kept.
  WAKELINE_HOST_DEVICE bool bid(int i, int choice) {
    const int index = memory_.tubes[i].branch;
    OpenPass& pass = memory_.passes[place_of(index)];
    const std::uint32_t beating = pass.chosen[choice - 1];
    if (beating == 0) return false;
    const Option winner = option_of(beating);
    const PathHit before = memory_.branches[index].last;
    const PathHit winner_before = memory_.branches[memory_.tubes[sighting_of(beating)].branch].last;
    const bool come_alike = before.offset == winner_before.offset && before.side == winner_before.side;
    const auto max_lag = static_cast<std::uint32_t>(cuts().max_branch_lag * rank_steps_per_unit) << place_bits;
    std::uint32_t highest = 0;
    for (int which = 0; which < 2; ++which) {
      Option& option = memory_.outlook.sightings[i].options[which];
      const std::uint32_t rank = rank_of(i, which, option);
      if (rank >= beating || (rank >> place_bits << place_bits) + max_lag < pass.chosen[0] >> place_bits << place_bits)
        continue;
      if (come_alike && option.offset == winner.offset && option.side() == winner.side()) {
        option = {};
        continue;
      }
      highest = rank > highest ? rank : highest;
    }
    if (highest != 0) raise_to(pass.chosen[choice], highest);
    return highest != 0;
  }

  /// Chooses the best few options of each pass.
  WAKELINE_HOST_DEVICE void choose(int with_hits) {
    std::uint8_t sighting = 0;
    const int count = Team::select(
        0, with_hits, with_hits,
        [&](int i) {
          sighting = memory_.order[i];
          return memory_.outlook.sightings[sighting].options[0].exists();
        },
        [&](int /*i*/, int position) { memory_.promising[position] = sighting; });
    Team::each(0, count, [&](int i) WAKELINE_INLINED { charge(memory_.promising[i]); });
    WAKELINE_ROLLED
    for (int choice = 1; choice < step_.branches; ++choice) {
      if (Team::count(0, count, [&](int i) WAKELINE_INLINED { return bid(memory_.promising[i], choice); }) == 0) break;
    }
  }

  /// A pass that has found no good hit nearby looks again, and further, before it takes a step.
  WAKELINE_HOST_DEVICE void decide_step(int place) {
    OpenPass& pass = memory_.passes[place];
    pass.takes_step = false;
    if (pass.slot == no_slot || place >= stepping_) return;
    const bool has_good_hit = pass.chosen[0] != 0 && option_of(pass.chosen[0]).gain() > 0;
    pass.takes_step = has_good_hit || pass.looks_far;
    pass.looks_far = !has_good_hit;
  }

  struct Extension {
    Branch branch;
    Lineage lineage;
  };

  /// Makes the branch that a choice gives. Returns false if there is none.
  WAKELINE_HOST_DEVICE bool extend(int index, Extension& made) const {
    const int place = place_of(index);
    const int choice = index - place * max_branches;
    const OpenPass& pass = memory_.passes[place];
    const std::uint32_t rank = pass.chosen[choice];
    if (!pass.takes_step || rank == 0) return false;
    const TubeTable table(view_, pass.table);
    const Option option = option_of(rank);
    const int parent = memory_.tubes[sighting_of(rank)].branch;
    Branch& branch = made.branch = memory_.branches[parent];
    const int step = branch.size;
    branch.take(table, pass.seed, {option.offset, static_cast<std::int8_t>(option.side())},
                memory_.outlook.sightings[sighting_of(rank)].along_cm);
    branch.add_gain(option.gain());
    made.lineage = memory_.lineages[parent];
    made.lineage.add(step, choice);
    hits_of(place)[step * max_branches + choice] = branch.last;
    return branch.is_plausible(table, pass.seed);
  }

  WAKELINE_HOST_DEVICE void extend_branches() {
    constexpr int own_count = team_branches / Team::size;
    std::array<Extension, own_count> own;
    std::array<bool, own_count> exists{};
    for (int i = 0; i < own_count; ++i) exists[i] = extend(i * Team::size + Team::lane(), own[i]);
    Team::sync();
    for (int i = 0; i < own_count; ++i) {
      const int index = i * Team::size + Team::lane();
      if (memory_.passes[place_of(index)].takes_step) memory_.branches[index].size = 0;
      if (!exists[i]) continue;
      memory_.branches[index] = own[i].branch;
      memory_.lineages[index] = own[i].lineage;
    }
    Team::sync();
  }

  /// Keeps a pass's best branch, and returns whether the pass has ended. The branches are in the order of their scores.
  WAKELINE_HOST_DEVICE bool end_step(int place) {
    OpenPass& open = memory_.passes[place];
    if (!open.takes_step) return false;
    int leader = -1;
    for (int i = max_branches - 1; i >= 0; --i)
      leader = memory_.branches[place * max_branches + i].size > 0 ? i : leader;
    const int index = place * max_branches + (leader < 0 ? 0 : leader);
    const Branch& branch = memory_.branches[index];
    if (leader >= 0 && branch.score > open.best_score) {
      step_.passes[open.slot].best = branch;
      open.best_score = branch.score;
      open.best_size = branch.size;
      open.best_lineage = memory_.lineages[index];
      open.best_branch = static_cast<std::int16_t>(leader);
      open.ends_early = false;
    } else if (open.best_branch >= 0) {
      open.ends_early = silence_before(place * max_branches + open.best_branch, INFINITY) > cuts().max_score_drop;
      open.best_branch = -1;
    }
    return leader < 0 || branch.size == max_path_hits;
  }

  /// The whole team writes a pass's result, and frees its place.
  WAKELINE_HOST_DEVICE void close(int place) {
    OpenPass& open = memory_.passes[place];
    Pass& pass = step_.passes[open.slot];
    Team::each(0, open.best_size, [&](int step) WAKELINE_INLINED {
      const PathHit hit = hits_of(place)[open.best_lineage.hit_at(step)];
      if (open.best_size - 1 - step < given_hits) pass.hits[open.best_size - 1 - step] = hit;
      if (open.best_score > open.score_to_beat) view_.paths[open.slot].hits[step] = hit;
    });
    for (int i = Team::lane(); i < max_branches; i += Team::size) memory_.branches[place * max_branches + i].size = 0;
    if (Team::lane() == 0) {
      pass.ends_early = open.ends_early;
      open.slot = no_slot;
    }
    Team::sync();
  }

  /// A team has at least as many threads as places.
  WAKELINE_HOST_DEVICE void end_steps() {
    std::uint32_t ended = Team::ballot(Team::lane() < team_passes && end_step(Team::lane()));
    Team::sync();
    for (; ended != 0; ended &= ended - 1) close(lowest_bit(ended));
  }

  const FollowStep& step_;
  const FinderView& view_;
  FollowMemory& memory_;
  PathHit* taken_hits_;
  int places_ = 0;  ///< The team uses no more places than this.
  bool is_list_empty_ = false;
  int stepping_ = 0;  ///< The passes in the places before this have looked ahead in the present round.
};

WAKELINE_HOST_DEVICE void FollowStep::operator()(int team) const { Follower(*this, team).run(); }

}  // namespace wakeline::tracks

#pragma once

#include "kernels/tracks/finder/search/slot_list.hpp"
#include "kernels/tracks/finder/walk/team_choice.hpp"
#include "kernels/tracks/finder/walk/team_outlook.hpp"

namespace wakeline::tracks {

/// Makes the present pass of each listed slot.
///
/// A thread for each pass would leave most of a warp idle, as passes differ in length, in branches and in the tubes and
/// hits that these see. So a team takes several passes through one step together, and shares out each kind of work
/// evenly. A pass that ends gives its place to the next of the list. No result depends on which passes meet in a team.
struct FollowStep {
  FinderView view;
  WalkPass* passes;
  SlotList list;
  std::int32_t* taken;  ///< It counts the passes of the list that the teams have taken, from 0.
  PathHit* taken_hits;  ///< Each team has `hits_per_team`.
  WalkEffort effort;

  WAKELINE_HOST_DEVICE void operator()(int team) const;
};

/// One team's part of a FollowStep.
class Follower {
 public:
  WAKELINE_HOST_DEVICE Follower(const FollowStep& step, int team)
      : step_(step),
        view_(step.view),
        memory_(team_memory<FollowMemory>()),
        places_(step.effort.branches),
        taken_hits_{step.passes, step.taken_hits + std::ptrdiff_t{team} * hits_per_team},
        choice_(view_, memory_, step.effort, taken_hits_) {}

  WAKELINE_HOST_DEVICE void run() {
    // A short list is spread over many teams, whose steps are then quick.
    used_places_ = *step_.list.count / min_busy_teams + 1;
    Team::each(0, places_.count(), [&](int place) { memory_.passes[place].slot = no_slot; });
    Team::each(0, team_branches, [&](int branch) { memory_.branches[branch].size = 0; });
    while (fill_places()) {
      const TeamOutlook outlook(view_, memory_, step_.effort);
      choice_.choose(outlook.with_hits());
      Team::each(0, places_.count(),
                 [&](int place) WAKELINE_INLINED { decide_step(place, place < outlook.served_places()); });
      extend_branches();
      end_steps();
    }
  }

 private:
  /// About so many teams keep a large GPU busy, with other streams beside them.
  static constexpr int min_busy_teams = 512;

  WAKELINE_HOST_DEVICE void open(int place, int slot) {
    const Candidate& candidate = view_.candidates[slot];
    const WalkPass& pass = step_.passes[slot];
    const Branch& first = pass.best;
    const int index = places_.first_branch(place);
    memory_.branches[index] = first;
    memory_.lineages[index] = {};
    if (pass.image.exists) {
      memory_.lineages[index + 1] = {1};
      pass.image.replace(memory_.branches[index + 1] = first);
    }
    memory_.passes[place] = {TableLocation::of(view_, candidate.slice, candidate.time_ns),
                             slot,
                             candidate.seed,
                             first.score,
                             first.size,
                             first.size};
  }

  /// Returns whether the team has any pass.
  WAKELINE_HOST_DEVICE bool fill_places() {
    return Team::count(0, places_.count(), [&](int place) WAKELINE_INLINED {
             if (memory_.passes[place].slot == no_slot && place < used_places_ && !is_list_empty_) {
               const int index = atomic::add(*step_.taken, 1);
               is_list_empty_ = index >= *step_.list.count;
               if (!is_list_empty_) open(place, step_.list.slots[index]);
             }
             memory_.passes[place].chosen = {};
             return memory_.passes[place].slot != no_slot;
           }) > 0;
  }

  /// A pass that has found no good hit nearby looks again, and further, before it takes a step.
  WAKELINE_HOST_DEVICE void decide_step(int place, bool has_looked) {
    OpenPass& pass = memory_.passes[place];
    pass.takes_step = false;
    if (pass.slot == no_slot || !has_looked) return;
    const bool has_good_hit = pass.chosen[0] != 0 && choice_.option_of(pass.chosen[0]).gain() > 0;
    pass.takes_step = has_good_hit || pass.looks_far;
    pass.looks_far = !has_good_hit;
  }

  struct Extension {
    Branch branch;
    Lineage lineage;
  };

  /// Makes the branch that a choice gives. Returns false if there is none.
  WAKELINE_HOST_DEVICE bool extend(int index, Extension& made) const {
    const int place = places_.of(index);
    const int choice = index - places_.first_branch(place);
    const OpenPass& pass = memory_.passes[place];
    const std::uint32_t rank = pass.chosen[choice];
    if (!pass.takes_step || rank == 0) return false;
    const TubeTable table(view_, pass.table);
    const Option option = choice_.option_of(rank);
    const int parent = memory_.tubes[TeamChoice::sighting_of(rank)].branch;
    Branch& branch = made.branch = memory_.branches[parent];
    const int step = branch.size;
    branch.take(table, pass.seed, {option.offset, static_cast<std::int8_t>(option.side())},
                memory_.outlook.sightings[TeamChoice::sighting_of(rank)].along_cm);
    branch.add_gain(option.gain());
    made.lineage = memory_.lineages[parent];
    made.lineage.add(step, choice);
    taken_hits_.noted[step * team_branches + index] = branch.last;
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
      if (memory_.passes[places_.of(index)].takes_step) memory_.branches[index].size = 0;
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
    for (int i = places_.branches() - 1; i >= 0; --i)
      leader = memory_.branches[places_.first_branch(place) + i].size > 0 ? i : leader;
    const int index = places_.first_branch(place) + (leader < 0 ? 0 : leader);
    const Branch& branch = memory_.branches[index];
    if (leader >= 0 && branch.score > open.best_score) {
      step_.passes[open.slot].best = branch;
      open.best_score = branch.score;
      open.best_size = branch.size;
      open.best_lineage = memory_.lineages[index];
      open.best_branch = static_cast<std::int16_t>(leader);
      open.ends_early = false;
    } else if (open.best_branch >= 0) {
      open.ends_early = memory_.silence_before(places_.first_branch(place) + open.best_branch, INFINITY) >
                        view_.settings.cuts.max_score_drop;
      open.best_branch = -1;
    }
    return leader < 0 || branch.size == max_path_hits;
  }

  /// The whole team writes a pass's result, and frees its place.
  WAKELINE_HOST_DEVICE void close(int place) {
    OpenPass& open = memory_.passes[place];
    WalkPass& pass = step_.passes[open.slot];
    const bool is_mirrored = open.best_lineage.branch_at(0) != 0;
    Team::each(is_mirrored ? 0 : open.given_hits, open.best_size, [&](int step) WAKELINE_INLINED {
      pass.path.hits[step] = taken_hits_.at(open, places_.first_branch(place), open.best_lineage, step);
    });
    for (int i = Team::lane(); i < places_.branches(); i += Team::size)
      memory_.branches[places_.first_branch(place) + i].size = 0;
    if (Team::lane() == 0) {
      pass.ends_early = open.ends_early;
      open.slot = no_slot;
    }
    Team::sync();
  }

  /// A team has at least as many threads as places.
  WAKELINE_HOST_DEVICE void end_steps() {
    std::uint32_t ended = Team::ballot(Team::lane() < places_.count() && end_step(Team::lane()));
    Team::sync();
    for (; ended != 0; ended &= ended - 1) close(lowest_bit(ended));
  }

  const FollowStep& step_;
  const FinderView& view_;
  FollowMemory& memory_;
  Places places_;
  TakenHits taken_hits_;
  TeamChoice choice_;
  int used_places_ = 0;  ///< The team uses no more places than this.
  bool is_list_empty_ = false;
};

WAKELINE_HOST_DEVICE void FollowStep::operator()(int team) const { Follower(*this, team).run(); }

}  // namespace wakeline::tracks

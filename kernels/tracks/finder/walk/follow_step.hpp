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
  PathNode* nodes;      ///< They are [team][pass][node].
  int branches;

  WAKELINE_HOST_DEVICE void operator()(int team) const;
};

class Follower {
 public:
  WAKELINE_HOST_DEVICE Follower(const FollowStep& step, int team)
      : step_(step),
        view_(step.view),
        memory_(team_memory<FollowMemory>()),
        nodes_(step.nodes + std::ptrdiff_t{team} * nodes_per_team) {}

  WAKELINE_HOST_DEVICE void run() {
    Team::each(0, team_passes, [&](int place) { memory_.passes[place].slot = no_slot; });
    Team::each(0, team_branches, [&](int branch) { memory_.branches[branch].size = 0; });
    while (fill_places()) {
      const int sightings = list_tubes();
      look_into_tubes(sightings);
      choose(sightings);
      extend_branches();
      Team::each(0, stepping_, [&](int place) WAKELINE_INLINED { end_step(place); });
    }
  }

 private:
  /// A rank holds an option's score, in these steps from the lowest that can be chosen, and then the option's place.
  static constexpr float rank_steps_per_unit = 1024;
  static constexpr int place_bits = 9;

  WAKELINE_HOST_DEVICE const FinderCuts& cuts() const { return view_.settings.cuts; }
  WAKELINE_HOST_DEVICE PathNode* nodes_of(int place) const { return nodes_ + std::ptrdiff_t{place} * nodes_per_pass; }
  WAKELINE_HOST_DEVICE static int place_of(int branch) { return static_cast<int>(static_cast<unsigned>(branch) / max_branches); }
  WAKELINE_HOST_DEVICE static int sighting_of(std::uint32_t rank) {
    return static_cast<int>((~rank & ((1U << place_bits) - 1)) / 2);
  }
  WAKELINE_HOST_DEVICE Option option_of(std::uint32_t rank) const {
    return memory_.outlook.sightings[sighting_of(rank)].options[~rank & 1];
  }

  WAKELINE_HOST_DEVICE void open(int place, int slot) {
    const Candidate& candidate = view_.candidates[slot];
    const Pass& pass = step_.passes[slot];
    for (int i = 0; i < given_hits; ++i) nodes_of(place)[i] = {pass.hits[i], static_cast<std::int16_t>(i - 1)};
    Branch& first = memory_.branches[std::size_t{max_branches} * place];
    first = pass.best;
    first.node = given_hits - 1;
    memory_.passes[place] = {TableLocation::of(view_, candidate.slice, view_.hits[candidate.seed].time),
                             slot,
                             candidate.seed,
                             first.score,
                             first.node,
                             first.size};
  }

  /// Returns whether the team has any pass.
  WAKELINE_HOST_DEVICE bool fill_places() {
    return Team::count(0, team_passes, [&](int place) WAKELINE_INLINED {
             if (memory_.passes[place].slot == no_slot && !is_list_empty_) {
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
      if (branch.size > 0) tubes = view_.neighbours.ahead(branch.recent.tubes[0], branch.state.circle.tangent);
      const int start = total + Team::exclusive_scan(tubes.size());
      const std::uint32_t votes = Team::ballot(tubes.size() > 0);
      if (tubes.size() > 0) {
        memory_.outlook.scans[scans + Team::popcount(votes & ((1U << Team::lane()) - 1))] = {
            Corridor::ahead_of(view_, branch.state), start + tubes.size(),
            static_cast<int>(tubes.first - view_.neighbours.tubes) - start, index};
      }
      scans += Team::popcount(votes);
      total = Team::shuffle(Team::size - 1, start + tubes.size());
    }
    Team::sync();
    return total;
  }

  /// Lists the tubes on the branches' corridors, and returns their number. Passes whose tubes do not all fit sit this step
  /// out, except for the first.
  WAKELINE_HOST_DEVICE int list_tubes() {
    const float horizon_cm = view_.layout.horizon() * view_.pitch_cm();
    const CorridorScan* scan = memory_.outlook.scans.data();
    std::uint16_t tube = 0;
    const int count = Team::select(
        0, plan_scans(), FollowMemory::max_sightings,
        [&](int i) WAKELINE_INLINED {
          while (i >= scan->end) ++scan;
          tube = view_.neighbours.tubes[i + scan->list_shift];
          return scan->corridor.holds(view_.wires[tube], view_.pitch_cm(), horizon_cm);
        },
        [&](int /*i*/, int position) { memory_.tubes[position] = {tube, static_cast<std::uint8_t>(scan->branch)}; });
    stepping_ = team_passes;
    if (count < FollowMemory::max_sightings) return count;
    const int last = place_of(memory_.tubes[count - 1].branch);
    stepping_ = last == place_of(memory_.tubes[0].branch) ? last + 1 : last;
    return Team::count(0, count, [&](int i) { return place_of(memory_.tubes[i].branch) < stepping_; });
  }

  WAKELINE_HOST_DEVICE void look_into_tubes(int count) {
    Team::each(0, count, [&](int i) WAKELINE_INLINED {
      const auto [tube, index] = memory_.tubes[i];
      if (i == 0 || memory_.tubes[i - 1].branch != index) memory_.ranges[index].first = static_cast<std::uint8_t>(i);
      if (i + 1 == count || memory_.tubes[i + 1].branch != index)
        memory_.ranges[index].end = static_cast<std::uint8_t>(i + 1);
      const Branch& branch = memory_.branches[index];
      const OpenPass& pass = memory_.passes[place_of(index)];
      memory_.outlook.sightings[i] =
          branch.recent.has(tube) ? Sighting{0, 0} : look_into({view_, pass.table}, branch.state, tube, pass.seed);
    });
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
    const PathNode* const nodes = nodes_of(place_of(index));
    for (int node = branch.node; node != PathNode::none; node = nodes[node].parent) {
      if (nodes[node].hit.offset == offset) return true;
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
  WAKELINE_HOST_DEVICE void choose(int sightings) {
    const int count = Team::select(
        0, sightings, sightings, [&](int i) { return memory_.outlook.sightings[i].options[0].exists(); },
        [&](int i, int position) { memory_.promising[position] = static_cast<std::uint8_t>(i); });
    Team::each(0, count, [&](int i) WAKELINE_INLINED { charge(memory_.promising[i]); });
    WAKELINE_ROLLED
    for (int choice = 1; choice < step_.branches; ++choice) {
      if (Team::count(0, count, [&](int i) WAKELINE_INLINED { return bid(memory_.promising[i], choice); }) == 0) break;
    }
    // This is known only now, and matters only if no option betters the best branch.
    Team::each(0, stepping_ * max_branches, [&](int index) WAKELINE_INLINED {
      OpenPass& pass = memory_.passes[place_of(index)];
      const Branch& branch = memory_.branches[index];
      if (branch.size > 0 && branch.node == pass.best_node) pass.silence_ahead = silence_before(index, INFINITY);
    });
  }

  /// Makes the branch that a choice gives. It has a size of 0 if there is none.
  WAKELINE_HOST_DEVICE void extend(int index, Branch& branch) const {
    const int place = place_of(index);
    const OpenPass& pass = memory_.passes[place];
    const std::uint32_t rank = pass.chosen[index - place * max_branches];
    branch.size = 0;
    if (rank == 0) return;
    const TubeTable table(view_, pass.table);
    const Option option = option_of(rank);
    branch = memory_.branches[memory_.tubes[sighting_of(rank)].branch];
    const std::int16_t parent = branch.node;
    branch.node = static_cast<std::int16_t>((branch.size - place) * max_branches + index);
    branch.take(table, pass.seed, {option.offset, static_cast<std::int8_t>(option.side())},
                memory_.outlook.sightings[sighting_of(rank)].along_cm);
    branch.add_gain(option.gain());
    nodes_of(place)[branch.node] = {branch.last, parent};
    if (!branch.is_plausible(table, pass.seed)) branch.size = 0;
  }

  WAKELINE_HOST_DEVICE void extend_branches() {
    constexpr int own_count = team_branches / Team::size;
    std::array<Branch, own_count> own;
    const int end = stepping_ * max_branches;
    for (int i = 0; i < own_count && i * Team::size + Team::lane() < end; ++i)
      extend(i * Team::size + Team::lane(), own[i]);
    Team::sync();
    for (int i = 0; i < own_count && i * Team::size + Team::lane() < end; ++i) {
      Branch& branch = memory_.branches[i * Team::size + Team::lane()];
      branch.size = 0;
      if (own[i].size > 0) branch = own[i];
    }
    Team::sync();
  }

  WAKELINE_HOST_DEVICE void close(int place) {
    OpenPass& open = memory_.passes[place];
    Pass& pass = step_.passes[open.slot];
    pass.ends_early = open.silence_ahead > cuts().max_score_drop;
    const bool is_kept = open.best_score > pass.score_to_beat;
    PathNode node{.parent = open.best_node};
    for (int i = 0; i < (is_kept ? open.best_size : given_hits); ++i) {
      node = nodes_of(place)[node.parent];
      if (i < given_hits) pass.hits[i] = node.hit;
      if (is_kept) view_.paths[open.slot].hits[open.best_size - 1 - i] = node.hit;
    }
    for (int i = 0; i < max_branches; ++i) memory_.branches[place * max_branches + i].size = 0;
    open.slot = no_slot;
  }

  /// Keeps a pass's best branch, and closes the pass if none goes on. The branches are in the order of their scores.
  WAKELINE_HOST_DEVICE void end_step(int place) {
    OpenPass& open = memory_.passes[place];
    if (open.slot == no_slot) return;
    const Branch* leader = nullptr;
    for (int i = max_branches - 1; i >= 0; --i) {
      const Branch& branch = memory_.branches[place * max_branches + i];
      leader = branch.size > 0 ? &branch : leader;
    }
    if (leader != nullptr && leader->score > open.best_score) {
      step_.passes[open.slot].best = *leader;
      open.best_score = leader->score;
      open.best_node = leader->node;
      open.best_size = leader->size;
      open.silence_ahead = 0;
    }
    if (leader == nullptr || leader->size == max_path_hits) close(place);
  }

  const FollowStep& step_;
  const FinderView& view_;
  FollowMemory& memory_;
  PathNode* nodes_;
  bool is_list_empty_ = false;
  int stepping_ = 0;  ///< The passes in the places before this take part in the present step.
};

WAKELINE_HOST_DEVICE void FollowStep::operator()(int team) const { Follower(*this, team).run(); }

}  // namespace wakeline::tracks

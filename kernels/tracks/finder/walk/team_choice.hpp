#pragma once

#include "kernels/tracks/finder/walk/follow_memory.hpp"

namespace wakeline::tracks {

/// Chooses among a team's sightings the options that each of its passes takes next.
class TeamChoice {
 public:
  WAKELINE_HOST_DEVICE TeamChoice(const FinderView& view, FollowMemory& memory, const WalkEffort& effort,
                                  TakenHits taken_hits)
      : view_(view), memory_(memory), effort_(effort), places_(effort.branches), taken_hits_(taken_hits) {}

  /// Fills each pass's `chosen` with the ranks of its best options.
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
    for (int choice = 1; choice < effort_.branches; ++choice) {
      if (Team::count(0, count, [&](int i) WAKELINE_INLINED { return bid(memory_.promising[i], choice); }) == 0) break;
    }
  }

  WAKELINE_HOST_DEVICE static int sighting_of(std::uint32_t rank) {
    return static_cast<int>((~rank & ((1U << index_bits) - 1)) / 2);
  }
  WAKELINE_HOST_DEVICE Option option_of(std::uint32_t rank) const {
    return memory_.outlook.sightings[sighting_of(rank)].options[~rank & 1];
  }

 private:
  /// A rank holds an option's score, in these steps from the lowest that can be chosen, and then the option's index.
  static constexpr float rank_steps_per_unit = 1024;
  static constexpr int index_bits = 9;

  WAKELINE_HOST_DEVICE const FinderCuts& cuts() const { return view_.settings.cuts; }

  /// Only a track that has come full circle can meet one of its earlier hits.
  WAKELINE_HOST_DEVICE bool has_hit(int index, int offset) const {
    const Branch& branch = memory_.branches[index];
    if (branch.length_cm * std::fabs(branch.state.circle.curvature) < pi) return false;
    const int place = places_.of(index);
    WAKELINE_ROLLED
    for (int step = 0; step < branch.size; ++step) {
      if (taken_hits_.at(memory_.passes[place], places_.first_branch(place), memory_.lineages[index], step).offset ==
          offset)
        return true;
    }
    return false;
  }

  /// Returns 0 for an option that is out of the race. Among equal scores the earlier option has the higher rank.
  WAKELINE_HOST_DEVICE std::uint32_t rank_of(int sighting, int which, const Option& option) const {
    const int index = memory_.tubes[sighting].branch;
    const float lead = memory_.branches[index].score + option.gain() -
                       (memory_.passes[places_.of(index)].best_score - cuts().max_score_drop);
    const auto steps = static_cast<std::uint32_t>(within(lead * rank_steps_per_unit + 1, 0, 1 << 22));
    return option.exists() && lead > 0 ? steps << index_bits | ((1U << index_bits) - 1 - (2 * sighting + which)) : 0;
  }

  /// Charges a sighting's options for the silent tubes before them, and bids them for the first choice.
  WAKELINE_HOST_DEVICE void charge(int i) {
    const int index = memory_.tubes[i].branch;
    Sighting& sighting = memory_.outlook.sightings[i];
    const float silence = memory_.silence_before(index, sighting.along_cm);
    std::uint32_t highest = 0;
    for (int which = 0; which < 2; ++which) {
      Option& option = sighting.options[which];
      const bool stays = option.exists() && silence < cuts().max_score_drop && !has_hit(index, option.offset);
      option = stays ? Option::of(option.offset, option.side(), option.gain() - silence) : Option{};
      const std::uint32_t rank = rank_of(i, which, option);
      highest = rank > highest ? rank : highest;
    }
    raise_to(memory_.passes[places_.of(index)].chosen[0], highest);
  }

  /// Drops a sighting's options that the last choice has beaten, and bids the others for the next. Branches that end in
  /// the same two hits have the same future, so only the better one is kept.
  WAKELINE_HOST_DEVICE bool bid(int i, int choice) {
    const int index = memory_.tubes[i].branch;
    OpenPass& pass = memory_.passes[places_.of(index)];
    const std::uint32_t beating = pass.chosen[choice - 1];
    if (beating == 0) return false;
    const Option winner = option_of(beating);
    const PathHit before = memory_.branches[index].last;
    const PathHit winner_before = memory_.branches[memory_.tubes[sighting_of(beating)].branch].last;
    const bool come_alike = before.offset == winner_before.offset && before.side == winner_before.side;
    const float lag = effort_.is_quick ? cuts().max_quick_branch_lag : cuts().max_branch_lag;
    const auto max_lag = static_cast<std::uint32_t>(lag * rank_steps_per_unit) << index_bits;
    std::uint32_t highest = 0;
    for (int which = 0; which < 2; ++which) {
      Option& option = memory_.outlook.sightings[i].options[which];
      const std::uint32_t rank = rank_of(i, which, option);
      if (rank >= beating || (rank >> index_bits << index_bits) + max_lag < pass.chosen[0] >> index_bits << index_bits)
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

  const FinderView& view_;
  FollowMemory& memory_;
  const WalkEffort& effort_;
  Places places_;
  TakenHits taken_hits_;
};

}  // namespace wakeline::tracks

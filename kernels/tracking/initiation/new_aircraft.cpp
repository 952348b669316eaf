#include "kernels/tracking/initiation/new_aircraft.hpp"

#include <algorithm>
#include <utility>

#include "kernels/tracking/initiation/crossings.hpp"
#include "kernels/tracking/initiation/joint_fit.hpp"
#include "kernels/tracking/initiation/rivals.hpp"

namespace wakeline::tracking {
namespace {

struct AcceptanceCuts {
  /// These are odds of 400 to 1 against unrelated targets, and of 50 to 1 against a rival.
  double min_score = 6;
  double min_lead = 4;
  /// Tracks that have all lasted this long have been tried with every partner, so lower odds suffice.
  double mature_s = 8;
  double min_mature_score = 3.5;
  /// A track with a bearing waits this long for other stations, and for its bearing's rate, before it starts alone.
  double lone_wait_s = 8;
};

constexpr AcceptanceCuts acceptance_cuts;

bool is_convincing(const Candidate& candidate, std::span<const FreeTrack> tracks) {
  const bool is_mature = std::ranges::all_of(
      candidate.seed.members, [&](int member) { return tracks[member].age_s >= acceptance_cuts.mature_s; });
  return candidate.score >= (is_mature ? acceptance_cuts.min_mature_score : acceptance_cuts.min_score);
}

/// A rival needs one of the candidate's tracks, and explains the sky about as well. Of several candidates for the same
/// aircraft, the best stands for all.
bool has_rival(const Candidate& candidate, std::span<const Candidate> candidates, std::size_t tracks) {
  const auto is_better_copy = [&](const Candidate& other) {
    return &other < &candidate && shares_a_track(candidate, other) && is_same_aircraft(candidate, other);
  };
  return std::ranges::any_of(candidates, is_better_copy) ||
         lead_over_rivals(candidate, candidates, tracks) < acceptance_cuts.min_lead;
}

}  // namespace

std::vector<NewAircraft> find_new_aircraft(std::span<const FreeTrack> tracks, const Airspace& airspace, int live_groups,
                                           std::uint64_t round, FitHistory& history) {
  std::vector<Candidate> candidates = find_candidates(tracks, airspace, live_groups, round);
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  history.add(candidates, tracks);
  std::vector<NewAircraft> found;
  std::vector<bool> is_reserved(tracks.size());
  const auto start = [&](const Seed& seed) {
    JointFit fit = fit_aircraft(tracks, seed, airspace, -geometry::unlimited);
    if (fit.filter.bank.empty()) return;
    rearrange(fit.filter.bank, airspace);
    found.push_back({seed.members, std::move(fit.filter), history.unfitted_s(seed, tracks)});
    for (const int member : seed.members) is_reserved[member] = true;
  };

  // Each aircraft that is accepted removes the ghosts that need its tracks, which may leave others without a rival.
  for (std::size_t before = 0; std::exchange(before, candidates.size()) != candidates.size();) {
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      if (!is_convincing(candidates[index], tracks) || has_rival(candidates[index], candidates, tracks.size()))
        continue;
      const Candidate accepted = candidates[index];
      start(accepted.seed);
      std::erase_if(candidates, [&](const Candidate& other) { return shares_a_track(accepted, other); });
    }
  }

  for (int index = 0; index < std::ssize(tracks); ++index) {
    const FreeTrack& track = tracks[index];
    if (!track.has_bearing || is_reserved[index] || track.owner_support > 0 ||
        track.age_s < acceptance_cuts.lone_wait_s)
      continue;
    if (const auto seed = bearing_crossing(tracks, index, airspace)) start(*seed);
    // A track that may be the same aircraft's waits, so that this one can take its echoes.
    for (const Candidate& candidate : candidates) {
      if (std::ranges::count(candidate.seed.members, index) == 0) continue;
      for (const int member : candidate.seed.members) is_reserved[member] = true;
    }
  }
  return found;
}

}  // namespace wakeline::tracking

#include "kernels/tracking/initiation/fit_history.hpp"

#include <algorithm>

namespace wakeline::tracking {
namespace {

struct HistoryCuts {
  /// Tracks fit if they are at least 7 times as likely one aircraft as unrelated targets.
  double min_score = 2;
  /// The start of a manoeuvre spoils a fit for up to about 3 s.
  int max_missed_rounds = 5;
};

constexpr HistoryCuts history_cuts;

std::vector<std::uint64_t> key_of(const Seed& seed, std::span<const FreeTrack> tracks) {
  std::vector<std::uint64_t> key;
  for (const int member : seed.members)
    key.insert(key.end(), {static_cast<std::uint64_t>(tracks[member].observer.station), tracks[member].id});
  return key;
}

}  // namespace

void FitHistory::add(std::span<const Candidate> candidates, std::span<const FreeTrack> tracks) {
  for (auto& [key, fit] : fits_) ++fit.missed_rounds;
  for (const Candidate& candidate : candidates) {
    if (candidate.score >= history_cuts.min_score)
      fits_.insert_or_assign(key_of(candidate.seed, tracks), Fit{unfitted_s(candidate.seed, tracks), 0});
  }
  std::erase_if(fits_, [](const auto& entry) { return entry.second.missed_rounds > history_cuts.max_missed_rounds; });
}

double FitHistory::unfitted_s(const Seed& seed, std::span<const FreeTrack> tracks) const {
  if (const auto known = fits_.find(key_of(seed, tracks)); known != fits_.end()) return known->second.unfitted_s;
  const auto free_s = [&](int member) { return tracks[member].free_s; };
  return free_s(std::ranges::min(seed.members, {}, free_s));
}

}  // namespace wakeline::tracking

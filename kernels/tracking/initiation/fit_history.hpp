#pragma once

#include <map>

#include "kernels/tracking/initiation/candidates.hpp"

namespace wakeline::tracking {

/// Remembers when sets of tracks began to fit one aircraft, which may be long before their rivals let it start.
class FitHistory {
 public:
  /// Takes the candidates of one round.
  void add(std::span<const Candidate> candidates, std::span<const FreeTrack> tracks);

  /// How long the seed's tracks had all been free when they began to fit.
  double unfitted_s(const Seed& seed, std::span<const FreeTrack> tracks) const;

  template <class Archive>
  void keep(Archive& archive) {
    archive(fits_);
  }

 private:
  struct Fit {
    double unfitted_s;
    int missed_rounds;
  };

  /// The key has the station and the number of each track.
  std::map<std::vector<std::uint64_t>, Fit> fits_;
};

}  // namespace wakeline::tracking

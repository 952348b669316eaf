#pragma once

#include "kernels/tracks/beam.hpp"
#include "services/tracks/detector.hpp"

namespace wakeline {

struct EventSourceSettings {
  DetectorSettings detector;
  tracks::BeamSettings beam;
  tracks::CollisionSettings collisions;
  std::string recorded;
  std::string truth;
  int events = 0;
  double duration = 0;
  std::optional<double> smear;
  int seed = 1;

  void declare(SettingList& list);
  void check() const;
};

}  // namespace wakeline

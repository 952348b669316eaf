#pragma once

#include "kernels/tracks/finder/finder.hpp"
#include "services/tracks/straw_detector.hpp"

namespace wakeline::tracks {

/// Declares the key `method`, which the finder and its monitor share.
void declare_method(SettingList& list, std::string& method);
Method method_named(const std::string& name);

struct TracksSettings {
  DetectorSettings detector;
  std::string method = "default";
  double resolution = 0.015;
  double scattering = 1;
  int min_tubes = 6;
  double event_slack = 5;
  double max_late = 10'000;
  double silent_after = 0.5;
  int bunch_hits = 1 << 20;

  void declare(SettingList& list);
  void check() const { detector.check(); }

  Method chosen_method() const { return method_named(method); }
  FinderSettings finder(const StrawDetector& measured, bool use_isochrones) const;
};

}  // namespace wakeline::tracks

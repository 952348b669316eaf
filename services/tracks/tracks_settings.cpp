#include "services/tracks/tracks_settings.hpp"

#include <algorithm>

namespace wakeline::tracks {
namespace {

/// The names are in the order of Method.
const std::vector<std::string> methods{"default", "triplet", "line-hough", "circle-hough"};

}  // namespace

void declare_method(SettingList& list, std::string& method) {
  list.add(method, {.key = "method",
                    .help = "The finder; only the default also finds tracks that start away from the axis",
                    .choices = methods});
}

Method method_named(const std::string& name) {
  return static_cast<Method>(std::ranges::find(methods, name) - methods.begin());
}

void TracksSettings::declare(SettingList& list) {
  detector.declare(list);
  declare_method(list, method);
  list.add(resolution,
           {"resolution", "The standard deviation of an isochrone, for hits that give none", "cm", 1e-4, 1});
  list.add(scattering,
           {"scattering", "How much the detector scatters, relative to PANDA; the energy loss grows with its square",
            "", 0, 100});
  list.add(min_tubes, {"least_tubes", "The fewest tubes that make a track", "", 5, 32});
  list.add(event_slack,
           {"event_slack", "How far the times of one event's tracks may differ, beyond their errors", "ns", 0, 1e4});
  list.add(max_late, {"max_late", "How far a live input's hits may be out of order; later ones are counted and dropped",
                      "ns", 0, 1e10});
  list.add(silent_after, {"silent_after", "How long a live input may hold up the others before they go on without it",
                          "s", 0.05, 86400});
  list.add(bunch_hits, {"bunch_hits", "About how many hits a worker takes at once; the tracks do not depend on it", "",
                        1, 1 << 24});
}

FinderSettings TracksSettings::finder(const StrawDetector& measured, bool use_isochrones) const {
  return {chosen_method(), measured.field_tesla, static_cast<float>(resolution), static_cast<float>(scattering),
          min_tubes,       use_isochrones,       measured.dead_time_ns,          measured.beam};
}

}  // namespace wakeline::tracks

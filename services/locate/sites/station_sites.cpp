#include "services/locate/sites/station_sites.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"

namespace wakeline::locate {
namespace {

using geometry::Geodetic;

struct SiteCuts {
  /// Any closer, and the transmitter is taken for a copy of the receiver's line.
  double min_baseline_m = 100;
  /// A direct signal from a mast reaches about 150 km, and one from beyond the horizon is rare.
  double doubtful_baseline_m = 250e3;
  double max_baseline_m = 1000e3;
  /// Above this, a baseline is doubtful if swapping a site's coordinates makes it several times shorter.
  double swap_baseline_m = 100e3;
  double swap_ratio = 3;
  /// Receivers that are further apart see no aircraft together.
  double max_receiver_distance_m = 1000e3;
  /// No mast stands higher above the ellipsoid, so a greater number is likely in feet.
  double doubtful_height_m = 5500;
};

constexpr SiteCuts site_cuts;

double distance_m(const Geodetic& a, const Geodetic& b) { return length(to_ecef(a) - to_ecef(b)); }

/// The distance if the first site's latitude and longitude change places.
double swapped_distance_m(const Geodetic& site, const Geodetic& other) {
  if (std::abs(site.longitude_deg) > 90) return geometry::unlimited;
  return distance_m({site.longitude_deg, site.latitude_deg, site.height_m}, other);
}

void check_baseline(const StationSites& station, std::vector<std::string>& warnings) {
  const double baseline_m = distance_m(station.transmitter, station.receiver);
  const double level_m = distance_m({station.transmitter.latitude_deg, station.transmitter.longitude_deg},
                                    {station.receiver.latitude_deg, station.receiver.longitude_deg});
  if (level_m < site_cuts.min_baseline_m) {
    throw InputError("station '{}': its transmitter is at its receiver, {:.0f} m away; give the site of the mast",
                     excerpt(station.name), level_m);
  }
  const bool looks_swapped =
      baseline_m > site_cuts.swap_baseline_m &&
      site_cuts.swap_ratio * swapped_distance_m(station.transmitter, station.receiver) < baseline_m;
  if (baseline_m < site_cuts.doubtful_baseline_m && !looks_swapped) return;
  const std::string text = fmt::format("station '{}': its transmitter is {:.0f} km from its receiver; {}",
                                       excerpt(station.name), baseline_m / 1e3,
                                       looks_swapped ? "the latitude and the longitude of one of them look swapped"
                                                     : "check both sites, and that south and west are negative");
  if (baseline_m > site_cuts.max_baseline_m) throw InputError("{}", text);
  warnings.push_back(text);
}

void check_neighbours(const StationSites& station, std::span<const StationSites> stations,
                      std::vector<std::string>& warnings) {
  double nearest_m = geometry::unlimited;
  double if_swapped_m = geometry::unlimited;
  for (const StationSites& other : stations) {
    if (&other == &station) continue;
    if (other.name == station.name) throw InputError("two stations have the name '{}'", excerpt(station.name));
    nearest_m = std::min(nearest_m, distance_m(station.receiver, other.receiver));
    if_swapped_m = std::min(if_swapped_m, swapped_distance_m(station.receiver, other.receiver));
  }
  if (stations.size() == 1 || nearest_m < site_cuts.max_receiver_distance_m) return;
  warnings.push_back(fmt::format(
      "station '{}' is {:.0f} km from the nearest other one, and shares no aircraft{}", excerpt(station.name),
      nearest_m / 1e3,
      if_swapped_m < site_cuts.max_receiver_distance_m ? "; its latitudes and longitudes look swapped" : ""));
}

int different_sites(std::span<const StationSites> stations) {
  return stations.empty() ? 0 : std::ranges::max(tracking::site_groups(geometry_of(stations))) + 1;
}

}  // namespace

std::vector<tracking::Sites> geometry_of(std::span<const StationSites> stations) {
  std::vector<tracking::Sites> all;
  for (const StationSites& station : stations) all.emplace_back(station.transmitter, station.receiver);
  return all;
}

std::vector<std::string> check_sites(std::span<const StationSites> stations) {
  std::vector<std::string> warnings;
  for (const StationSites& station : stations) check_baseline(station, warnings);
  for (const StationSites& station : stations) {
    check_neighbours(station, stations, warnings);
    if (const double height_m = std::max(station.transmitter.height_m, station.receiver.height_m);
        height_m > site_cuts.doubtful_height_m)
      warnings.push_back(fmt::format("station '{}' has a site {:.0f} m high; heights are in metres, not feet",
                                     excerpt(station.name), height_m));
  }
  if (different_sites(stations) >= 3 && tracking::mirror_normal(geometry_of(stations)))
    warnings.emplace_back("all sites lie on one line, so only bearings can tell an aircraft from its mirror image");
  return warnings;
}

std::string missing_stations(std::span<const StationSites> stations) {
  const int different = different_sites(stations);
  if (different >= 3) return "";
  const std::string have = different == std::ssize(stations)
                               ? counted(different, "station")
                               : fmt::format("{} with only {} of sites", counted(std::ssize(stations), "station"),
                                             counted(different, "pair"));
  return fmt::format(
      "positions need 3 stations with different sites, or bearings from an array; this is {}, so {} missing", have,
      different == 2 ? "1 is" : fmt::format("{} are", 3 - different));
}

}  // namespace wakeline::locate

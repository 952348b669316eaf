#include "services/tracks/straw_detector.hpp"

#include <cmath>
#include <limits>
#include <map>

#include "kernels/tracks/finder/finder.hpp"
#include "services/formats/table/csv.hpp"

namespace wakeline::tracks {
namespace {

constexpr double max_length_cm = 1e4;
constexpr double panda_tesla = 2;

std::vector<Tube> read_tubes(const std::string& path) {
  auto csv = CsvReader::of_file(path, {"tube_id tube id", "x_cm", "y_cm", "z_cm", "wire_x", "wire_y", "wire_z",
                                       "half_length_cm", "time_offset_ns time_offset offset_ns t0_ns", "mask masked"});
  std::vector<int> columns;
  for (const char* name : {"tube_id", "x_cm", "y_cm", "z_cm", "wire_x", "wire_y", "wire_z", "half_length_cm"})
    columns.push_back(csv.require(name));
  const auto offset = csv.find("time_offset_ns");
  const auto mask = csv.find("mask");
  const auto value = [&](int column) { return csv.number(columns[column], -max_length_cm, max_length_cm); };
  std::vector<Tube> tubes;
  std::map<std::int64_t, std::int64_t> lines;
  while (csv.next_row()) {
    if (tubes.size() == max_tubes) throw InputError("{}: is over the limit of {} tubes", path, max_tubes);
    const std::int64_t id = csv.integer(columns[0], 0, std::numeric_limits<std::uint32_t>::max());
    if (!lines.try_emplace(id, csv.line()).second) csv.refuse(columns[0], fmt::format("is on line {} too", lines[id]));
    const Tube tube{static_cast<std::uint32_t>(id),
                    value(1),
                    value(2),
                    value(3),
                    value(4),
                    value(5),
                    value(6),
                    csv.number(columns[7], 1e-3, max_length_cm),
                    offset && !csv.is_blank(*offset) ? csv.number(*offset, -1e6, 1e6) : 0,
                    mask && csv.flag(*mask)};
    if (!(std::abs(tube.wire_z) > std::hypot(tube.wire_x, tube.wire_y)))
      csv.refuse(columns[6], "is too small: a wire must run within 45 degrees of z");
    tubes.push_back(tube);
  }
  return tubes;
}

std::vector<DriftPoint> read_drift(const std::string& path) {
  auto csv = CsvReader::of_file(path, {"time_ns drift_time_ns drift_ns t_ns", "isochrone_cm radius_cm r_cm"});
  const int time = csv.require("time_ns");
  const int isochrone = csv.require("isochrone_cm");
  std::vector<DriftPoint> points;
  while (csv.next_row()) {
    if (points.size() == 100'000) throw InputError("{}: is over the limit of 100000 rows", path);
    const DriftPoint point{csv.number(time, 0, max_drift_ns), csv.number(isochrone, 0, max_length_cm)};
    if (!points.empty() && point.time_ns <= points.back().time_ns)
      csv.refuse(time, "does not rise from the row before");
    if (!points.empty() && point.isochrone_cm < points.back().isochrone_cm)
      csv.refuse(isochrone, "is below that of the row before");
    // Measured tables are flat at their ends.
    if (points.empty() || point.isochrone_cm > points.back().isochrone_cm) points.push_back(point);
    if (points.size() == 1) points[0] = point;
  }
  if (points.empty()) throw InputError("{}: has no rows", path);
  return points;
}

template <class Make>
auto made_from(const std::string& name, Make make) try {
  return make();
} catch (const std::invalid_argument& error) {
  throw InputError("{}: {}", name, error.what());
}

}  // namespace

void DetectorSettings::declare(SettingList& list) {
  list.add(tubes,
           {.key = "tubes", .help = "The table of tubes, as CSV; with none, a barrel like PANDA's", .path = true});
  list.add(field, {"field", "The solenoid's field along +z, which a table of tubes needs; the built-in barrel has 2",
                   "T", -20, 20});
  list.add(tube_radius, {"tube_radius", "The inner radius of a tube; with none, the tubes touch", "cm", 0.01, 100});
  list.add(drift, {.key = "drift",
                   .help = "The drift-time table, as CSV: time_ns,isochrone_cm; with none, 0.002 cm a nanosecond",
                   .path = true});
  list.add(dead_time, {"dead_time", "How long a tube is blind after a hit", "ns", 0, 1e5});
  list.add(beam_x, {"beam_x", "Where the beam is, across the z axis", "cm", -10, 10});
  list.add(beam_y, {"beam_y", "The same, upward", "cm", -10, 10});
  list.add(beam_z, {"beam_z", "Where the collisions are, along the beam", "cm", -1000, 1000});
  list.add(beam_size, {"beam_size", "The standard deviation of the collisions across the beam", "cm", 0, 10});
  list.add(beam_length, {"beam_length", "Their standard deviation along it; with none, each track keeps its own z",
                         "cm", 1e-3, 1000});
}

void DetectorSettings::check() const {
  if (!tubes.empty() && !field)
    throw InputError("a table of tubes needs the field too, as in --field 2; give 0 for none");
}

StrawDetector::StrawDetector(const DetectorSettings& settings)
    : name(settings.tubes.empty() ? "the built-in barrel; give your own table with --tubes" : settings.tubes),
      geometry(made_from(name,
                         [&] {
                           return Geometry(settings.tubes.empty() ? panda_like_tubes() : read_tubes(settings.tubes),
                                           settings.tube_radius.value_or(0));
                         })),
      drift(made_from(settings.drift.empty() ? "the default drift of 0.002 cm/ns" : settings.drift,
                      [&] {
                        return DriftTable(
                            settings.drift.empty() ? std::vector<DriftPoint>{} : read_drift(settings.drift),
                            geometry.layout.tube_radius_cm);
                      })),
      field_tesla(static_cast<float>(settings.field.value_or(panda_tesla))),
      dead_time_ns(static_cast<float>(settings.dead_time)),
      beam{{static_cast<float>(settings.beam_x), static_cast<float>(settings.beam_y)},
           static_cast<float>(settings.beam_size),
           static_cast<float>(settings.beam_z),
           static_cast<float>(settings.beam_length.value_or(0))},
      usable_tubes(id_table_size + 1, no_tube) {
  for (std::uint16_t index = 0; const Tube& tube : geometry.tubes) {
    if (!tube.masked && tube.id < id_table_size) usable_tubes[tube.id] = index;
    ++index;
  }
}

std::string StrawDetector::fault_of(std::int64_t tube_id, float isochrone_cm, float sigma_cm) const {
  if (!std::in_range<std::uint32_t>(tube_id) || geometry.index_of(tube_id) < 0)
    return fmt::format("tube {} is not in {}", tube_id, name);
  if (isochrone_cm < 0) return fmt::format("the isochrone {} is negative", isochrone_cm);
  if (!fits_tube(sigma_cm))
    return fmt::format("the error {} is not between 0 and the tubes' diameter of {:.3g} cm", sigma_cm,
                       2 * geometry.layout.tube_radius_cm);
  if (fits_tube(isochrone_cm)) return "";
  return fmt::format("the isochrone {} is over twice the tubes' radius of {:.3g} cm", isochrone_cm,
                     geometry.layout.tube_radius_cm);
}

}  // namespace wakeline::tracks

#include <nlohmann/json.hpp>

#include "common/base/error.hpp"
#include "common/base/read_text.hpp"
#include "common/base/strings.hpp"
#include "services/formats/network/geojson_tags.hpp"
#include "services/formats/network/network_builder.hpp"
#include "services/formats/network/tag_values.hpp"

namespace wakeline {
namespace {

using Json = nlohmann::json;

constexpr std::size_t max_geojson_mib = 512;
constexpr int max_collection_depth = 16;

/// OpenStreetMap's keys for the lines of a map that are no roads, or not today.
constexpr std::string_view other_line_keys =
    "railway waterway barrier power natural boundary admin_level building aerialway aeroway man_made landuse leisure "
    "amenity piste:type seamark:type was:highway disused:highway abandoned:highway razed:highway removed:highway "
    "demolished:highway construction:highway proposed:highway planned:highway area:highway";

/// A line with one of these is meant as a way, though it has no `highway`.
constexpr std::string_view own_keys = "speed_mps accel_mps2 width_m oneway";

/// Whether a file is an export of a map, in which roads have a `highway`.
bool has_highways(const Json& root) {
  const Json& features = json_member(root, "features");
  return features.is_array() && std::ranges::any_of(features, [](const Json& feature) {
           return tags_of_feature(feature).front().contains("highway");
         });
}

Tags tags_in(const TagMap& all) {
  return [&all](const char* key) {
    const auto tag = all.find(key);
    return tag == all.end() ? "" : tag->second;
  };
}

class GeoJson {
 public:
  GeoJson(const std::string& path, Travel travel, bool directed, bool is_export, NetworkBuilder& builder)
      : path_(path), travel_(travel), directed_(directed), is_export_(is_export), builder_(builder) {}

  void read(const Json& object, const Way& way, int depth) {
    if (object.is_null()) return;
    if (depth > max_collection_depth) refuse(fmt::format("has collections over {} deep", max_collection_depth));
    const std::string type = json_text(json_member(object, "type"));
    if (type == "featurecollection" || type == "geometrycollection") {
      for (const Json& part : list(object, type[0] == 'f' ? "features" : "geometries")) read(part, way, depth + 1);
    } else if (type == "feature") {
      read_feature(object, depth);
    } else if (type == "linestring") {
      add_line(list(object, "coordinates"), way);
    } else if (type == "multilinestring") {
      for (const Json& line : list(object, "coordinates")) add_line(line, way);
    } else if (!type.ends_with("point") && !type.ends_with("polygon")) {
      refuse(type.empty() ? "has an object with no 'type', so it is not GeoJSON"
                          : fmt::format("has the unknown type '{}'", excerpt(type)));
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError("{}: {}{}", path_, features_ == 0 ? "" : fmt::format("feature {}: ", features_), cause);
  }

  const Json& list(const Json& object, std::string_view key) const {
    if (!json_member(object, key).is_array()) refuse(fmt::format("has no list '{}'", key));
    return json_member(object, key);
  }

  void read_feature(const Json& feature, int depth) {
    ++features_;
    const std::vector<TagMap> parts = tags_of_feature(feature);
    const Tags tags = tags_in(parts.front());
    const Json& shape = json_member(feature, "geometry");
    const std::string type = json_text(json_member(shape, "type"));
    if (type == "point") {
      if (const Access access = node_access(tags, travel_); access != Access::open)
        builder_.add_barrier(point_of(json_member(shape, "coordinates")).key, access);
    } else if (type.ends_with("polygon")) {
      // A square is followed along its edge, as in the map itself. Other closed ways are exported as lines too.
      if (is_square(tags, travel_)) add_rings(shape, type == "multipolygon", own_way(tags));
    } else if (std::ranges::all_of(parts, [&](const TagMap& part) { return is_way(tags_in(part), !part.empty()); })) {
      Way way = own_way(tags);
      for (const TagMap& part : std::span(parts).subspan(1))
        way.rules.destination_only |= way_access(tags_in(part), travel_) == Access::destination;
      read(shape, way, depth + 1);
    } else if (type.ends_with("linestring")) {
      builder_.skip_line();
    }
  }

  /// An export has footpaths, roads and fences alike. A line that says nothing of its kind is for anyone.
  bool is_way(const Tags& tags, bool has_tags) const {
    const auto has_any = [&](std::string_view keys) {
      return std::ranges::any_of(split(keys, " "), [&](std::string_view key) {
        const std::string value = tags(std::string(key).c_str());
        return !value.empty() && !is_one_of(value, "no false 0");
      });
    };
    if (is_open(tags, travel_)) return true;
    // Users name their own lines in `route` too, so it counts only in an export or with OpenStreetMap's values.
    if (!tags("highway").empty() || has_any(other_line_keys) || is_one_of(tags("route"), "ferry train railway tram"))
      return false;
    return way_access(tags, travel_) != Access::closed && (!is_export_ || !has_tags || has_any(own_keys));
  }

  Way own_way(const Tags& tags) const {
    Way way = way_of(tags, travel_);
    for (const auto& [key, field] : {std::pair{"speed_mps", &way.rules.speed_mps},
                                     {"accel_mps2", &way.rules.accel_mps2},
                                     {"width_m", &way.rules.width_m}}) {
      if (tags(key).empty()) continue;
      *field = parse_number(replaced(tags(key), ",", ".")).value_or(0);
      if (*field < 1e-3 || *field > 1e6)
        refuse(fmt::format("{} '{}' is not a number from 0.001 to 1000000", key, excerpt(tags(key))));
    }
    return way;
  }

  LinePoint point_of(const Json& point) const {
    if (!point.is_array() || point.size() < 2 || !point[0].is_number() || !point[1].is_number())
      refuse("has a point that is not [longitude, latitude]");
    const geometry::Geodetic position{point[1], point[0]};
    if (std::abs(position.latitude_deg) > 90 || std::abs(position.longitude_deg) > 540) {
      refuse(fmt::format("[{}, {}] is not [longitude, latitude] in degrees; export it as WGS 84 (EPSG:4326)",
                         position.longitude_deg, position.latitude_deg));
    }
    return {position, position_key(position)};
  }

  void add_line(const Json& line, Way way) {
    if (directed_) {
      way.rules.one_way = true;
      way.reversed = false;
      way.backward.reset();
    }
    std::vector<LinePoint> points;
    for (const Json& point : line) points.push_back(point_of(point));
    builder_.add_line(points, way);
  }

  void add_rings(const Json& shape, bool has_several, const Way& way) {
    for (const Json& part : list(shape, "coordinates")) {
      if (!has_several) add_line(part, way);
      for (std::size_t ring = 0; has_several && ring < part.size(); ++ring) add_line(part.at(ring), way);
    }
  }

  const std::string& path_;
  Travel travel_;
  bool directed_;
  bool is_export_;
  NetworkBuilder& builder_;
  int features_ = 0;
};

}  // namespace

void read_geojson(const std::string& path, Travel travel, bool directed, NetworkBuilder& builder) {
  try {
    const Json root = Json::parse(read_text(path, max_geojson_mib), nullptr, true, true);
    const bool is_export = has_highways(root);
    GeoJson(path, travel, directed, is_export, builder).read(root, {}, 0);
    if (is_export && travel == Travel::car)
      builder.add_remark("no turn restrictions (an export has none, so give the map itself to obey them)");
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError("{}: is not valid JSON: {}", path, printable(cause.substr(cause.find(' ') + 1, 200)));
  }
}

}  // namespace wakeline

#include "services/formats/network/geojson_tags.hpp"

#include <nlohmann/json.hpp>

#include "common/base/strings.hpp"
#include "services/formats/network/tag_values.hpp"

namespace wakeline {
namespace {

/// The ways that OSMnx joins into one line differ in few values, so a longer list is something else.
constexpr std::size_t max_joined_ways = 16;

/// Tables of Python are exported with a list or a dictionary as text, and with a word where a value is missing.
nlohmann::json decoded(const nlohmann::json& value) {
  const auto& text = value.get_ref<const std::string&>();
  if (is_one_of(text, "nan NaN None <NA>")) return {};
  if (!text.starts_with("[\"") && !text.starts_with("['") && !text.starts_with('{')) return value;
  const bool is_python = text.size() > 1 && text[1] == '\'';
  nlohmann::json parsed = nlohmann::json::parse(is_python ? replaced(text, "'", "\"") : text, nullptr, false);
  if (parsed.is_discarded()) return value;
  return parsed;
}

/// Adds the tags of one of the ways that a feature joins, and returns the number of those that the object shows.
std::size_t add_members(const nlohmann::json& object, std::size_t part, TagMap& tags) {
  std::size_t parts = 1;
  for (auto item = object.begin(); object.is_object() && item != object.end(); ++item) {
    const nlohmann::json own = item->is_string() ? decoded(*item) : nlohmann::json();
    const nlohmann::json& member = item->is_string() ? own : *item;
    const bool is_list = member.is_array() && !member.empty() && member[0].is_string();
    if (is_list) parts = std::max(parts, member.size());
    if (std::string value = json_text(is_list ? member[std::min(part, member.size() - 1)] : member); !value.empty())
      tags.emplace(lower_case(item.key()), std::move(value));
  }
  return parts;
}

/// GDAL puts most tags into one text, as "key"=>"value","key"=>"value".
void add_hstore(std::string_view text, TagMap& tags) {
  std::vector<std::string> words;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      quoted = !quoted;
      if (quoted) words.emplace_back();
    } else if (quoted) {
      words.back() += text[text[i] == '\\' && i + 1 < text.size() ? ++i : i];
    }
  }
  for (std::size_t i = 1; i < words.size(); i += 2) tags.emplace(words[i - 1], words[i]);
}

/// Geofabrik's shapefiles have the kind of every line in `fclass`, and its direction as F, T or B.
void translate_geofabrik(TagMap& tags) {
  if (!tags.contains("fclass") || !tags.contains("osm_id")) return;
  const std::string kind = tags["fclass"];
  tags.emplace("highway", kind.substr(0, kind.find("_grade")));
  tags.emplace("waterway", kind);
  std::string& one_way = tags["oneway"];
  one_way = one_way == "f" ? "yes" : (one_way == "t" ? "-1" : "no");
}

}  // namespace

const nlohmann::json& json_member(const nlohmann::json& object, std::string_view key) {
  static const nlohmann::json none;
  for (auto item = object.begin(); object.is_object() && item != object.end(); ++item) {
    if (item.key().size() == key.size() && lower_case(item.key()) == key) return *item;
  }
  return none;
}

std::string json_text(const nlohmann::json& value) {
  if (value.is_string()) return lower_case(trimmed(value.get_ref<const std::string&>()));
  if (value.is_number()) return fmt::to_string(value.get<double>());
  if (value.is_array() && !value.empty() && value[0].is_primitive()) return json_text(value[0]);
  return value.is_boolean() ? value.dump() : "";
}

std::vector<TagMap> tags_of_feature(const nlohmann::json& feature) {
  const nlohmann::json& properties = json_member(feature, "properties");
  std::vector<TagMap> parts;
  for (std::size_t part = 0, count = 1; part < std::min(count, max_joined_ways); ++part) {
    TagMap& tags = parts.emplace_back();
    count = add_members(properties, part, tags);
    for (const char* key : {"tags", "other_tags", "all_tags"}) {
      const nlohmann::json& member = json_member(properties, key);
      add_members(member, part, tags);
      if (member.is_string()) add_members(decoded(member), part, tags);
      if (const std::string text = json_text(member); text.starts_with('"')) add_hstore(text, tags);
    }
    translate_geofabrik(tags);
  }
  return parts;
}

}  // namespace wakeline

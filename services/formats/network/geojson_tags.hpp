#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace wakeline {

/// Finds a key in any letter case. The value is null if there is none.
const nlohmann::json& json_member(const nlohmann::json& object, std::string_view key);

/// Returns a plain value as text in lower case, or an empty text.
std::string json_text(const nlohmann::json& value);

using TagMap = std::map<std::string, std::string, std::less<>>;

/// A feature's properties as OpenStreetMap's tags, wherever the exporter has put them. Empty values are left out.
/// Where properties are lists, as OSMnx gives them for the ways that it has joined, each of those ways has its own.
std::vector<TagMap> tags_of_feature(const nlohmann::json& feature);

}  // namespace wakeline

#include "services/formats/network/tag_values.hpp"

#include <algorithm>

#include "common/base/strings.hpp"

namespace wakeline {
namespace {

bool may_hold(std::string_view condition) {
  const auto names_other_traffic = [](std::string_view word) {
    return is_one_of(word, "hgv goods bus psv taxi trailer caravan hazmat motorcycle moped bicycle");
  };
  return std::ranges::any_of(split(condition, ";"), [&](std::string_view alternative) {
    return alternative.find('>') == std::string_view::npos &&
           std::ranges::none_of(split(alternative, " ()"), names_other_traffic);
  });
}

/// A semicolon ends a condition, unless it is in brackets.
std::size_t condition_length(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(') ++depth;
    if (text[i] == ')') --depth;
    if (text[i] == ';' && depth <= 0) return i;
  }
  return text.size();
}

}  // namespace

bool is_one_of(std::string_view word, std::string_view words) {
  return !word.empty() && std::ranges::count(split(words, " "), word) > 0;
}

std::optional<double> parse_quantity(const std::string& value, const std::map<std::string_view, double>& units) {
  const std::string first = replaced(value.substr(0, value.find(';')), ",", ".");
  const std::size_t digits = std::min(first.size(), first.find_first_not_of("0123456789."));
  const auto number = parse_number(std::string_view(first).substr(0, digits));
  const auto unit = units.find(trimmed(std::string_view(first).substr(digits)));
  if (!number || *number < 0.1 || unit == units.end()) return std::nullopt;
  return *number * unit->second;
}

std::optional<double> parse_length_m(const std::string& value) {
  static const std::map<std::string_view, double> units{{"", 1},        {"m", 1},      {"km", 1000},
                                                        {"ft", 0.3048}, {"'", 0.3048}, {"nmi", 1852}};
  return parse_quantity(value, units);
}

std::vector<std::string> conditional_values(std::string_view tag) {
  std::vector<std::string> values;
  for (std::size_t at = tag.find('@'); at != std::string_view::npos; at = tag.find('@')) {
    const std::string_view rest = tag.substr(at + 1);
    const std::size_t length = condition_length(rest);
    if (may_hold(rest.substr(0, length))) values.emplace_back(trimmed(tag.substr(0, at), "; "));
    tag = rest.substr(length);
  }
  return values;
}

}  // namespace wakeline

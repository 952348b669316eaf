#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wakeline {

/// Whether the word is among others that are separated by blanks.
bool is_one_of(std::string_view word, std::string_view words);

/// Reads a positive number with its unit. Of several values, as in "50;30", the first counts.
std::optional<double> parse_quantity(const std::string& value, const std::map<std::string_view, double>& units);

/// Reads a length, which is in metres unless it has another unit.
std::optional<double> parse_length_m(const std::string& value);

/// Returns the values of a conditional tag, such as "no @ (mo-fr; sa); yes @ (weight>7.5)", that may hold for a trip.
/// A condition on the time or the weather may hold for any. One that needs a large or a special vehicle does not.
std::vector<std::string> conditional_values(std::string_view tag);

}  // namespace wakeline

#include "services/formats/table/column_names.hpp"

#include <algorithm>

#include "common/base/spelling.hpp"
#include "common/base/strings.hpp"

namespace wakeline {
namespace {

/// Shorter words, such as x_m and y_m, are alike by chance.
constexpr std::size_t min_telling_letters = 5;

std::string normal_name(std::string_view name) {
  std::string letters = lower_case(name);
  for (const auto& [spelled, unit] : {std::pair{"m/s", "mps"}, {"feet", "ft"}, {"metres", "m"}, {"meters", "m"}})
    letters = replaced(std::move(letters), spelled, unit);
  std::erase_if(letters, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return letters;
}

}  // namespace

ColumnNames::ColumnNames(std::span<const std::string> known) {
  for (const std::string& names : known) {
    for (const std::string_view name : split(names, " ")) {
      spellings_.push_back(normal_name(name));
      columns_.push_back(names_.size());
    }
    names_.push_back(names.substr(0, names.find(' ')));
  }
}

std::optional<std::string> ColumnNames::match(std::string_view cell) const {
  const auto found = std::ranges::find(spellings_, normal_name(cell));
  if (found == spellings_.end()) return std::nullopt;
  return names_[columns_[found - spellings_.begin()]];
}

const std::string& ColumnNames::nearest(std::string_view cell) const {
  const std::string letters = normal_name(cell);
  // A name with a word in common, as ground_speed has with speed_mps, is nearer than one with letters in common.
  for (const std::string& name : names_) {
    const std::string stem = name.substr(0, name.find('_'));
    if (stem.size() >= min_telling_letters && letters.find(stem) != std::string::npos) return name;
  }
  return names_[columns_[nearest_word(letters, spellings_)]];
}

std::optional<std::string> ColumnNames::likely(std::string_view cell, std::span<const std::string> header) const {
  const std::string letters = normal_name(cell);
  for (const std::string& name : names_) {
    const std::string stem = name.substr(0, name.find('_'));
    const auto has_stem = [&](const std::string& other) {
      return other.starts_with(stem) && std::ranges::count(names_, other) > 0;
    };
    if (stem.size() >= min_telling_letters && letters.starts_with(stem) && std::ranges::none_of(header, has_stem))
      return name;
  }
  for (std::size_t i = 0; i < spellings_.size(); ++i) {
    if (spellings_[i].size() >= min_telling_letters && edit_distance(letters, spellings_[i]) <= 1 &&
        std::ranges::count(header, names_[columns_[i]]) == 0)
      return names_[columns_[i]];
  }
  return std::nullopt;
}

}  // namespace wakeline

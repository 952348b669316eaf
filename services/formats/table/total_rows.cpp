#include "services/formats/table/total_rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/strings.hpp"

namespace wakeline {
namespace {

/// A sum is saved with the decimals that its cell shows, and so are its terms.
constexpr double sum_tolerance = 0.01;

bool starts_with_number(std::string_view cell) {
  return !cell.empty() && ((cell[0] >= '0' && cell[0] <= '9') || cell[0] == '-' || cell[0] == '+' || cell[0] == '.');
}

/// The word may come first or last, as in "Total agents" and "Hall Total".
bool is_total_label(std::string_view cell) {
  constexpr std::array labels{"total",          "totals", "subtotal", "sum",    "summe", "gesamt",
                              "gesamtergebnis", "somme",  "totale",   "totaal", "suma",  "summa"};
  const std::string lower = lower_case(cell);
  const std::vector<std::string_view> words = split(lower, " :#()*=");
  return !words.empty() && std::ranges::any_of(labels, [&](const char* label) {
    return words.front() == label || words.back() == label;
  });
}

/// The word must stand alone, because a ship's position is often near the mean of the others.
bool is_mean_label(std::string_view cell) {
  constexpr std::array<std::string_view, 7> labels{"average",      "avg",     "mean",    "mittelwert",
                                                   "durchschnitt", "moyenne", "promedio"};
  return std::ranges::count(labels, lower_case(trimmed(cell, " :#()*=."))) > 0;
}

std::optional<double> number_in(std::span<const std::string_view> cells, std::size_t column) {
  if (column >= cells.size()) return std::nullopt;
  if (const auto number = parse_number(cells[column])) return number;
  return parse_number(replaced(replaced(std::string(cells[column]), ",", "."), "\u2212", "-"));
}

}  // namespace

TotalRows::TotalRows(std::span<const int> columns) {
  for (const int column : columns) sums_.push_back({static_cast<std::size_t>(column)});
}

void TotalRows::add(std::span<const std::string_view> cells) {
  ++rows_;
  for (Sum& sum : sums_) {
    const std::optional<double> number = number_in(cells, sum.column);
    sum.always_given = sum.always_given && number;
    sum.all += number.value_or(0);
    sum.since_total += number.value_or(0);
  }
}

bool TotalRows::has_sums(std::span<const std::string_view> cells, bool are_means) const {
  if (rows_ == 0) return std::ranges::all_of(sums_, [&](const Sum& sum) { return !number_in(cells, sum.column); });
  int compared = 0;
  int equal = 0;
  for (const Sum& sum : sums_) {
    const std::optional<double> number = number_in(cells, sum.column);
    if (!number && sum.always_given) return true;
    if (!number || sum.all == 0) continue;
    const double stated = *number * (are_means ? static_cast<double>(rows_) : 1);
    const auto is_near = [&](double value) { return std::abs(stated - value) <= sum_tolerance * std::abs(value); };
    ++compared;
    // The sum of one row is that row, which a neighbouring place is also near to.
    equal += (rows_ == 1 ? *number == sum.all : is_near(sum.all) || is_near(sum.since_total)) ? 1 : 0;
  }
  return rows_ == 1 ? equal == compared : 2 * equal > compared;
}

TotalRows::Kind TotalRows::classify(std::span<const std::string_view> cells) {
  const std::string_view first = *std::ranges::find(cells, false, &std::string_view::empty);
  const bool is_mean = !starts_with_number(first) && is_mean_label(first);
  const bool labelled = is_mean || (!starts_with_number(first) && is_total_label(first));
  if (first_column_ == FirstColumn::numbers) return labelled ? Kind::total : Kind::data;
  if (labelled && has_sums(cells, is_mean)) {
    for (Sum& sum : sums_) sum.since_total = 0;
    return Kind::total;
  }
  if (first_column_ == FirstColumn::unknown)
    first_column_ = starts_with_number(cells[0]) ? FirstColumn::numbers : FirstColumn::names;
  add(cells);
  return labelled ? Kind::namesake : Kind::data;
}

}  // namespace wakeline

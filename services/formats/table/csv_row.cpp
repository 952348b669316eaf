#include "services/formats/table/csv_row.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/base/strings.hpp"
#include "services/formats/table/csv_records.hpp"

namespace wakeline {
namespace {

bool may_be_thousands(std::string_view cell, char mark) {
  const std::size_t position = cell.find(mark);
  const std::string_view whole = trimmed(cell.substr(0, position), "+-");
  return position != std::string_view::npos && cell.size() == position + 4 && !whole.empty() && whole.size() <= 3 &&
         whole[0] != '0';
}

}  // namespace

/// A row such as "#101,2,1" fills the table with numbers. A remark or a row of units does not.
bool CsvRow::is_comment(bool is_padded) const {
  if (is_spreadsheet_error(cells_[0])) return false;
  if (separator_ == ' ' && cells_[0] == "#") return true;
  const auto numbers = std::ranges::count_if(cells_, [](std::string_view cell) {
    return cell.find_first_of("0123456789") != std::string_view::npos &&
           cell.find_first_not_of("0123456789+-.,eE\u2212") == std::string_view::npos;
  });
  // A spreadsheet pads a row to the header's width, but also a remark of a name and a value.
  if (2 * cells_.size() <= names_.size()) return !is_padded || numbers < 2;
  // Prose may have a comma before a number, as in "# Measured on May 3, 2026".
  return cells_[0].starts_with("# ") ? numbers < 2 || cells_.size() > names_.size() : numbers == 0;
}

bool CsvRow::split_row(std::string_view record) {
  // Files that were joined have their header again.
  if (record == header_) return false;
  split_cells(record, separator_, cells_, unescaped_);
  const bool is_padded = cells_.size() == names_.size();
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  return !cells_.empty() && !(record.starts_with('#') && is_comment(is_padded));
}

bool CsvRow::take(std::string_view record, std::int64_t line) {
  if (!split_row(record)) return false;
  line_ = line;
  const TotalRows::Kind kind = totals_.classify(cells_);
  if (kind != TotalRows::Kind::data)
    labelled_.push_back({line, excerpt(*std::ranges::find(cells_, false, &std::string_view::empty)), kind});
  if (kind == TotalRows::Kind::total) return false;
  for (std::size_t i = 0; has_blank_columns_ && i < std::min(cells_.size(), uses_.size()); ++i) {
    if (uses_[i] == Use::blank && !cells_[i].empty()) uses_[i] = Use::unread;
  }
  return true;
}

void CsvRow::refuse(int column, std::string_view cause) const {
  if (is_blank(column)) throw BadRow("{}:{}: has no value for {}", origin_, line_, names_[column]);
  throw BadRow("{}:{}: {} '{}' {}", origin_, line_, names_[column], excerpt(cells_[column]), cause);
}

std::string_view CsvRow::text(int column) const {
  if (cells_.size() > names_.size()) {
    throw BadRow("{}:{}: has {} cells, and the header has {}{}", origin_, line_, cells_.size(), names_.size(),
                 separator_ == ',' ? "; write decimals with a point" : "");
  }
  if (is_blank(column)) refuse(column, "");
  return cells_[column];
}

/// Returns the cell with a decimal point and a plain minus sign.
std::string CsvRow::decimal(int column) const {
  std::string cell = replaced(std::string(text(column)), "\u2212", "-");
  const std::size_t comma = cell.find(',');
  if (comma == std::string::npos) return cell;
  if (cell.find_first_of(",.", comma + 1) != std::string::npos || cell.find('.') < comma)
    refuse(column, "is not a number; write it with no separator of thousands");
  if (style_.point_line > 0)
    refuse(column, fmt::format("has a decimal comma, so the point in line {} may be a separator of thousands",
                               style_.point_line));
  if (may_be_thousands(cell, ',') && separator_ != ';' && !style_.decimal_commas)
    refuse(column, "may have a decimal comma or a separator of thousands; write it with a point, or with neither");
  style_.decimal_commas = true;
  cell[comma] = '.';
  return cell;
}

double CsvRow::number(int column) const {
  auto value = parse_number(text(column));
  if (value && separator_ == ';' && may_be_thousands(cells_[column], '.')) {
    if (style_.decimal_commas) refuse(column, "may have a separator of thousands, since the file has decimal commas");
    if (!piped_) style_.point_line = line_;
  }
  if (!value) value = parse_number(decimal(column));
  if (value) return *value;
  if (cells_[column].starts_with('#') && !is_spreadsheet_error(cells_[column]))
    refuse(column, "is not a number; a full row is data even after a #, so remove the # or the row");
  refuse(column,
         line_ == first_row_line_ ? "is not a number; if this row has units, start it with #" : "is not a number");
}

double CsvRow::number(int column, double min_value, double max_value) const {
  const double value = number(column);
  if (value < min_value || value > max_value)
    refuse(column, fmt::format("is not between {} and {}", min_value, max_value));
  return value;
}

std::int64_t CsvRow::rounded(int column, std::int64_t min_value, std::int64_t max_value) const {
  const std::string_view cell = text(column);
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
  if (error != std::errc{} || end != cell.data() + cell.size()) {
    number(column, static_cast<double>(min_value), static_cast<double>(max_value));
    if (separator_ == ';' && may_be_thousands(cell, '.'))
      refuse(column, "may have a decimal point or a separator of thousands; write it with a comma, or with neither");
    const std::string plain = decimal(column);
    const long double exact = std::strtold(plain.c_str(), nullptr);
    const std::size_t exponent = plain.find_first_of("eE");
    // A spreadsheet writes 1000000000000123 as 1E+15.
    if (exponent != std::string::npos &&
        std::fabs(exact) >= std::max(1e11, std::pow(10.0, static_cast<double>(exponent))))
      refuse(column, "has lost its last digits; save the column as whole numbers");
    whole = std::llround(exact);
  }
  if (whole < min_value || whole > max_value)
    refuse(column, fmt::format("is not between {} and {}", min_value, max_value));
  return whole;
}

std::int64_t CsvRow::integer(int column, std::int64_t min_value, std::int64_t max_value) const {
  const std::int64_t whole = rounded(column, min_value, max_value);
  const std::string_view cell = text(column);
  if (std::ranges::all_of(cell, [](char letter) { return letter >= '0' && letter <= '9'; })) return whole;
  if (cell.size() > 4 && cell[cell.size() - 4] == ',') refuse(column, "must be a whole number, with no comma");
  if (number(column) != static_cast<double>(whole)) refuse(column, "is not a whole number");
  return whole;
}

bool CsvRow::flag(int column) const {
  const std::string word = is_blank(column) ? "0" : lower_case(text(column));
  if (word == "true" || word == "yes") return true;
  if (word == "false" || word == "no" || parse_number(word) == 0) return false;
  if (parse_number(word) != 1) refuse(column, "is neither 1, true or yes, nor 0, false or no");
  return true;
}

}  // namespace wakeline

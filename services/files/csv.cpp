#include "services/files/csv.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/text/words.hpp"

namespace wakeline {
namespace {

constexpr int most_title_lines = 100;

std::string letters_of(std::string_view name) {
  std::string letters = lower_case(name);
  for (const auto& [spelled, unit] : {std::pair{"m/s", "mps"}, {"feet", "ft"}, {"metres", "m"}, {"meters", "m"}})
    letters = replaced(std::move(letters), spelled, unit);
  std::erase_if(letters, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return letters;
}

std::string_view first_name(std::string_view names) { return names.substr(0, names.find(' ')); }

bool is_remark(std::string_view record) { return record.starts_with('#') && !is_spreadsheet_error(record); }

bool may_be_thousands(std::string_view cell, char mark) {
  const std::size_t place = cell.find(mark);
  const std::string_view whole = trimmed(cell.substr(0, place), "+-");
  return place != std::string_view::npos && cell.size() == place + 4 && !whole.empty() && whole.size() <= 3 &&
         whole[0] != '0';
}

}  // namespace

CsvReader::CsvReader(ByteSource source, std::vector<std::string> known)
    : records_(std::move(source)), known_(std::move(known)) {
  if (!records_.source().is_pipe()) read_header();
}

CsvReader CsvReader::of_file(const std::string& path, std::vector<std::string> known) {
  ByteSource source(path);
  if (source.is_pipe())
    throw InputError("{}: must be a file and not a pipe, because it is read more than once", source.name());
  return {std::move(source), std::move(known)};
}

bool CsvReader::is_header(std::string_view record) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    split_cells(trimmed(record, "# "), separator, cells_);
    std::vector<std::string> names;
    std::ptrdiff_t found = 0;
    for (const std::string_view cell : cells_) {
      const auto known = std::ranges::find_if(known_, [letters = letters_of(cell)](const std::string& others) {
        return std::ranges::count(split(others, " "), letters, letters_of) > 0;
      });
      found += known == known_.end() ? 0 : 1;
      names.emplace_back(known == known_.end() ? cell : first_name(*known));
    }
    // A title may mention columns too, among its other words.
    if (found < 2 || found <= known_count_ || (separator == ' ' && 2 * found < std::ssize(names))) continue;
    known_count_ = found;
    separator_ = separator;
    names_ = std::move(names);
    header_ = record;
    return true;
  }
  return false;
}

/// A title can name columns too. The row that names the most, before the data, is the header.
void CsvReader::prefer_later_header() {
  while (const auto record = records_.next()) {
    if (is_header(*record) || is_remark(*record) || trimmed(*record, " \t,;|").empty()) continue;
    first_row_ = *record;
    first_row_line_ = line();
    first_row_waits_ = true;
    return;
  }
}

/// An optional column in another unit would else be passed over without a word.
void CsvReader::warn_of_near_names() const {
  const auto is_known = [&](const std::string& name) { return std::ranges::count(known_, name, first_name) > 0; };
  for (const std::string& name : names_) {
    const auto is_near = [&](const std::string& others) {
      const std::string_view stem = first_name(others).substr(0, others.find('_'));
      return stem.size() > 4 && letters_of(name).starts_with(stem) &&
             std::ranges::none_of(names_,
                                  [&](const std::string& other) { return other.starts_with(stem) && is_known(other); });
    };
    if (const auto near = std::ranges::find_if(known_, is_near); near != known_.end())
      spdlog::warn("{}: the column '{}' is not used; if it is {}, name it so", source().name(), excerpt(name),
                   first_name(*near));
  }
}

bool CsvReader::read_header() {
  while (names_.empty()) {
    const auto record = records_.next();
    if (!record && (!ended() || (line() == 0 && source().is_pipe()))) return false;
    if (record && is_header(*record)) {
      if (!source().is_pipe()) prefer_later_header();
      warn_of_near_names();
      break;
    }
    if (record && line() <= most_title_lines) continue;
    std::vector<std::string_view> names;
    std::ranges::transform(known_, std::back_inserter(names), first_name);
    throw InputError("{}: {}; it needs a header, with columns from {}", source().name(),
                     line() == 0 ? "is empty" : "has no row that names its columns", fmt::join(names, ", "));
  }
  return true;
}

std::optional<int> CsvReader::find(std::string_view name) const {
  const auto count = std::ranges::count(names_, name);
  if (count > 1) throw InputError("{}: has {} columns for {}; keep one", source().name(), count, name);
  if (count == 0) return std::nullopt;
  return static_cast<int>(std::ranges::find(names_, name) - names_.begin());
}

int CsvReader::require(std::string_view name) const {
  if (const auto column = find(name)) return *column;
  throw InputError("{}: has no column {}; its header is '{}'", source().name(), name, excerpt(header_));
}

bool CsvReader::next_row() {
  while (const auto record =
             std::exchange(first_row_waits_, false) ? std::optional<std::string_view>(first_row_) : records_.next()) {
    // Files that were joined have their header again.
    if (is_remark(*record) || *record == header_) continue;
    split_cells(*record, separator_, cells_);
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    if (!cells_.empty()) return true;
  }
  return false;
}

void CsvReader::refuse(int column, std::string_view cause) const {
  if (is_blank(column)) throw BadRow("{}:{}: has no value for {}", source().name(), line(), names_[column]);
  throw BadRow("{}:{}: {} '{}' {}", source().name(), line(), names_[column], excerpt(cells_[column]), cause);
}

std::string_view CsvReader::text(int column) const {
  if (cells_.size() > names_.size()) {
    throw BadRow("{}:{}: has {} cells, and the header has {}{}", source().name(), line(), cells_.size(), names_.size(),
                 separator_ == ',' ? "; write decimals with a point" : "");
  }
  if (is_blank(column)) refuse(column, "");
  return cells_[column];
}

/// The cell with a decimal point and a plain minus sign.
std::string CsvReader::decimal(int column) const {
  std::string cell = replaced(std::string(text(column)), "\u2212", "-");
  const std::size_t comma = cell.find(',');
  if (comma == std::string::npos) return cell;
  if (cell.find_first_of(",.", comma + 1) != std::string::npos || cell.find('.') < comma)
    refuse(column, "is not a number; write it with no separator of thousands");
  if (pointed_line_ > 0)
    refuse(column,
           fmt::format("has a decimal comma, so the point in line {} may be a separator of thousands", pointed_line_));
  if (may_be_thousands(cell, ',') && separator_ != ';' && !decimal_commas_)
    refuse(column, "may have a decimal comma or a separator of thousands; write it with a point, or with neither");
  decimal_commas_ = true;
  cell[comma] = '.';
  return cell;
}

double CsvReader::number(int column) const {
  auto value = parse_number(text(column));
  if (value && separator_ == ';' && may_be_thousands(cells_[column], '.')) {
    if (decimal_commas_) refuse(column, "may have a separator of thousands, since the file has decimal commas");
    if (!source().is_pipe()) pointed_line_ = line();
  }
  if (!value) value = parse_number(decimal(column));
  if (!value)
    refuse(column,
           line() == first_row_line_ ? "is not a number; if this row has units, start it with #" : "is not a number");
  return *value;
}

double CsvReader::number(int column, double least, double most) const {
  const double value = number(column);
  if (value < least || value > most) refuse(column, fmt::format("is not between {} and {}", least, most));
  return value;
}

std::int64_t CsvReader::rounded(int column, std::int64_t least, std::int64_t most) const {
  const std::string_view cell = text(column);
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
  if (error != std::errc{} || end != cell.data() + cell.size()) {
    number(column, static_cast<double>(least), static_cast<double>(most));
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
  if (whole < least || whole > most) refuse(column, fmt::format("is not between {} and {}", least, most));
  return whole;
}

std::int64_t CsvReader::integer(int column, std::int64_t least, std::int64_t most) const {
  const std::int64_t whole = rounded(column, least, most);
  const std::string_view cell = text(column);
  if (std::ranges::all_of(cell, [](char letter) { return letter >= '0' && letter <= '9'; })) return whole;
  if (cell.size() > 4 && cell[cell.size() - 4] == ',') refuse(column, "must be a whole number, with no comma");
  if (number(column) != static_cast<double>(whole)) refuse(column, "is not a whole number");
  return whole;
}

bool CsvReader::flag(int column) const {
  const std::string word = is_blank(column) ? "0" : lower_case(text(column));
  if (word == "true" || word == "yes") return true;
  if (word == "false" || word == "no" || parse_number(word) == 0) return false;
  if (parse_number(word) != 1) refuse(column, "is neither 1, true or yes, nor 0, false or no");
  return true;
}

}  // namespace wakeline

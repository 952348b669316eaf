#include "services/fir/taps_file.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/read_text.hpp"
#include "common/base/strings.hpp"
#include "kernels/radar/fir.hpp"
#include "services/fir/taps_header.hpp"
#include "services/formats/table/csv_records.hpp"

namespace wakeline::fir {
namespace {

struct Line {
  int number;
  std::string text;
  std::string bracketed;  ///< This is the text with the brackets at its ends.
};

struct TapsText {
  std::vector<std::string> titles;  ///< These are all lines above the first tap, also comments.
  std::vector<Line> lines;
};

struct Cell {
  DoubleComplex value;
  bool complex;
};

constexpr std::string_view padding = " \t,;|\"'()[]{}";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// A title may hold numbers, but one that starts as a number does is taken for a mistyped tap.
bool starts_as_number(std::string_view text) {
  const std::string lower = lower_case(text.substr(0, text.find_first_of(padding)));
  const std::string_view word = trimmed(lower, "+-");
  const std::size_t dash = word.find_first_not_of("0123456789");
  if (dash != std::string_view::npos && dash > 0 && word.substr(dash).starts_with("-tap")) return false;
  const bool digit_soon =
      !word.empty() && (is_digit(word[0]) || (word.size() > 2 && word[1] == '.' && is_digit(word[2])));
  return digit_soon || word.starts_with('.') || word == "nan" || word == "inf";
}

/// A first tap whose value is missing, or a pair whose first part is no number, must not pass for a title.
bool is_spoilt_tap(std::string_view text) {
  constexpr std::array marks{"n/a", "na", "n.a.", "<na>", "null", "none", "nil", "missing", "-", "--", "?", "–", "—"};
  const std::string lower = lower_case(text);
  const std::vector<std::string_view> words = split(lower, padding);
  const auto is_mark = [&](std::string_view word) { return std::ranges::find(marks, word) != marks.end(); };
  if (is_mark(words[0]))
    return std::ranges::all_of(words, [&](std::string_view word) { return is_mark(word) || starts_as_number(word); });
  // No title is one number behind a sign, as <0.001 is, or one with a dash for its minus.
  const std::size_t start =
      std::ranges::find_if(text, [](unsigned char letter) { return std::isalnum(letter) != 0; }) - text.begin();
  if (words.size() <= 2 && parse_number(replaced(std::string(text.substr(start)), ",", "."))) return true;
  // A title may end in a number too, as a date does, but has a blank before it.
  const std::vector<std::string_view> cells = split(text, ",;|\t");
  return cells.size() == 2 && parse_number(words.size() == 2 ? words[1] : cells[1]) &&
         text.find_first_of(":=") == std::string_view::npos;
}

/// The lines that hold taps, without comments, quotes and brackets.
TapsText tap_lines(const std::string& path) {
  std::string text = replaced(replaced(read_text(path, 64), "\r\n", "\n"), "\r", "\n");
  text = replaced(replaced(std::move(text), "\u2212", "-"), "\u00A0", " ");
  std::vector<std::string> titles;
  std::vector<Line> lines;
  int number = 0;
  for (std::size_t start = 0; start < text.size() && lines.size() <= radar::most_taps;) {
    std::string_view line = std::string_view(text).substr(start, text.find('\n', start) - start);
    start += line.size() + 1;
    ++number;
    const std::size_t comment = std::min({line.find_first_of("#%"), line.find("//"), line.size()});
    if (is_spreadsheet_error(line.substr(comment)))
      throw InputError("{}:{}: has a spreadsheet's error, '{}'", path, number, excerpt(line.substr(comment)));
    const std::string_view whole = line;
    line = line.substr(0, comment);
    if (const std::size_t list = line.find('[');
        lines.empty() && list != std::string_view::npos && line.find('=') < list)
      line.remove_prefix(list);
    const std::string_view bare = trimmed(line, padding);
    if (!bare.empty() && (!lines.empty() || starts_as_number(bare) || is_spoilt_tap(bare))) {
      lines.push_back({number, std::string(bare), std::string(line)});
    } else if (lines.empty()) {
      titles.emplace_back(whole);
      const std::vector<std::string_view> words = split(bare, padding);
      const bool is_like_tap =
          words.size() == 2 && parse_number(words[1]) && words[1].find('.') != std::string_view::npos;
      if (is_like_tap || bare.find('=') != std::string_view::npos)
        spdlog::warn("{}:{}: '{}' is taken for a title, not a tap", path, number, excerpt(bare));
    }
  }
  return {std::move(titles), std::move(lines)};
}

/// Whether a comma between digits is a decimal mark. "1,5" alone on each line could also be 1 + 5j.
bool has_decimal_commas(const std::vector<Line>& lines, bool names_parts, const std::string& path) {
  bool decimal = false;
  const Line* unclear = nullptr;
  for (const Line& line : lines) {
    const std::string_view text = line.text;
    if (text.find('.') != std::string_view::npos) return false;
    for (const std::string_view cell : split(text, " \t;|\"'")) {
      const std::size_t comma = cell.find(',');
      if (comma == std::string_view::npos || comma == 0 || comma + 1 == cell.size()) continue;
      if (!is_digit(cell[comma + 1]) || (std::ranges::count(cell, ',') > 1 && is_digit(cell.back()))) return false;
      unclear = unclear != nullptr ? unclear : &line;
      const std::string_view fraction = cell.substr(comma + 1);
      decimal = decimal || cell.size() < text.size() || cell.starts_with("-0,") ||
                (fraction.size() > 1 && fraction[0] == '0') || !std::ranges::all_of(fraction, is_digit);
    }
  }
  // A line with no comma among them is a whole real tap, so the others are real too.
  decimal =
      decimal || std::ranges::any_of(lines, [](const Line& line) { return line.text.find(',') == std::string::npos; });
  if (unclear == nullptr || decimal || names_parts) return unclear != nullptr && decimal;
  throw InputError(
      "{}:{}: '{}' could be one tap with a decimal comma, or two parts of a complex one; write decimal points", path,
      unclear->number, excerpt(unclear->text));
}

std::optional<Cell> parse_cell(std::string_view text) {
  if (const auto real = parse_number(text)) return Cell{{*real, 0}, false};
  if (!text.ends_with('j') && !text.ends_with('i')) return std::nullopt;
  text.remove_suffix(1);
  std::size_t sign = text.find_last_of("+-");
  if (sign != std::string_view::npos && sign > 0 && text[sign - 1] == 'e') sign = text.find_last_of("+-", sign - 1);
  if (sign == std::string_view::npos) sign = 0;
  const auto re = sign == 0 ? 0 : parse_number(text.substr(0, sign));
  const auto im = parse_number(text.substr(sign));
  return re && im ? std::optional(Cell{{*re, *im}, true}) : std::nullopt;
}

/// A spreadsheet's accounting format writes -0.25 as (0.25), and other programs put brackets around any number.
void refuse_bracketed_number(const Line& line, bool decimal_commas, const std::string& path) {
  const std::string_view text = line.bracketed;
  for (std::size_t open = text.find('('); open != std::string_view::npos;) {
    const std::size_t end = text.find_first_of("()", open + 1);
    if (end == std::string_view::npos) return;
    const std::string inner(trimmed(text.substr(open + 1, end - open - 1)));
    if (text[end] == ')' && parse_number(decimal_commas ? replaced(inner, ",", ".") : inner) && inner[0] != '-' &&
        inner[0] != '+')
      throw InputError("{0}:{1}: '({2})' could be -{2} or {2}; write it with no brackets", path, line.number,
                       excerpt(inner));
    open = text.find('(', end);
  }
}

std::vector<Cell> parse_line(const Line& line, bool decimal_commas, const std::string& path) {
  refuse_bracketed_number(line, decimal_commas, path);
  std::string text = lower_case(decimal_commas ? replaced(line.text, ",", ".") : line.text);
  text = replaced(replaced(replaced(std::move(text), " + ", "+"), " - ", "-"), "+-", "-");
  std::vector<Cell> cells;
  for (const std::string_view word : split(text, padding)) {
    const auto cell = parse_cell(word);
    if (!cell || norm(cell->value) > 1e24)
      throw InputError("{}:{}: '{}' is not a number below 1e12", path, line.number, excerpt(word));
    cells.push_back(*cell);
  }
  return cells;
}

void refuse_other_pairs(TapColumns columns, const std::string& path) {
  constexpr std::string_view rule = "two columns are read as real and imaginary parts";
  if (columns == TapColumns::polar)
    throw InputError("{}: its header names magnitude and phase, but {}; convert them", path, rule);
  if (columns == TapColumns::numbered)
    throw InputError("{}: its header names a column that counts the rows, but {}; remove it", path, rule);
  if (columns == TapColumns::other)
    throw InputError("{}: its header names other things, but {}; name them re and im, or keep one column", path, rule);
}

bool has_row_numbers(const std::vector<Complex>& taps) {
  for (std::size_t i = 0; i < taps.size(); ++i) {
    if (taps[i].re != taps[0].re + static_cast<float>(i)) return false;
  }
  const bool is_centred = taps[0].re == -taps.back().re;
  return taps.size() > 2 && (taps[0].re == 0 || taps[0].re == 1 || is_centred);
}

}  // namespace

std::vector<Complex> read_taps(const std::string& path) {
  const auto [titles, lines] = tap_lines(path);
  if (lines.empty()) throw InputError("{}: has no taps; write one on each line", path);
  const TapColumns columns = tap_columns(titles);
  const bool names_parts = columns == TapColumns::real_imaginary || columns == TapColumns::imaginary_real;
  const bool decimal_commas = has_decimal_commas(lines, names_parts, path);
  std::vector<Complex> taps;
  std::optional<bool> in_pairs;
  for (const Line& line : lines) {
    const std::vector<Cell> cells = parse_line(line, decimal_commas, path);
    const bool pair = cells.size() == 2 && !cells[0].complex && !cells[1].complex;
    if (pair) refuse_other_pairs(columns, path);
    if (pair && lines.size() == 1 && !names_parts) {
      throw InputError(
          "{}:{}: '{}' could be two real taps or one complex one; write one tap a line, a complex one as 1+2j", path,
          line.number, excerpt(line.text));
    }
    if ((lines.size() > 1 && cells.size() > 1 && !pair) || pair != in_pairs.value_or(pair)) {
      throw InputError("{}:{}: has {}; write one tap a line, and if any is a pair of parts, all", path, line.number,
                       counted(std::ssize(cells), "number"));
    }
    const bool has_other_cells = cells.size() > 1 || trimmed(line.bracketed, " \"") != line.text;
    if (names_parts && !pair && has_other_cells && std::ranges::none_of(cells, &Cell::complex))
      throw InputError("{}:{}: has {}, and its header names a real and an imaginary part", path, line.number,
                       counted(std::ssize(cells), "number"));
    in_pairs = pair;
    const std::size_t real = columns == TapColumns::imaginary_real ? 1 : 0;
    if (pair) taps.push_back(narrow({cells[real].value.re, cells[1 - real].value.re}));
    for (std::size_t i = 0; !pair && i < cells.size(); ++i) taps.push_back(narrow(cells[i].value));
  }
  if (taps.size() > radar::most_taps)
    throw InputError("{}: has more taps than the limit of {}", path, radar::most_taps);
  if (names_parts && in_pairs == false && std::ranges::all_of(taps, [](const Complex& tap) { return tap.im == 0; }))
    spdlog::warn("{}: its header names real and imaginary parts, but it has one column, which is read as real", path);
  if (in_pairs == true && !names_parts && has_row_numbers(taps)) {
    throw InputError(
        "{}: its first column counts the rows, but would be read as real parts; remove it, or write complex taps as "
        "1+2j",
        path);
  }
  return taps;
}

}  // namespace wakeline::fir

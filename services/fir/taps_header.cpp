#include "services/fir/taps_header.hpp"

#include <algorithm>

#include "common/base/strings.hpp"

namespace wakeline::fir {
namespace {

/// "Imaginary part of h, real part of h" has this many words. A longer line is prose.
constexpr std::size_t max_header_words = 8;

/// Splits at anything but letters, and before a capital that follows a small letter, as in tapIm.
std::vector<std::string> header_words(std::string_view line) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char letter : replaced(replaced(std::string(line), "n-phase", "nphase"), "n-Phase", "nphase")) {
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(before) == 0 || (std::islower(before) != 0 && std::isupper(letter) != 0)) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    before = letter;
  }
  return words;
}

TapColumns columns_named_by(std::string_view line) {
  const std::vector<std::string> words = header_words(line);
  if (words.size() > max_header_words) return TapColumns::unnamed;
  const auto first_of = [&](std::string_view names) { return std::ranges::find_first_of(words, split(names, " ")); };
  // The letter i is the real part beside q, and the imaginary one beside r.
  for (const auto& [real_names, imaginary_names] :
       {std::pair{"re real reals realteil", "im imag imaginary imagin imaginaire imaginaerteil"},
        {"i inphase", "q quadrature quad"},
        {"r", "i j"}}) {
    const auto real = first_of(real_names);
    const auto imaginary = first_of(imaginary_names);
    if (real != words.end() && imaginary != words.end())
      return real < imaginary ? TapColumns::real_imaginary : TapColumns::imaginary_real;
  }
  if (first_of("mag magnitude abs amp amplitude") != words.end() && first_of("phase angle arg") != words.end())
    return TapColumns::polar;
  const bool counts_rows = words.size() == 2 && first_of("index idx") != words.end();
  return counts_rows ? TapColumns::numbered : TapColumns::unnamed;
}

/// Whether a line has two cells of one word each, as "delay (s),gain" has. "Var1,Var2" only numbers its columns.
bool names_two_things(std::string_view line) {
  std::vector<std::vector<std::string>> names;
  for (const std::string_view cell : split(trimmed(line, "#% "), ",;|\t")) {
    const std::string_view name = trimmed(cell.substr(0, cell.find_first_of("([")), " \"'");
    names.push_back(header_words(name));
    if (names.back().empty() || name.find(' ') != std::string_view::npos) return false;
  }
  return names.size() == 2 && names[0] != names[1];
}

}  // namespace

TapColumns tap_columns(std::span<const std::string> titles) {
  TapColumns columns = TapColumns::unnamed;
  std::string_view last;
  for (const std::string& title : titles) {
    if (!trimmed(title, " \t,;|").empty()) last = title;
    if (const TapColumns named = columns_named_by(title); named != TapColumns::unnamed) columns = named;
  }
  return columns == TapColumns::unnamed && names_two_things(last) ? TapColumns::other : columns;
}

}  // namespace wakeline::fir

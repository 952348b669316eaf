#include "services/files/row_table.hpp"

#include <fmt/compile.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "common/text/words.hpp"
#include "services/files/npy.hpp"

namespace wakeline {

RowTable::RowTable(const std::filesystem::path& path, std::vector<Column> columns)
    : file_(path), columns_(std::move(columns)), binary_(path.extension() == ".npy"), pending_(header()) {}

std::string RowTable::header() const {
  std::vector<std::string> parts;
  parts.reserve(columns_.size());
  for (const auto& [name, whole] : columns_)
    parts.push_back(binary_ ? fmt::format("('{}', '<{}8')", name, whole ? 'i' : 'f') : name);
  if (!binary_) return fmt::format("{}\n", fmt::join(parts, ","));
  // The count has a fixed width, so that the last header fits over the first.
  return npy_header(fmt::format("[{}]", fmt::join(parts, ", ")), fmt::format("{:19}", rows_));
}

void RowTable::add(std::span<const double> row) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    std::array<char, 32> cell{};
    char* end = cell.data();
    if (binary_) {
      const auto bits = columns_[i].whole ? static_cast<std::int64_t>(row[i]) : std::bit_cast<std::int64_t>(row[i]);
      end = std::ranges::copy(std::bit_cast<std::array<char, sizeof bits>>(bits), end).out;
    } else {
      // Adding 0 turns -0 into 0.
      if (columns_[i].whole) end = std::to_chars(end, &cell.back(), static_cast<std::int64_t>(row[i])).ptr;
      if (!columns_[i].whole && !std::isnan(row[i])) end = fmt::format_to(end, FMT_COMPILE("{}"), row[i] + 0.0);
      *end++ = i + 1 < row.size() ? ',' : '\n';
    }
    pending_.append(cell.data(), end - cell.data());
  }
  ++rows_;
  if (pending_.size() > 1 << 20) flush();
}

void RowTable::flush() {
  file_.write(pending_);
  pending_.clear();
}

void RowTable::commit() {
  flush();
  if (binary_) {
    file_.rewind();
    file_.write(header());
  }
  file_.commit();
}

std::string text_cell(std::string_view text) {
  const std::string plain = printable(text);
  const bool like_formula = std::string_view("=+-@").find(trimmed(plain).substr(0, 1)) != std::string_view::npos;
  return fmt::format("\"{}{}\"", like_formula ? "'" : "", replaced(plain, "\"", "\"\""));
}

}  // namespace wakeline

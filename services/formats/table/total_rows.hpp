#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace wakeline {

/// Tells a spreadsheet's rows of totals from data.
///
/// Their first cell is a label such as "Total" or "Average". Where the first column holds names, that may also be a
/// ship or a petrol station, so such a row must also leave out a number that every other row has, or hold the sums of
/// the rows above.
class TotalRows {
 public:
  enum class Kind : std::uint8_t { data, total, namesake };

  TotalRows() = default;

  /// Only these columns are compared with their sums.
  explicit TotalRows(std::span<const int> columns);

  /// The row has a cell that is not empty.
  Kind classify(std::span<const std::string_view> cells);

  /// Whether `classify` must see every row, in the table's order.
  bool needs_order() const { return first_column_ != FirstColumn::numbers; }

 private:
  enum class FirstColumn : std::uint8_t { unknown, numbers, names };

  struct Sum {
    std::size_t column;
    bool always_given = true;
    double all = 0;
    double since_total = 0;
  };

  void add(std::span<const std::string_view> cells);
  bool has_sums(std::span<const std::string_view> cells, bool are_means) const;

  FirstColumn first_column_ = FirstColumn::unknown;
  std::vector<Sum> sums_;
  std::int64_t rows_ = 0;
};

}  // namespace wakeline

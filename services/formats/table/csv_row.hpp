#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "services/formats/table/total_rows.hpp"

namespace wakeline {

/// One row is wrong. Those after it can still be read.
class BadRow : public InputError {
 public:
  using InputError::InputError;
};

/// The cells of one row of a table, as numbers and words.
class CsvRow {
 public:
  /// Makes it the row of this record, which must outlive it. Returns false for a record with no data.
  bool take(std::string_view record, std::int64_t line);
  std::int64_t row_line() const { return line_; }

  /// These throw BadRow.
  std::string_view text(int column) const;
  double number(int column) const;
  double number(int column, double min_value, double max_value) const;
  std::int64_t integer(int column, std::int64_t min_value, std::int64_t max_value) const;
  /// Whole numbers keep all their digits, and others are rounded.
  std::int64_t rounded(int column, std::int64_t min_value, std::int64_t max_value) const;
  /// Reads 1, true or yes as true, and 0, false, no or a blank as false.
  bool flag(int column) const;
  bool is_blank(int column) const {
    uses_[column] = Use::read;
    return column >= std::ssize(cells_) || cells_[column].empty();
  }

  [[noreturn]] void refuse(int column, std::string_view cause) const;

 private:
  friend class CsvReader;

  /// What the rows so far have shown of the way in which the table writes numbers.
  struct NumberStyle {
    bool decimal_commas = false;
    std::int64_t point_line = 0;  ///< This line has a number such as 1.200, among semicolons.

    bool operator==(const NumberStyle&) const = default;
  };

  /// A column with no name and no values, as a trailing separator makes it, is `blank`.
  enum class Use : std::uint8_t { blank, unread, read };

  /// A row whose first cell is a label such as "Total".
  struct LabelledRow {
    std::int64_t line;
    std::string label;
    TotalRows::Kind kind;
  };

  /// Splits a record into the cells. Returns false if it is empty, a comment or the header again.
  bool split_row(std::string_view record);
  bool is_comment(bool is_padded) const;
  std::string decimal(int column) const;

  std::string origin_;
  bool piped_ = false;
  std::vector<std::string> names_;  ///< Known columns have their first names, and others the file's.
  std::string header_;
  char separator_ = ',';
  std::int64_t first_row_line_ = 0;
  std::int64_t line_ = 0;
  std::vector<std::string_view> cells_;
  std::string unescaped_;
  mutable NumberStyle style_;
  mutable std::vector<Use> uses_;
  bool has_blank_columns_ = false;
  TotalRows totals_;
  std::vector<LabelledRow> labelled_;  ///< These are still to be logged.
};

}  // namespace wakeline

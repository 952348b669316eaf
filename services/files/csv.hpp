#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/text/error.hpp"
#include "services/files/csv_records.hpp"

namespace wakeline {

/// One row is wrong. Those after it can still be read.
class BadRow : public InputError {
 public:
  using InputError::InputError;
};

/// Reads a table with a header, as spreadsheets and scripts save it.
///
/// Cells are separated by commas, semicolons, tabs, bars or blanks. Titles above the header, empty rows and lines that
/// start with # are skipped. In a column's name only letters and digits count, in either case.
class CsvReader {
 public:
  /// Each of `known` is a column's name, and then any others for it, separated by blanks: "tube_id tube".
  /// The header has two of them at least. A pipe's is not waited for here.
  CsvReader(ByteSource source, std::vector<std::string> known);

  /// For a table that several processes read. Throws InputError if it is a pipe.
  static CsvReader of_file(const std::string& path, std::vector<std::string> known);

  const ByteSource& source() const { return records_.source(); }
  bool ended() const { return records_.ended() && !first_row_waits_; }
  std::int64_t line() const { return records_.line(); }

  /// Returns false while a pipe has not given it yet.
  bool read_header();

  /// A column by the first of its names. `require` throws InputError.
  std::optional<int> find(std::string_view name) const;
  int require(std::string_view name) const;

  /// Returns false at the end, or while a pipe has no whole row.
  bool next_row();

  /// These throw BadRow.
  std::string_view text(int column) const;
  double number(int column) const;
  double number(int column, double least, double most) const;
  std::int64_t integer(int column, std::int64_t least, std::int64_t most) const;
  /// Whole numbers keep all their digits, and others are rounded.
  std::int64_t rounded(int column, std::int64_t least, std::int64_t most) const;
  /// 1, true or yes; 0, false, no or nothing.
  bool flag(int column) const;
  bool is_blank(int column) const { return column >= std::ssize(cells_) || cells_[column].empty(); }

  [[noreturn]] void refuse(int column, std::string_view cause) const;

 private:
  bool is_header(std::string_view record);
  void prefer_later_header();
  void warn_of_near_names() const;
  std::string decimal(int column) const;

  CsvRecords records_;
  std::vector<std::string> known_;
  std::vector<std::string> names_;  ///< Known columns have their first names, and others the file's.
  std::string header_;
  std::ptrdiff_t known_count_ = 0;
  std::string first_row_;  ///< It is read while the header is sought.
  std::int64_t first_row_line_ = 0;
  bool first_row_waits_ = false;
  char separator_ = ',';
  std::vector<std::string_view> cells_;
  mutable bool decimal_commas_ = false;
  mutable std::int64_t pointed_line_ = 0;  ///< One with a number such as 1.200, among semicolons.
};

}  // namespace wakeline

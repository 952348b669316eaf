#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/device/archive.hpp"
#include "services/files/output_file.hpp"

namespace wakeline {

/// A table of numbers, as CSV or, if its path ends in .npy, as a NumPy array of records with the same columns.
class RowTable {
 public:
  struct Column {
    std::string name;
    bool whole = false;

    void keep(Archive& archive) { archive(name, whole); }
  };

  RowTable() = default;
  RowTable(const std::filesystem::path& path, std::vector<Column> columns);

  /// In CSV a number has the digits that bring it back exactly, and NaN is an empty cell.
  void add(std::span<const double> row);

  /// Makes the rows so far visible to whoever follows the file.
  void flush();
  void commit();

  std::int64_t rows() const { return rows_; }
  const std::filesystem::path& path() const { return file_.path(); }

  void keep(Archive& archive) { archive(file_, columns_, binary_, pending_, rows_); }

 private:
  std::string header() const;
  char* format(std::span<const double> rows, char* into) const;

  OutputFile file_;
  std::vector<Column> columns_;
  bool binary_ = false;
  std::vector<double> pending_;
  std::vector<std::vector<char>> texts_;
  std::int64_t rows_ = 0;
};

/// Text as a cell that a spreadsheet shows as it is, and does not take for a formula.
std::string text_cell(std::string_view text);

}  // namespace wakeline

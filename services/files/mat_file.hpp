#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct matvar_t;  // NOLINT(readability-identifier-naming): it is matio's name.

namespace wakeline {

/// A numeric variable of a MAT file, of any class.
class MatArray {
 public:
  MatArray(std::shared_ptr<matvar_t> variable, std::string place);

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::size_t size() const { return rows_ * columns_; }
  bool is_complex() const;

  /// In MATLAB's order: column by column.
  std::complex<double> operator[](std::size_t index) const {
    return {value_(real_, index), imaginary_ != nullptr ? value_(imaginary_, index) : 0};
  }

  /// Throws InputError, with the file, the name and the shape before the cause.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  std::shared_ptr<matvar_t> variable_;
  std::string place_;
  std::size_t rows_;
  std::size_t columns_;
  const void* real_;
  const void* imaginary_ = nullptr;
  double (*value_)(const void*, std::size_t);
};

/// A MAT file of any version. Names match in either case, and may be fields of a struct. Its calls throw InputError.
class MatFile {
 public:
  explicit MatFile(const std::string& path);

  /// An empty variable counts as none.
  std::optional<MatArray> find(const std::string& name) const;
  MatArray require(const std::string& name) const;

 private:
  std::string path_;
  std::string passed_over_;
  std::vector<std::shared_ptr<matvar_t>> variables_;
};

}  // namespace wakeline

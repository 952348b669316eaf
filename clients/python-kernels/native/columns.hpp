#pragma once

#include <functional>
#include <vector>

#include "clients/python-kernels/native/call.hpp"

namespace wakeline::python {

/// Turns rows into a dict of NumPy arrays, with one for each column.
template <class Row>
class Columns {
 public:
  explicit Columns(const std::vector<Row>& rows) : rows_(rows) {}

  /// `cell` is a member of a row, or a function of one. The column has the type of its result.
  template <class Cell>
  Columns& add(const char* name, const Cell& cell) {
    using Value = std::remove_cvref_t<std::invoke_result_t<Cell, const Row&>>;
    const nb::bytearray bytes(nullptr, rows_.size() * sizeof(Value));
    auto* const values = static_cast<Value*>(const_cast<void*>(bytes.data()));
    for (std::size_t i = 0; i < rows_.size(); ++i) values[i] = std::invoke(cell, rows_[i]);
    columns_[name] = nb::ndarray<nb::numpy, Value>(values, {rows_.size()}, bytes).cast();
    return *this;
  }

  const nb::dict& dict() const { return columns_; }

 private:
  const std::vector<Row>& rows_;
  nb::dict columns_;
};

}  // namespace wakeline::python

#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "common/compute/complex.hpp"
#include "common/compute/element.hpp"
#include "common/compute/stream.hpp"

namespace wakeline::python {

namespace nb = nanobind;

/// A small table that the Python side has converted, in the host's memory.
template <class T>
using HostArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

inline constexpr int host_card = -1;

/// Rows of samples in the caller's memory, on the call's device.
struct Rows {
  const void* data;
  Element element;
  std::vector<std::size_t> shape;
  std::int64_t count;
  std::int64_t length;

  /// Returns the view of one row.
  Rows operator[](std::int64_t row) const {
    return {static_cast<const std::byte*>(data) + row * length * element.bytes(), element, {}, 1, length};
  }
};

/// The arrays of one call, with their device and stream. It wraps a Call of _libraries.py, and needs the GIL.
class Call {
 public:
  explicit Call(nb::handle call);

  int card() const { return card_; }
  Stream stream() const { return card_ == host_card ? Stream(Backend::cpu) : Stream(stream_); }

  /// By default, JAX has no float64.
  bool has_doubles() const { return nb::cast<bool>(call_.attr("has_doubles")); }

  /// Takes an array of any shape and layout without copying it. The result is not valid if DLPack lacks its type.
  nb::ndarray<nb::ro> borrow(nb::handle array, const char* name);

  /// Takes an array without copying it. If it is not as described, it throws an error that says so.
  Rows input(nb::handle array, const char* name, std::initializer_list<Element> elements, std::size_t min_dimensions,
             std::size_t max_dimensions);

  /// Adds an array of the caller's library to the call's results, and returns its uninitialised values.
  void* output(const std::vector<std::size_t>& shape, Element element);

 private:
  nb::handle call_;
  int card_;
  CUstream_st* stream_;
  std::vector<nb::ndarray<nb::ro>> borrowed_;
};

nb::dlpack::dtype dlpack_type(Element element);

/// Returns a shape as Python prints it.
std::string shape_text(const std::vector<std::size_t>& shape);

}  // namespace wakeline::python

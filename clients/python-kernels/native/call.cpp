#include "clients/python-kernels/native/call.hpp"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <stdexcept>

namespace wakeline::python {
namespace {

/// Returns NumPy's name of a type.
std::string name_of(Element element) {
  const char kind = kind_of(element.scalar);
  const char* const word = element.complex ? "complex" : kind == 'f' ? "float" : kind == 'i' ? "int" : "uint";
  return word + std::to_string(8 * element.bytes());
}

[[noreturn]] void refuse_type(nb::handle array, const std::string& name, std::initializer_list<Element> elements) {
  std::string expected;
  for (const Element element : elements) expected += (expected.empty() ? "" : " or ") + name_of(element);
  const nb::str found = nb::str("{}").format(array.attr("dtype"));
  throw nb::type_error((name + " must have the type " + expected + ", and has " + found.c_str()).c_str());
}

bool is_contiguous(const nb::ndarray<nb::ro>& array) {
  std::int64_t expected = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0;) {
    if (array.shape(axis) > 1 && array.stride(axis) != expected) return array.size() == 0;
    expected *= static_cast<std::int64_t>(array.shape(axis));
  }
  return true;
}

}  // namespace

nb::dlpack::dtype dlpack_type(Element element) {
  using enum nb::dlpack::dtype_code;
  const char kind = kind_of(element.scalar);
  const nb::dlpack::dtype_code code = element.complex ? Complex : kind == 'f' ? Float : kind == 'i' ? Int : UInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * element.bytes()), 1};
}

std::string shape_text(const std::vector<std::size_t>& shape) { return nb::str(nb::tuple(nb::cast(shape))).c_str(); }

Call::Call(nb::handle call)
    : call_(call),
      card_(nb::cast<int>(call.attr("card"))),
      // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has a stream as a number.
      stream_(reinterpret_cast<CUstream_st*>(nb::cast<std::uintptr_t>(call.attr("stream")))) {}

nb::ndarray<nb::ro> Call::borrow(nb::handle array, const char* name) {
  nb::ndarray<nb::ro> view;
  if (!nb::try_cast(call_.attr("lend")(array, name), view, false)) return {};
  if (view.size() > 0 && reinterpret_cast<std::uintptr_t>(view.data()) % view.itemsize() != 0)
    throw std::invalid_argument(name + std::string(" must be aligned to the size of its elements; copy it"));
  return borrowed_.emplace_back(view);
}

Rows Call::input(nb::handle array, const char* name, std::initializer_list<Element> elements,
                 std::size_t min_dimensions, std::size_t max_dimensions) {
  const nb::ndarray<nb::ro> view = borrow(array, name);
  if (!view.is_valid()) refuse_type(array, name, elements);
  const Element* const element = std::ranges::find(elements, view.dtype(), dlpack_type);
  if (element == elements.end()) refuse_type(array, name, elements);

  const std::vector<std::size_t> shape(view.shape_ptr(), view.shape_ptr() + view.ndim());
  if (shape.size() < min_dimensions || shape.size() > max_dimensions) {
    const std::string fewer = min_dimensions < max_dimensions ? std::to_string(min_dimensions) + " or " : "";
    throw std::invalid_argument(name + (" must have " + fewer) + std::to_string(max_dimensions) +
                                (max_dimensions == 1 ? " dimension" : " dimensions") + ", and has the shape " +
                                shape_text(shape));
  }
  if (!is_contiguous(view))
    throw std::invalid_argument(name +
                                std::string(" must be contiguous, in C order; copy it with ascontiguousarray()"));
  return {view.data(), *element, shape, shape.size() > 1 ? static_cast<std::int64_t>(shape[0]) : 1,
          static_cast<std::int64_t>(shape.back())};
}

void* Call::output(const std::vector<std::size_t>& shape, Element element) {
  const nb::object lent = call_.attr("allocate")(shape, name_of(element).c_str());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has an address as a number.
  if (nb::isinstance<nb::int_>(lent)) return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(lent));
  return const_cast<void*>(borrowed_.emplace_back(nb::cast<nb::ndarray<nb::ro>>(lent, false)).data());
}

}  // namespace wakeline::python

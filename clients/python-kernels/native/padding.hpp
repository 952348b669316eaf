#pragma once

#include <span>

#include "clients/python-kernels/native/call.hpp"
#include "clients/python-kernels/native/steps.hpp"
#include "common/compute/buffer.hpp"

namespace wakeline::python {

template <class Sample>
constexpr Element element_of{Scalar::f32, std::is_same_v<Sample, Complex>};

/// Returns the step that fills `padded` with the row's values from `first` on, and with zeros where the row has none.
template <class Sample>
PadStep padding_of(const Rows& row, std::int64_t first, Sample* padded, float scale = 1) {
  return {row.data, row.length, row.element.scalar == Scalar::f64, row.element.complex,
          first,    scale,      reinterpret_cast<float*>(padded),  element_of<Sample>.complex};
}

template <class Sample>
void pad(const Rows& row, std::int64_t first, std::span<Sample> padded, Stream& stream) {
  stream.run(Each<PadStep>{padding_of(row, first, padded.data()), static_cast<int>(padded.size())});
}

/// Returns a row's samples from `first` up to `end`. They are read in place, unless they start before the row or must
/// become complex.
template <class Sample>
std::span<const Sample> window_of(const Rows& row, std::int64_t first, std::int64_t end, Buffer<Complex>& scratch,
                                  Stream& stream) {
  const auto count = static_cast<std::size_t>(end - first);
  if (first >= 0 && row.element == element_of<Sample>) return {static_cast<const Sample*>(row.data) + first, count};
  const std::span padded(reinterpret_cast<Sample*>(scratch.at_least(working_memory(stream.backend()), count)), count);
  pad(row, first, padded, stream);
  return padded;
}

}  // namespace wakeline::python

#pragma once

#include <algorithm>

#include "clients/python-kernels/native/call.hpp"
#include "clients/python-kernels/native/card_scope.hpp"
#include "clients/python-kernels/native/steps.hpp"
#include "kernels/radar/ambiguity/ambiguity.hpp"

namespace wakeline::python {

/// Adds a map's Doppler shifts and its delays to a call's results.
inline void add_map_axes(Call& call, const radar::MapShape& shape, double rate_hz, int samples) {
  const bool is_double = call.has_doubles();
  void* const doppler_hz =
      call.output({static_cast<std::size_t>(shape.lines())}, {is_double ? Scalar::f64 : Scalar::f32});
  auto* const delays = static_cast<std::int32_t*>(call.output({static_cast<std::size_t>(shape.delays)}, {Scalar::i32}));
  const CardScope card(call.card());
  call.stream().run(Each<AxesStep>{{shape.highest_line, shape.delays, rate_hz, samples, doppler_hz, is_double, delays},
                                   std::max(shape.lines(), shape.delays)});
}

}  // namespace wakeline::python

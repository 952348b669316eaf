#pragma once

#include "kernels/imaging/formation/imager.hpp"

namespace wakeline::imaging {

/// Passes all the pulses in order, as often as it is called.
using ForEachView = std::function<void(const std::function<void(const PulsesView&)>&)>;

/// The pulses and the pixels from which to find the error of a path.
struct AutofocusInput {
  ForEachView for_each_view;
  /// These patches cover the image, and each fits in the back end's memory.
  std::vector<Patch> patches;
  Imager::SurfaceOf surface_of;
  std::function<void()> still_working;
};

/// What autofocus has found.
struct PathErrors {
  /// For each pulse, what to add to its `path_error_m`. They are all 0 if no correction sharpens the image.
  std::vector<double> errors_m;
  std::size_t points = 0;     ///< The number of bright points that they come from.
  double sharpness_gain = 1;  ///< The factor by which the squared powers grew around those points.
};

/// Finds an error of the path for each pulse, the same for all pixels. It forms the whole image once, and then the
/// surroundings of its brightest points a few times more.
PathErrors find_path_errors(Backend backend, const AutofocusInput& input);

}  // namespace wakeline::imaging

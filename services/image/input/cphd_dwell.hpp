#pragma once

#include <optional>

#include "kernels/geometry/box.hpp"
#include "kernels/geometry/earth.hpp"
#include "kernels/imaging/beam.hpp"
#include "services/image/input/cphd_file.hpp"

namespace wakeline::image {

/// Returns the box about a channel's `ImageArea`, or else about the file's. It is empty if neither has one. Throws
/// InputError.
geometry::Box read_image_area(const CphdFile& file, std::string_view channel, const geometry::Coordinates& local);

/// Reads a channel's centre-of-dwell and dwell-time polynomials, and restates them in local coordinates over the scene.
/// There is no dwell if the file gives none. Throws InputError.
std::optional<imaging::Dwell> read_dwell(const CphdFile& file, std::string_view channel,
                                         const geometry::Coordinates& local, geometry::Box scene);

/// The times at which the dwells of a scene's points begin, and those at which they end.
struct DwellSpans {
  std::array<double, 2> begins_s{geometry::unlimited, -geometry::unlimited};
  std::array<double, 2> ends_s{geometry::unlimited, -geometry::unlimited};

  explicit DwellSpans(const imaging::Dwell& dwell);
};

}  // namespace wakeline::image

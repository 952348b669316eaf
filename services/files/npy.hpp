#pragma once

#include <filesystem>

#include "common/link/bunch.hpp"

namespace wakeline {

/// Writes one of a bunch's arrays in NumPy's format 1.0. NumPy has no complex integers.
void write_npy(const std::filesystem::path& path, const Bunch& bunch, int array);

}  // namespace wakeline

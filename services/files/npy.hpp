#pragma once

#include <filesystem>

#include "common/link/bunch.hpp"

namespace wakeline {

/// What precedes the values, for a type and a shape as Python writes them: `'<f8'` and `2, 3`.
std::string npy_header(std::string_view type, std::string_view shape);

/// Writes one of a bunch's arrays in NumPy's format 1.0. NumPy has no complex integers.
void write_npy(const std::filesystem::path& path, const Bunch& bunch, int array);

}  // namespace wakeline

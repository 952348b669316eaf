#pragma once

#include <string>

#include "kernels/navigation/route/planner.hpp"

// These readers throw InputError.
namespace wakeline::navigation {

/// Reads a MovingAI grid.
CellMap read_cell_map(const std::string& path);

/// Reads a MovingAI scenario. Its y counts the grid's rows. If a grid is given, the scenario must be of that size.
std::vector<Query> read_cell_queries(const std::string& path, const std::string& grid_path = "");

/// Reads a POLYGON, a MULTIPOLYGON or the union of several. The free side of each wall is on its left.
std::vector<LineSegment> read_wkt(const std::string& path);
std::vector<LineSegment> parse_wkt(const std::string& text, const std::string& name);

/// Reads a Wavefront OBJ mesh, and exchanges y and z, so that z is up.
std::vector<Triangle> read_obj(const std::string& path);

}  // namespace wakeline::navigation

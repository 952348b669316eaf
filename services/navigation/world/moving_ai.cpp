#include <cmath>

#include "common/base/error.hpp"
#include "common/base/read_text.hpp"
#include "common/base/strings.hpp"
#include "services/navigation/world/world_files.hpp"

namespace wakeline::navigation {

CellMap read_cell_map(const std::string& path) {
  constexpr double max_cells = 1 << 24;
  const std::string text = lower_case(read_text(path, 64));
  std::vector<std::string_view> lines = split(text, "\r\n");
  std::erase_if(lines, [](std::string_view line) { return trimmed(line).empty(); });
  const auto start = std::ranges::find(lines, "map", [](std::string_view line) { return trimmed(line); });
  const auto size = [&](std::string_view key) {
    for (const std::string_view line : std::ranges::subrange(lines.begin(), start)) {
      const auto fields = split(line, " \t");
      const double value = fields.size() == 2 && fields[0] == key ? parse_number(fields[1]).value_or(0) : 0;
      if (value >= 1 && value <= max_cells && start != lines.end()) return static_cast<int>(value);
    }
    throw InputError("{}: is not a MovingAI grid, which has the lines 'height N', 'width N' and 'map' before its rows",
                     path);
  };
  CellMap map{size("width"), size("height")};
  if (1.0 * map.columns * map.rows > max_cells) throw InputError("{}: has over {:.0f} cells", path, max_cells);
  if (lines.end() - start - 1 != map.rows)
    throw InputError("{}: has {} rows, and its height is {}", path, lines.end() - start - 1, map.rows);
  for (int row = 0; row < map.rows; ++row) {
    const std::string_view cells = trimmed(start[row + 1]);
    if (std::ssize(cells) != map.columns)
      throw InputError("{}: row {} has {} cells, and its width is {}", path, row, cells.size(), map.columns);
    if (const std::size_t odd = cells.find_first_not_of(".gs@otw#"); odd != std::string_view::npos)
      throw InputError("{}: row {} has the unknown terrain '{}'; . G and S are free, and @ O T W and # are not", path,
                       row, printable(cells.substr(odd, 1)));
    for (const char cell : cells) map.passable.push_back(cell == '.' || cell == 'g' || cell == 's');
  }
  return map;
}

std::vector<Query> read_cell_queries(const std::string& path, const std::string& grid_path) {
  const CellMap grid = grid_path.empty() ? CellMap{} : read_cell_map(grid_path);
  const std::string text = lower_case(read_text(path, 1024));
  std::vector<Query> queries;
  for (const std::string_view line : split(text, "\r\n")) {
    const std::vector<std::string_view> fields = split(line, " \t");
    if (fields.empty() || fields[0] == "version" || fields[0].starts_with('#')) continue;
    // The fields count from the line's end, because the map's name may have blanks.
    const auto part = [&](std::size_t from_end) {
      const double value = fields.size() >= 9 ? parse_number(fields[fields.size() - from_end]).value_or(NAN) : NAN;
      if (value != std::floor(value))
        throw InputError(
            "{}: query {} must be: bucket, map, width, height, x and y of the start and of the goal, and length", path,
            queries.size());
      return value;
    };
    // A writer that does not know the size puts 0 there.
    if (!grid_path.empty() && part(7) > 0 && (part(7) != grid.columns || part(6) != grid.rows))
      throw InputError("{}: query {} is for a map {} cells wide and {} high, and {} is {} wide and {} high", path,
                       queries.size(), part(7), part(6), grid_path, grid.columns, grid.rows);
    queries.push_back({{part(5), part(4)}, {part(3), part(2)}});
  }
  if (queries.empty()) throw InputError("{}: is empty; it needs a line for each query", path);
  return queries;
}

}  // namespace wakeline::navigation

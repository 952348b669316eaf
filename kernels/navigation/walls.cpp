#include "kernels/navigation/walls.hpp"

#include <numeric>

namespace wakeline::navigation {

WallIndex::WallIndex(Backend backend, const std::vector<Stroke>& strokes, const Vec3& origin, double reach_m) {
  if (strokes.empty()) return;
  const Box box = Box::around(strokes);
  const Vec3 margin{2 * reach_m, 2 * reach_m, 0};
  const Vec3 size = box.high - box.low + margin * 2;
  const double cell_m = std::max({reach_m / 2, std::sqrt(size.x * size.y / (4.0 * static_cast<double>(strokes.size()))),
                                  (size.x + size.y) / 8192});
  grid_ = {.count = static_cast<int>(strokes.size()),
           .corner = Point::of(box.low - margin - origin).level(),
           .cells_per_m = static_cast<float>(1 / cell_m),
           .columns = static_cast<int>(size.x / cell_m) + 1,
           .rows = static_cast<int>(size.y / cell_m) + 1};

  std::vector<Wall> walls;
  std::vector<std::pair<int, int>> entries;
  const auto reach = static_cast<float>(reach_m / cell_m + 0.72);
  for (const auto& [from, to] : strokes) {
    const Wall& wall = walls.emplace_back(
        Wall{Point::of(from - origin).level(), Point::of(to - origin).level(), Point::of(from - origin).z});
    const Wall scaled{grid_.in_cells(wall.from).level(), grid_.in_cells(wall.to).level()};
    const auto [west, east] = std::minmax(scaled.from.x, scaled.to.x);
    const auto [south, north] = std::minmax(scaled.from.y, scaled.to.y);
    for (int row = std::max(0, floor_of(south - reach)); row <= std::min(grid_.rows - 1, floor_of(north + reach));
         ++row) {
      for (int column = std::max(0, floor_of(west - reach));
           column <= std::min(grid_.columns - 1, floor_of(east + reach)); ++column) {
        if (scaled.square_distance({static_cast<float>(column) + 0.5F, static_cast<float>(row) + 0.5F}) <=
            reach * reach)
          entries.emplace_back(row * grid_.columns + column, walls.size() - 1);
      }
    }
  }
  std::vector<int> first(grid_.columns * grid_.rows + 2);
  for (const auto& [cell, wall] : entries) ++first[cell + 2];
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<int> listed(entries.size());
  for (const auto& [cell, wall] : entries) listed[first[cell + 1]++] = wall;
  grid_.walls = (walls_ = upload(backend, walls)).data();
  grid_.first = (first_ = upload(backend, first)).data();
  grid_.listed = (listed_ = upload(backend, listed)).data();
}

}  // namespace wakeline::navigation

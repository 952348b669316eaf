#include "kernels/imaging/surface.hpp"

#include <algorithm>

#include "common/compute/threads.hpp"
#include "kernels/imaging/backprojection.hpp"

namespace wakeline::imaging {

namespace {

BoundingSphere sphere_around(const std::vector<BoundingSphere>& spheres) {
  BoundingSphere around{};
  for (const BoundingSphere& sphere : spheres)
    around.centre = around.centre + sphere.centre * (1 / static_cast<double>(spheres.size()));
  for (const BoundingSphere& sphere : spheres)
    around.radius_m = std::max(around.radius_m, length(sphere.centre - around.centre) + sphere.radius_m);
  return around;
}

}  // namespace

Footprint Footprint::of(const std::vector<Tile>& tiles, int across) {
  constexpr std::size_t side = 8;
  std::vector<std::vector<BoundingSphere>> groups(side * side);
  for (std::size_t i = 0; i < tiles.size(); ++i)
    groups[i / across * side / (tiles.size() / across) * side + i % across * side / across].push_back(
        {tiles[i].centre, tiles[i].radius_m()});
  Footprint footprint{};
  for (const std::vector<BoundingSphere>& group : groups) {
    if (!group.empty()) footprint.parts.push_back(sphere_around(group));
  }
  footprint.whole = sphere_around(footprint.parts);
  return footprint;
}

bool Footprint::is_seen_by(const CompressedPulse& pulse, int segments, const Illumination& illumination) const {
  const auto is_seen = [&](const BoundingSphere& sphere) {
    return may_see(pulse, segments, illumination.near(sphere.centre), sphere);
  };
  return is_seen(whole) && std::ranges::any_of(parts, is_seen);
}

Tile fit_tile(const GridPoint& point, const Patch& own, std::array<double, 2> span_m, bool is_curved) {
  // A pixel's rise is exact in a float only if the tile's height is a float too.
  const double height_m = span_m[0] < span_m[1] ? static_cast<float>((span_m[0] + span_m[1]) / 2) : span_m[0];
  const auto at = [&](double column, double row, double rise_m) {
    return point(own.column + double{Tile::reach} + column, own.row + double{Tile::reach} + row, height_m + rise_m);
  };
  constexpr double half = tile_side / 2.0;
  const Vec3 centre = at(0, 0, 0);
  const std::array sides{at(half, 0, 0), at(-half, 0, 0), at(0, half, 0), at(0, -half, 0)};
  Tile tile{centre,
            (sides[0] - sides[1]) * (0.5 / half),
            (sides[2] - sides[3]) * (0.5 / half),
            unit(at(0, 0, 100) - centre),
            height_m,
            std::max(span_m[1] - height_m, height_m - span_m[0])};
  if (!is_curved) return tile;
  const auto sag = [&](const Vec3& one, const Vec3& opposite) {
    return (one + opposite - centre * 2) * (0.5 / half / half);
  };
  const Vec3 in_x = sag(sides[0], sides[1]);
  const Vec3 in_y = sag(sides[2], sides[3]);
  tile.curve = {in_x, sag(at(half, half, 0), at(-half, -half, 0)) - in_x - in_y, in_y};
  return tile;
}

Surface Surface::of(const Patch& patch, bool has_heights,
                    const std::function<Tile(const Patch& own, float* heights_m)>& tile_of) {
  const std::size_t across = tiles_in(patch.columns);
  Surface surface{.tiles = std::vector<Tile>(across * tiles_in(patch.rows)),
                  .heights_m = std::vector<float>(has_heights ? patch.pixels() : 0)};
  in_parallel(tiles_in(patch.rows), [&](std::size_t tile_row) {
    const int y = static_cast<int>(tile_row) * tile_side;
    for (int x = 0; x < patch.columns; x += tile_side) {
      const Patch own{patch.column + x, patch.row + y, std::min(tile_side, patch.columns - x),
                      std::min(tile_side, patch.rows - y)};
      surface.tiles[tile_row * across + x / tile_side] =
          tile_of(own, has_heights ? &surface.heights_m[std::size_t{1} * y * patch.columns + x] : nullptr);
    }
  });
  surface.footprint = Footprint::of(surface.tiles, tiles_in(patch.columns));
  return surface;
}

}  // namespace wakeline::imaging

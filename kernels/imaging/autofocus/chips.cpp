#include "kernels/imaging/autofocus/chips.hpp"

#include <bit>

#include "kernels/imaging/backprojection.hpp"

namespace wakeline::imaging {
namespace {

/// Fewer pixels for each cell of resolution would not sample the echoes' power.
constexpr double min_oversampling = 1.5;
/// With this stride a chip fills a whole patch.
constexpr int max_stride = cell_side / ImageChip::side;

/// Appends a subaperture's part to a chip that lies in the patch, unless the part is dark.
void add_part(ImageChip& chip, std::size_t subaperture, const Vec3& antenna, const Patch& patch,
              std::span<const Complex> pixels) {
  const int left = chip.pixels.column - patch.column;
  const int bottom = chip.pixels.row - patch.row;
  if (left < 0 || left >= patch.columns || bottom < 0 || bottom >= patch.rows) return;
  const int stride = chip.pixels.columns / ImageChip::side;
  ImageChip::Pixels part{};
  for (int i = 0; i < std::ssize(part); ++i)
    part[i] = pixels[(bottom + i / ImageChip::side * stride) * patch.columns + left + i % ImageChip::side * stride];
  if (std::ranges::all_of(part, [](const Complex& pixel) { return pixel.re == 0 && pixel.im == 0; })) return;
  const double range_m = length(chip.centre - antenna);
  if (chip.parts.empty()) chip.first = subaperture, chip.range_m = range_m;
  chip.range_m = std::min(chip.range_m, range_m);
  chip.parts.resize(subaperture - chip.first);
  chip.parts.push_back(part);
}

}  // namespace

ChipSet ChipSet::for_points(const Rows& rows) {
  ChipSet set{.first_pulse = rows[0].size()};
  std::size_t end = 0;
  for (const std::vector<Complex>& row : rows) {
    const std::span<const Complex> lit = lit_part(row);
    if (lit.empty()) continue;
    const auto first = static_cast<std::size_t>(lit.data() - row.data());
    set.first_pulse = std::min(set.first_pulse, first);
    end = std::max(end, first + lit.size());
    set.aperture_pulses = std::max(set.aperture_pulses, lit.size());
  }
  set.pulses = end - std::min(end, set.first_pulse);
  return set;
}

void ChipSet::cut(const Patch& patch, const Surface& surface, double resolution_m) {
  const double pixel_m = std::max(length(surface.tiles[0].column_step), length(surface.tiles[0].row_step));
  const double stride = std::clamp<double>(resolution_m / (min_oversampling * pixel_m), 1, max_stride);
  const int side = ImageChip::side * static_cast<int>(std::bit_floor(static_cast<unsigned>(stride)));
  patches.push_back(patch);
  for (int row = 0; row + side <= patch.rows; row += side) {
    for (int column = 0; column + side <= patch.columns; column += side) {
      const Tile& tile = surface.tiles[row / tile_side * tiles_in(patch.columns) + column / tile_side];
      chips.push_back({{patch.column + column, patch.row + row, side, side}, tile.point(side / 2, side / 2, 0)});
    }
  }
}

void ChipSet::form(Imager& imager, const ForEachView& for_each_view) {
  const std::size_t length = subaperture_pulses();
  const std::size_t end = first_pulse + pulses;
  std::vector<Complex> pixels;
  for (ImageChip& chip : chips) chip.parts.clear();
  std::size_t view_start = 0;
  for_each_view([&](const PulsesView& view) {
    const std::size_t view_end = view_start + view.pulses.size();
    for (std::size_t next = std::max(view_start, first_pulse); next < std::min(view_end, end);) {
      const std::size_t subaperture = (next - first_pulse) / length;
      const std::size_t subaperture_end = std::min(end, first_pulse + (subaperture + 1) * length);
      if ((next - first_pulse) % length == 0) imager.begin(patches);
      const std::size_t count = std::min(view_end, subaperture_end) - next;
      const std::size_t size = row_bytes(view.signal);
      PulsesView slice = view;
      slice.pulses = view.pulses.subspan(next - view_start, count);
      slice.numbers = view.numbers.subspan(next - view_start, count);
      slice.samples = view.samples.subspan((next - view_start) * size, count * size);
      imager.add(slice, {});
      next += count;
      for (std::size_t i = 0; i < patches.size() && next == subaperture_end; ++i) {
        pixels.resize(patches[i].pixels());
        imager.copy_pixels(i, 0, patches[i].rows, pixels.data());
        for (ImageChip& chip : chips) add_part(chip, subaperture, slice.pulses.back().antennas.tx, patches[i], pixels);
      }
    }
    view_start = view_end;
  });
  std::erase_if(chips, [](const ImageChip& chip) { return chip.parts.empty(); });
}

}  // namespace wakeline::imaging

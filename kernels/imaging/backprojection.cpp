#include "kernels/imaging/backprojection.hpp"

#include <algorithm>

#include "kernels/imaging/pixel.hpp"

namespace wakeline::imaging {
namespace {

constexpr int tile_pixels = tile_side * tile_side;

/// Pixels lie column by column. The segments are fetched in a loop of their own, because whole ones are cheaper than a
/// vector gather of their parts.
struct alignas(64) TileWork {
  static constexpr int strip = 4 * tile_side;

  std::array<Segment, strip> fetched;
  /// These offsets count from the echo's start, so that fetching needs no arithmetic.
  std::array<std::uint32_t, strip> bytes;
  std::array<float, strip> along, factor_re, factor_im;
  std::array<float, tile_pixels> re, im, rise_m;
  std::array<double, tile_pixels> x, y, z;

  WAKELINE_HOST_DEVICE void note(int i, const EchoLookup& lookup, int offset = 0) {
    bytes[i] = static_cast<std::uint32_t>(lookup.segment + offset) * std::uint32_t{sizeof(Segment)};
    along[i] = lookup.along;
    factor_re[i] = lookup.phase_factor.re;
    factor_im[i] = lookup.phase_factor.im;
  }

  WAKELINE_HOST_DEVICE void add(int first, const Segment* echo) {
    WAKELINE_UNROLLED
    for (int i = 0; i < strip; ++i)
      fetched[i] = *reinterpret_cast<const Segment*>(reinterpret_cast<const std::byte*>(echo) + bytes[i]);
    for (int i = 0; i < strip; ++i) {
      const Complex value = fetched[i].at(along[i]);
      re[first + i] += value.re * factor_re[i] - value.im * factor_im[i];
      im[first + i] += value.re * factor_im[i] + value.im * factor_re[i];
    }
  }
};

/// What one pulse needs for one tile.
struct PulseTerms {
  Expansion expansion;
  RiseExpansion rise;
  Gate gate;
};

template <Expansion::Method method, bool has_rise>
WAKELINE_VECTORISED void add_expanded(TileWork& work, const PulseTerms terms, const Beam beam, const Segment* echo) {
  for (int first = 0; first < tile_pixels; first += TileWork::strip) {
    for (int start = 0; start < TileWork::strip; start += tile_side) {
      const int x = (first + start) / tile_side;
      const ColumnLookup<method, has_rise> column(terms.expansion, &terms.rise, &terms.gate, beam,
                                                  static_cast<float>(x) - Tile::reach, 0);
      for (int y = 0; y < tile_side; ++y) {
        work.note(start + y, column(static_cast<float>(y) - Tile::reach, work.rise_m[first + start + y]),
                  terms.expansion.segment - rounder_bits);
      }
    }
    work.add(first, echo);
  }
}

template <Expansion::Method method>
WAKELINE_VECTORISED void add_exactly(TileWork& work, const CompressedPulse compressed, int segments, const Beam beam,
                                     const Segment* echo) {
  for (int first = 0; first < tile_pixels; first += TileWork::strip) {
    for (int i = 0; i < TileWork::strip; ++i)
      work.note(i, read_exactly<method>(compressed, segments, beam,
                                        {work.x[first + i], work.y[first + i], work.z[first + i]}));
    work.add(first, echo);
  }
}

void load_tile(TileWork& work, const Backprojection& step, const Tile& tile, int left, int bottom) {
  for (int i = 0; i < tile_pixels; ++i) {
    const int column = left + i / tile_side;
    const int row = bottom + i % tile_side;
    const Complex sum = column < step.columns && row < step.rows ? step.pixels[step.index(column, row)] : Complex{};
    const double rise_m = step.rise_m(tile, column, row);
    const Vec3 point = tile.point(column - left, row - bottom, rise_m);
    work.rise_m[i] = static_cast<float>(rise_m);
    work.re[i] = sum.re;
    work.im[i] = sum.im;
    work.x[i] = point.x;
    work.y[i] = point.y;
    work.z[i] = point.z;
  }
}

template <bool has_rise>
void form_tile(const Backprojection& step, const Tile& tile, const Cell& own) {
  const auto& [left, bottom, list] = own;
  const Beam beam = step.illumination.near(tile.centre);
  TileWork work;
  PulseTerms terms{};
  bool loaded = false;
  for (int pulse = 0; pulse < list.count; ++pulse) {
    const CompressedPulse& compressed = list.pulses[pulse];
    terms.expansion = expand<has_rise>(compressed, list.segments, beam, tile, &terms.rise);
    if (terms.expansion.method == Expansion::unseen) continue;
    if (Expansion::needs_gate(terms.expansion.method)) terms.gate = Gate::of(compressed.antennas, beam, tile);
    if (!loaded) load_tile(work, step, tile, left, bottom);
    loaded = true;
    const Segment* const echo = list.echoes + std::size_t{1} * pulse * list.segments;
    switch (terms.expansion.method) {
      case Expansion::quadratic:
        add_expanded<Expansion::quadratic, has_rise>(work, terms, beam, echo);
        break;
      case Expansion::cubic:
        add_expanded<Expansion::cubic, has_rise>(work, terms, beam, echo);
        break;
      case Expansion::gated_cubic:
        add_expanded<Expansion::gated_cubic, has_rise>(work, terms, beam, echo);
        break;
      case Expansion::tapered_cubic:
        add_expanded<Expansion::tapered_cubic, has_rise>(work, terms, beam, echo);
        break;
      case Expansion::exact_and_plain:
        add_exactly<Expansion::exact_and_plain>(work, compressed, list.segments, beam, echo);
        break;
      case Expansion::exact_in_cone:
        add_exactly<Expansion::exact_in_cone>(work, compressed, list.segments, beam, echo);
        break;
      default:
        add_exactly<Expansion::exact>(work, compressed, list.segments, beam, echo);
    }
  }
  for (int y = 0; loaded && y < std::min(tile_side, step.rows - bottom); ++y) {
    for (int x = 0; x < std::min(tile_side, step.columns - left); ++x)
      step.pixels[step.index(left + x, bottom + y)] = {work.re[x * tile_side + y], work.im[x * tile_side + y]};
  }
}

}  // namespace

void run_on_cpu(const Backprojection& step) {
  const int tiles = step.tile_count();
#pragma omp parallel for schedule(dynamic)
  for (int index = 0; index < tiles; ++index) {
    const Cell own = step.tile_work(index);
    if (own.column >= step.columns || own.row >= step.rows) continue;
    const Tile& tile = step.tile_at(own.column, own.row);
    tile.relief_m > 0 ? form_tile<true>(step, tile, own) : form_tile<false>(step, tile, own);
  }
}

}  // namespace wakeline::imaging

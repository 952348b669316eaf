#include "tests/reference/imaging.hpp"

#include <random>

#include "kernels/geometry/box.hpp"

namespace wakeline::reference {

using namespace imaging;

ImagingScene::ImagingScene(ImagingCase described, Backend backend) : case_(std::move(described)) {
  std::minstd_rand random(1);
  std::uniform_real_distribution<float> noise(-1, 1);
  for (int pulse = 0; pulse < case_.pulses; ++pulse) {
    const Vec3 tx = case_.first_tx + (case_.last_tx - case_.first_tx) * (pulse / (case_.pulses - 1.0));
    const Vec3 axis = unit((case_.first_tx + case_.last_tx) * -1.0);
    const Antennas antennas{tx,
                            tx + case_.rx_offset,
                            case_.drift,
                            axis,
                            case_.along_width_rad > 0 ? unit(across(case_.last_tx - case_.first_tx, axis)) : Vec3{},
                            case_.coupling_m,
                            tx.y};
    pings_.push_back({antennas, antennas.path_m({}) - case_.bins * case_.bin_m / 2, 1 / case_.bin_m,
                      1 / case_.wavelength_m, noise(random)});
    Complex before{};
    for (int bin = 0; bin <= case_.bins; ++bin) {
      const Complex after = bin < case_.bins ? Complex{noise(random), noise(random)} : Complex{};
      const Complex bend = Complex{noise(random), noise(random)} * 0.5F;
      segments_.push_back(Segment::of((before + after) * 0.5F - bend * (1.F / 6), after - before, bend));
      before = after;
    }
  }
  std::vector<float> heights;
  for (int i = 0; case_.height_m && i < case_.columns * case_.rows; ++i)
    heights.push_back(case_.height_m(i % case_.columns, i / case_.columns));
  std::vector<Tile> tiles;
  for (int row = 0; row < case_.rows; row += tile_side) {
    for (int column = 0; column < case_.columns; column += tile_side) {
      const Vec3 centre{column + 15.5 - case_.columns / 2.0, row + 15.5 - case_.rows / 2.0, 0};
      geometry::Box span;
      for (int y = row; y < std::min(case_.rows, row + tile_side); ++y) {
        for (int x = column; x < std::min(case_.columns, column + tile_side); ++x)
          span.cover({0, 0, heights.empty() ? 0 : heights[std::size_t{1} * y * case_.columns + x]});
      }
      const double height_m = static_cast<float>(span.middle().z);
      tiles.push_back({centre * case_.pixel_m + Vec3{0, 0, height_m},
                       {case_.pixel_m, 0, 0},
                       {0, case_.pixel_m, 0},
                       {0, 0, 1},
                       height_m,
                       std::max(span.high.z - height_m, height_m - span.low.z)});
    }
  }
  const Taper taper = case_.hann ? Taper::hann() : Taper{};
  illumination_ = {Beam::of_width(case_.beam_width_rad, taper, case_.along_width_rad)};
  if (case_.dwell_m > 0) {
    // The track runs along y at 1 m/s, and the dwell grows by 1% for each metre of x.
    Dwell dwell;
    dwell.centre.terms_s[0][1] = 1;
    dwell.duration.terms_s[0][0] = case_.dwell_m;
    dwell.duration.terms_s[1][0] = 0.01 * case_.dwell_m;
    illumination_ = Illumination::of(dwell, taper);
  }
  placed_pings_ = upload(backend, pings_);
  echoes_ = upload(backend, segments_);
  tiles_ = upload(backend, tiles);
  if (!heights.empty()) heights_ = upload(backend, heights);
  pixels_ = upload(backend, std::vector<Complex>(std::size_t{1} * case_.columns * case_.rows));
}

void ImagingScene::add(int first, int count, Stream& stream) {
  const int segments = case_.bins + 1;
  stream.run(Backprojection{
      {placed_pings_.data() + first, echoes_.data() + std::size_t{1} * first * segments, count, segments},
      illumination_,
      tiles_.data(),
      heights_.data(),
      pixels_.data(),
      case_.columns,
      case_.rows});
}

std::vector<Complex> ImagingScene::image(Stream& stream) const { return download(pixels_.span(), stream); }

double ImagingScene::weight(const Antennas& antennas, const Vec3& point) const {
  const Vec3 sight = unit(point - antennas.tx);
  double position = 0;
  if (case_.dwell_m > 0) {
    position = (antennas.tx.y - point.y) / (case_.dwell_m / 2 * (1 + 0.01 * point.x));
  } else if (case_.along_width_rad > 0) {
    const double elevation = std::atan2(dot(sight, cross(antennas.axis, antennas.along)), dot(sight, antennas.axis));
    if (std::abs(elevation) > case_.beam_width_rad / 2) return 0;
    position = dot(sight, antennas.along) / std::sin(case_.along_width_rad / 2);
  } else if (case_.beam_width_rad > 0) {
    position = std::sin(std::acos(std::min(1.0, dot(sight, antennas.axis))) / 2) / std::sin(case_.beam_width_rad / 4);
  }
  if (std::abs(position) > 1) return 0;
  return case_.hann ? 1 + std::cos(geometry::pi * position) : 1;
}

std::complex<double> ImagingScene::pixel(int column, int row) const {
  const Vec3 point{(column - case_.columns / 2.0) * case_.pixel_m, (row - case_.rows / 2.0) * case_.pixel_m,
                   case_.height_m ? case_.height_m(column, row) : 0};
  std::complex<double> sum;
  for (int pulse = 0; pulse < case_.pulses; ++pulse) {
    const CompressedPulse& ping = pings_[pulse];
    const Vec3 out = point - ping.antennas.tx;
    double path_m = 0;
    for (int round = 0; round < 8; ++round)
      path_m = length(out) + length(point - ping.antennas.rx - case_.drift * path_m);
    const double index = (path_m - dot(unit(out), case_.coupling_m) - ping.first_m) / case_.bin_m;
    if (index < 0 || index >= case_.bins + 1) continue;
    const Segment& segment = segments_[std::size_t{1} * pulse * (case_.bins + 1) + static_cast<int>(index)];
    const double along = index - std::floor(index) - 0.5;
    const DoubleComplex echo =
        widen(segment.middle) + widen(segment.rise) * along + widen(segment.bend()) * (along * along);
    sum += std::complex(echo.re, echo.im) *
           std::polar(weight(ping.antennas, point),
                      2 * geometry::pi * ((path_m - ping.first_m) / case_.wavelength_m + ping.first_turns));
  }
  return sum;
}

double ImagingScene::accuracy_db(const std::vector<Complex>& image, int every) const {
  double signal = 0;
  double error = 0;
  for (int i = 0; i < std::ssize(image); i += every) {
    const std::complex<double> wanted = pixel(i % case_.columns, i / case_.columns);
    signal += std::norm(wanted);
    error += std::norm(wanted - std::complex<double>(image[i].re, image[i].im));
  }
  return 10 * std::log10(signal / error);
}

}  // namespace wakeline::reference

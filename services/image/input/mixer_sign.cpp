#include "services/image/input/mixer_sign.hpp"

#include <numeric>

#include "services/image/analysis/echo_focus.hpp"

namespace wakeline::image {
namespace {

struct MixerSignCuts {
  /// So many sweeps stand for a stretch of the track.
  std::int64_t max_sweeps = 64;
  /// In fewer sweeps than this, noise focuses by chance.
  std::size_t min_sweeps = 30;
  /// The stretches' middles, as fractions of the track, in the order in which they are tried.
  std::array<double, 3> stretches{0.5, 0.25, 0.75};
  std::size_t max_echoes = 8;
  /// An echo shows the sign if this fraction of its power focuses, as it does for two equal points at one range.
  double min_focus = 0.4;
  /// It must also focus this much better than with the other sign, which speckle does not do by chance.
  double min_focus_ratio = 2.5;
  /// Leakage has this fraction of all the power, which is well over the sixteenth that noise puts there.
  double min_leakage = 0.2;
  /// It also has this many times the power of the mirrored delays.
  double min_leakage_ratio = 2;
};
constexpr MixerSignCuts sign_cuts;

/// Some sweeps, as they are read with one sign.
struct SignedSweeps {
  SignedSweeps(PulseReader& reader, int sign, std::span<const std::int64_t> indices)
      : numbers(indices), lines(indices.size() * reader.signal.samples) {
    reader.signal.phase_sign = sign;
    signal = reader.signal;
    for (const std::int64_t index : indices) pulses.push_back(reader.pulse(index));
    reader.read(indices, reinterpret_cast<float*>(lines.data()));
  }

  /// The power of the middle sweep at each delay, from `first_bin` on.
  std::vector<float> powers() const {
    const int count = signal.samples;
    Complex* const spectrum = thread_scratch(count);
    const Buffer<Complex> echoes(Memory::host, count);
    for (int line = 0; line < count; ++line) {
      const Complex value = lines[pulses.size() / 2 * count + line] * (line % 2 == 0 ? 1.F : -1.F);
      spectrum[line] = signal.phase_sign > 0 ? value : conj(value);
    }
    const HostFft transform(count);
    transform(spectrum, echoes.data());
    std::vector<float> all(count);
    std::ranges::transform(echoes.span(), all.begin(), [](const Complex& echo) { return norm(echo); });
    return all;
  }

  /// The first delay lies a little below zero, by this many steps.
  int first_bin() const {
    return static_cast<int>(std::lround((middle().reference * middle().step - 0.5) * signal.samples));
  }

  double focus(int bin, double height_m) const {
    return focus_of_echo({signal, {}, pulses, numbers, std::as_bytes(std::span(lines))},
                         bin * signal.wave_speed_mps / (middle().step * signal.samples), height_m);
  }

  const imaging::Pulse& middle() const { return pulses[pulses.size() / 2]; }

  imaging::Signal signal;
  std::span<const std::int64_t> numbers;
  std::vector<imaging::Pulse> pulses;
  std::vector<Complex> lines;
};

/// Returns sweeps about `middle`, over which the path to the farthest range bends by a wavelength.
std::vector<std::int64_t> stretch_about(const PulseReader& reader, std::int64_t middle) {
  const imaging::Pulse own = reader.pulse(middle);
  const double speed_mps = reader.signal.wave_speed_mps;
  const double reach_m = speed_mps / std::sqrt(2 * own.step * std::abs(own.first));
  const auto is_near = [&](std::int64_t index) {
    return length(reader.pulse(index).antennas.tx - own.antennas.tx) < reach_m;
  };
  std::int64_t half = 0;
  while (half < std::min(middle, reader.size() - 1 - middle) && is_near(middle - half) && is_near(middle + half))
    ++half;
  const std::int64_t stride = 2 * half / sign_cuts.max_sweeps + 1;
  std::vector<std::int64_t> indices;
  for (std::int64_t step = -half / stride; step <= half / stride; ++step) indices.push_back(middle + step * stride);
  return indices;
}

/// Returns the sign with which more of the brightest echoes focus, or 0.
int sign_by_focus(const SignedSweeps& plus, const SignedSweeps& minus, double height_m) {
  const std::vector<float> powers = plus.powers();
  std::vector<int> peaks;
  // The nearest and the farthest delays have no mirror image within the ranges.
  for (int i = 1 - 2 * plus.first_bin(); i + 1 < std::ssize(powers); ++i) {
    if (powers[i] > powers[i - 1] && powers[i] >= powers[i + 1]) peaks.push_back(i);
  }
  std::ranges::stable_sort(peaks, std::greater(), [&](int i) { return powers[i]; });
  peaks.resize(std::min(peaks.size(), sign_cuts.max_echoes));
  const int bins = plus.signal.samples;
  int for_plus = 0;
  int for_minus = 0;
  for (const int peak : peaks) {
    const int bin = plus.first_bin() + peak;
    const double with_plus = plus.focus(bin, height_m);
    const double with_minus = minus.focus(bins - bin, height_m);
    if (with_plus > std::max(sign_cuts.min_focus, sign_cuts.min_focus_ratio * with_minus)) ++for_plus;
    if (with_minus > std::max(sign_cuts.min_focus, sign_cuts.min_focus_ratio * with_plus)) ++for_minus;
  }
  if (for_plus > 2 * for_minus) return 1;
  return for_minus > 2 * for_plus ? -1 : 0;
}

/// Returns the sign with which a strong echo comes just after the transmission and not just before it, or 0.
int sign_by_leakage(const SignedSweeps& plus) {
  const std::vector<float> powers = plus.powers();
  const auto zero = powers.begin() - plus.first_bin();
  const double before = std::reduce(powers.begin(), zero, 0.0);
  const double after = std::reduce(zero + 1, zero + 1 - plus.first_bin(), 0.0);
  const double min_power = std::max(sign_cuts.min_leakage * std::reduce(powers.begin(), powers.end(), 0.0),
                                    sign_cuts.min_leakage_ratio * std::min(before, after));
  if (after > min_power) return 1;
  return before > min_power ? -1 : 0;
}

}  // namespace

std::string choose_mixer_sign(PulseReader& reader, double height_m) {
  const auto take = [&](int sign, std::string_view reason) {
    reader.signal.phase_sign = sign;
    return fmt::format("its phase sign is taken as {:+}, {} (--phase-sign={:+} overrules that)", sign, reason, -sign);
  };
  for (const double fraction : sign_cuts.stretches) {
    const auto indices =
        stretch_about(reader, static_cast<std::int64_t>(fraction * static_cast<double>(reader.size())));
    if (indices.size() < sign_cuts.min_sweeps) continue;
    if (const int sign = sign_by_focus({reader, 1, indices}, {reader, -1, indices}, height_m); sign != 0)
      return take(sign, "with which its echoes focus");
  }
  const std::array middle{reader.size() / 2};
  if (const int sign = sign_by_leakage({reader, 1, middle}); sign != 0)
    return take(sign, "with which the antennas' leakage follows the transmission");
  throw InputError(
      "{}: its echoes do not show the sign of its complex beat, and the wrong one mirrors the ranges; give "
      "--phase-sign=+1 if the mixer gives the transmitted signal times the conjugate of the received one, so that a "
      "rising sweep has positive beats, and --phase-sign=-1 for the reverse",
      reader.name);
}

}  // namespace wakeline::image

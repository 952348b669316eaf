#include "services/image/input/pulses.hpp"

#include "common/link/array_view.hpp"
#include "common/link/shared_pool.hpp"
#include "services/payloads/dwell.hpp"

namespace wakeline::image {
namespace {

using geometry::Vec3;
using imaging::Domain;
using imaging::Pulse;

int find_array(const Bunch& bunch, std::string_view name) {
  const auto& arrays = bunch.header.arrays();
  const auto found = std::ranges::find(arrays, name, &v1::Array::name);
  return found == arrays.end() ? -1 : static_cast<int>(found - arrays.begin());
}

void read_signal(const Bunch& bunch, PulseBlock& block) {
  const v1::Pulses& info = block.info;
  const bool in_time = info.domain() == v1::Pulses::TIME;
  const int samples = find_array(bunch, "samples");
  if (samples < 0 || bunch.header.arrays(samples).shape_size() != 2 ||
      (bunch.element(samples) != complex_float && !(in_time && bunch.element(samples) == real_float)))
    throw BadMessage("it needs an array 'samples' [pulse, sample] of F32, which in frequency are complex");
  const std::uint64_t length = bunch.header.arrays(samples).shape(1);
  if (length < 2 || length > max_pulse_samples)
    throw BadMessage("a pulse has {} samples, and may have 2 to {}", length, max_pulse_samples);
  if (!std::isnormal(info.wave_speed_mps()) || info.wave_speed_mps() < 0 ||
      !(info.beam_width_rad() >= 0 && info.beam_width_rad() <= 2 * geometry::pi) ||
      !(info.beam_along_width_rad() >= 0 &&
        info.beam_along_width_rad() <= (info.beam_width_rad() > 0 ? geometry::pi : 0)))
    throw BadMessage("its wave speed or its beam's width is out of range");
  const Domain time = bunch.element(samples).complex ? Domain::complex_time : Domain::real_time;
  block.signal = {in_time ? time : Domain::frequency, static_cast<int>(length), info.positive_phase() ? 1 : -1,
                  info.wave_speed_mps()};
  block.samples = bunch.arrays[samples];

  if (const ArrayView band(bunch, "band"); !band.empty()) {
    const std::vector edges = band.values<double>(2);
    if (!(-0.5 <= edges[0] && edges[0] < edges[1] && edges[1] <= 0.5))
      throw BadMessage("its band must rise, within half a cycle a sample of 0");
    block.signal.occupied_band = {edges[0], edges[1]};
  }
  const int waveform = find_array(bunch, "waveform");
  if (waveform < 0) return;
  const std::span<const std::byte> bytes = bunch.arrays[waveform].bytes;
  if (bunch.element(waveform) != complex_float || bytes.size() > max_pulse_samples * sizeof(Complex))
    throw BadMessage("its waveform must be complex F32, and have {} samples at most", max_pulse_samples);
  block.signal.waveform.resize(bytes.size() / sizeof(Complex));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(block.signal.waveform)).begin());
}

}  // namespace

imaging::Illumination illumination_of(const v1::Pulses& info) {
  if (!info.has_dwell()) return {imaging::Beam::of_width(info.beam_width_rad(), {}, info.beam_along_width_rad())};
  if (info.beam_width_rad() > 0) throw BadMessage("it has both a dwell and a beam");
  return imaging::Illumination::of(dwell_of(info.dwell()), {});
}

std::string_view fault_of(const Pulse& pulse, const v1::Pulses& info) {
  const imaging::Antennas& antennas = pulse.antennas;
  if (!(length(antennas.tx) < 1e12 && length(antennas.rx) < 1e12)) return "a position is not finite";
  if (!(length(antennas.drift) < 0.5)) return "`rx_velocity_mps` must be finite, and under half the wave's speed";
  if (info.beam_width_rad() > 0 && !(std::abs(length(antennas.axis) - 1) < 1e-6)) return "`beam_axis` has no direction";
  if (info.beam_along_width_rad() > 0 && !(std::abs(length(antennas.along) - 1) < 1e-6))
    return "a fan beam needs a `beam_along` that is not parallel to its axis";
  if (!(length(antennas.coupling_m) + std::abs(antennas.time_s) + std::abs(pulse.weight) + std::abs(pulse.lead) +
            std::abs(pulse.path_error_m) <
        1e12))
    return "its coupling, dwell time, weight, lead or path error is not finite";
  if (!std::isfinite(pulse.first + pulse.reference) || !std::isnormal(pulse.step) || pulse.step < 0)
    return "its times or frequencies are not finite, or do not rise";
  return {};
}

PulseBlock PulseBlock::of(const Bunch& bunch) {
  PulseBlock block{.info = bunch.body<v1::Pulses>()};
  read_signal(bunch, block);
  const v1::Pulses& info = block.info;
  const std::size_t count = block.samples.bytes.size() / row_bytes(block.signal);
  const auto vectors = [&](const char* name, bool needed) {
    const ArrayView array(bunch, name);
    return needed || !array.empty() ? array.values<double>(3 * count) : std::vector<double>(3 * count);
  };
  const bool has_beam = info.beam_width_rad() > 0;
  const bool has_fan = info.beam_along_width_rad() > 0;
  illumination_of(info);
  const std::array parts{vectors("tx_position_m", true),    vectors("rx_position_m", true),
                         vectors("rx_velocity_mps", false), vectors("beam_axis", has_beam),
                         vectors("beam_along", has_fan),    vectors("coupling_m", false)};
  const bool in_time = block.signal.domain != Domain::frequency;
  const auto column = [&](const char* name) { return ArrayView(bunch, name).values<double>(count); };
  const std::vector first = column(in_time ? "first_sample_s" : "first_hz");
  const std::vector step = in_time ? std::vector(count, 1 / info.sample_rate_hz()) : column("step_hz");
  const std::vector reference = in_time ? std::vector(count, info.carrier_hz()) : column("reference_s");
  const auto column_or = [&](const char* name, double absent) {
    return ArrayView(bunch, name).empty() ? std::vector(count, absent) : column(name);
  };
  const std::vector time_s = info.has_dwell() ? column("dwell_time_s") : std::vector(count, 0.0);
  const std::array corrections{column_or("weight", 1), column_or("lead", 0), column_or("path_error_m", 0)};
  for (std::size_t i = 0; i < count; ++i) {
    const auto vector = [&](int part) {
      return Vec3{parts[part][3 * i], parts[part][3 * i + 1], parts[part][3 * i + 2]};
    };
    block.pulses.push_back({{vector(0), vector(1), vector(2), has_beam ? vector(3) : Vec3{},
                             has_fan ? vector(4) : Vec3{}, vector(5), time_s[i]},
                            first[i],
                            step[i],
                            reference[i],
                            corrections[0][i],
                            corrections[1][i],
                            corrections[2][i]});
    block.pulses.back().normalise(info.wave_speed_mps());
    block.numbers.push_back(bunch.header.position() + static_cast<std::int64_t>(i));
    if (const auto fault = fault_of(block.pulses.back(), info); !fault.empty())
      throw BadMessage("pulse {}: {}", block.numbers.back(), fault);
  }
  return block;
}

Bunch PulseBlock::bunch(FramePool& frames) const {
  Bunch bunch;
  bunch.set_body(info);
  bunch.header.set_position(numbers[0]);
  bunch.add_array("samples", {Scalar::f32, signal.domain != Domain::real_time},
                  {pulses.size(), static_cast<std::size_t>(signal.samples)}, samples);
  const auto add_vectors = [&](const char* name, Vec3 imaging::Antennas::* part, double scale) {
    std::vector<Vec3> rows;
    for (const Pulse& pulse : pulses) rows.push_back(pulse.antennas.*part * scale);
    add_rows<double>(bunch, name, frames, rows);
  };
  add_vectors("tx_position_m", &imaging::Antennas::tx, 1);
  add_vectors("rx_position_m", &imaging::Antennas::rx, 1);
  add_vectors("rx_velocity_mps", &imaging::Antennas::drift, signal.wave_speed_mps);
  if (info.beam_width_rad() > 0) add_vectors("beam_axis", &imaging::Antennas::axis, 1);
  if (info.beam_along_width_rad() > 0) add_vectors("beam_along", &imaging::Antennas::along, 1);
  if (std::ranges::any_of(pulses, [](const Pulse& pulse) { return pulse.antennas.coupling_m != Vec3{}; }))
    add_vectors("coupling_m", &imaging::Antennas::coupling_m, 1);
  if (info.has_dwell())
    add_column<double>(bunch, "dwell_time_s", frames, pulses, [](const Pulse& pulse) { return pulse.antennas.time_s; });
  for (const auto& [name, part] :
       {std::pair{"weight", &Pulse::weight}, {"lead", &Pulse::lead}, {"path_error_m", &Pulse::path_error_m}}) {
    if (std::ranges::count(pulses, Pulse{}.*part, part) < std::ssize(pulses))
      add_column<double>(bunch, name, frames, pulses, part);
  }
  add_column<double>(bunch, signal.domain == Domain::frequency ? "first_hz" : "first_sample_s", frames, pulses,
                     &Pulse::first);
  if (signal.domain == Domain::frequency) {
    add_column<double>(bunch, "step_hz", frames, pulses, &Pulse::step);
    add_column<double>(bunch, "reference_s", frames, pulses, &Pulse::reference);
  } else if (!signal.waveform.empty()) {
    const Frame waveform = frames.take(signal.waveform.size() * sizeof(Complex));
    std::ranges::copy(std::as_bytes(std::span(signal.waveform)), waveform.bytes.begin());
    bunch.add_array("waveform", complex_float, {signal.waveform.size()}, waveform);
  } else if (signal.occupied_band) {
    add_column<double>(bunch, "band", frames, std::vector(signal.occupied_band->begin(), signal.occupied_band->end()));
  }
  return bunch;
}

imaging::PulsesView PulseBlock::view(Backend backend) const {
  const bool is_pinned = backend == Backend::cuda && !samples.bytes.empty() && SharedPool::lock_for_gpu(samples.bytes);
  return {signal,
          illumination_of(info),
          pulses,
          numbers,
          samples.bytes,
          is_pinned ? samples.owner : nullptr,
          info.turn_per_pulse_rad()};
}

PulseBlock PulseBlock::only(const std::function<bool(std::size_t)>& is_kept, FramePool& frames) const {
  PulseBlock some{.info = info, .signal = signal};
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < pulses.size(); ++row) {
    if (!is_kept(row)) continue;
    rows.push_back(row);
    some.pulses.push_back(pulses[row]);
    some.numbers.push_back(numbers[row]);
  }
  const std::size_t size = row_bytes(signal);
  if (rows.empty()) return some;
  if (rows.back() - rows.front() + 1 == rows.size()) {
    some.samples = {samples.owner, samples.bytes.subspan(rows.front() * size, rows.size() * size)};
    return some;
  }
  some.samples = frames.take(rows.size() * size);
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::memcpy(&some.samples.bytes[i * size], &samples.bytes[rows[i] * size], size);
  return some;
}

}  // namespace wakeline::image

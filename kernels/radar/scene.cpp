#include "kernels/radar/scene.hpp"

#include <algorithm>
#include <cmath>

#include "common/compute/random.hpp"
#include "kernels/radar/unpack.hpp"

namespace wakeline::radar {
namespace {

/// Over this many samples a path's delay is held, and its phase turns evenly.
constexpr int held_samples = 512;

/// The direct signal's amplitude, which leaves its peaks and the clutter room below full scale.
constexpr float direct_amplitude = 4000;

float amplitude(double level_db) { return static_cast<float>(std::pow(10, level_db / 20)); }

/// Interpolates between samples by a cubic, at `fraction` of the way from from[i] to from[i + 1].
WAKELINE_VECTORISED void add_delayed(const Complex* from, float fraction, float gain, Oscillator tone, int count,
                                     Complex* __restrict to) {
  const float x = fraction;
  const float w0 = -x * (x - 1) * (x - 2) / 6;
  const float w1 = (x + 1) * (x - 1) * (x - 2) / 2;
  const float w2 = -(x + 1) * x * (x - 2) / 2;
  const float w3 = (x + 1) * x * (x - 1) / 6;
  for (int i = 0; i < count; ++i) {
    const Complex value = (from[i - 1] * w0 + from[i] * w1 + from[i + 1] * w2 + from[i + 2] * w3) * gain;
    to[i] = multiply_add(value, phasor(static_cast<std::uint32_t>((tone.phase + tone.step * i) >> 32)), to[i]);
  }
}

}  // namespace

Scene::Scene(SceneSettings settings)
    : settings_(std::move(settings)),
      shaping_(Backend::cpu, design_low_pass(0.45 * settings_.bandwidth, 0.1 * settings_.bandwidth), 1) {}

/// Makes the programme for every delay that a path can have.
void Scene::transmit(std::int64_t first, std::size_t count) {
  double reach = 0;
  for (const auto& path : settings_.paths)
    reach = std::max(reach, path.delay + std::abs(path.rate) * settings_.turn_samples);
  const auto margin = static_cast<std::int64_t>(reach) + 4;
  programme_first_ = first - settings_.offset - margin;
  programme_.resize(settings_.offset + count + 2 * margin);
  noise_.resize(shaping_.blocks().history + programme_.size());
  fill_gaussian(noise_, settings_.seed, 0, programme_first_ - shaping_.blocks().history);
  Stream host(Backend::cpu);
  shaping_.apply(noise_, 0, programme_, host);
}

void Scene::add_path(const SceneSettings::Path& path, std::int64_t first) {
  const float gain = amplitude(path.level_db) / static_cast<float>(std::sqrt(0.875 * settings_.bandwidth));
  for (int done = 0; done < std::ssize(heard_); done += held_samples) {
    const double angle = static_cast<double>(first + done) / settings_.turn_samples;
    const double delay = path.delay + path.rate * settings_.turn_samples * std::sin(angle);
    const Oscillator tone{
        Oscillator::at(first + done, settings_.station).phase + Oscillator::at(1, -settings_.carrier * delay).phase,
        Oscillator::at(0, settings_.station - settings_.carrier * path.rate * std::cos(angle)).step};
    const double place = static_cast<double>(first + done - programme_first_) - delay;
    add_delayed(&programme_[static_cast<std::size_t>(place)], static_cast<float>(place - std::floor(place)), gain, tone,
                std::min<int>(held_samples, static_cast<int>(heard_.size()) - done), &heard_[done]);
  }
}

void Scene::digitise(std::uint32_t channel, std::int64_t first, double noise_db, std::span<std::int16_t> parts) {
  const float noise_gain = amplitude(noise_db) / static_cast<float>(std::sqrt(settings_.bandwidth));
  noise_.resize(heard_.size());
  fill_gaussian(noise_, settings_.seed, 1 + channel, first);
  const auto code = [](float part) {
    return static_cast<std::int16_t>(std::lrint(std::clamp(part, -32768.F, 32767.F)));
  };
  for (std::size_t i = 0; i < heard_.size(); ++i) {
    const Complex sample = (heard_[i] + noise_[i] * noise_gain) * direct_amplitude;
    parts[2 * i] = code(sample.re);
    parts[2 * i + 1] = code(sample.im);
  }
}

void Scene::record(std::int64_t first, std::span<std::int16_t> reference, std::span<std::int16_t> surveillance) {
  const std::size_t count = reference.size() / 2;
  transmit(first, count);
  heard_.assign(count, {});
  add_path({0, 0, 0}, first);
  // The reference antenna faces the transmitter, and hears it 20 dB further above its noise.
  digitise(0, first, settings_.noise_db - 20, reference);
  heard_.assign(count, {});
  for (const auto& path : settings_.paths) add_path(path, first - settings_.offset);
  digitise(1, first, settings_.noise_db, surveillance);
}

}  // namespace wakeline::radar

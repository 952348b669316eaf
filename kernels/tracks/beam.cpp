#include "kernels/tracks/beam.hpp"

#include <algorithm>

#include "common/compute/philox.hpp"

namespace wakeline::tracks {
namespace {

/// The last word of Philox's counter. The tracer has 0 and 1.
enum Use : std::uint8_t { multiplicity = 2, momentum, vertex, interval, deadness, noise, smearing };

RandomBits draw_bits(std::uint64_t seed, Use use, std::int64_t index, std::uint32_t part = 0) {
  return philox(seed, {static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(index >> 32), part, use});
}

double exponential(std::uint32_t bits) { return -std::log((bits + 0.5) * 0x1p-32); }

constexpr int most_particles = 256;

}  // namespace

Collisions::Collisions(Backend backend, const Geometry& geometry, const CollisionSettings& settings)
    : settings_(settings), outer_cm_(geometry.layout.outer_cm), tracer_(backend, geometry, settings.tracing) {}

Particle Collisions::draw(std::int64_t event, int number) const {
  const RandomBits flight = draw_bits(settings_.tracing.seed, momentum, event, number);
  const RandomBits start = draw_bits(settings_.tracing.seed, vertex, event, number);
  const auto pt_gev = static_cast<float>(settings_.least_pt_gev *
                                         std::pow(settings_.most_pt_gev / settings_.least_pt_gev, uniform(flight[0])));
  const float dip = 2.5F * uniform(flight[1]) - 0.5F;
  const float phi_rad = pi * (2 * uniform(flight[2]) - 1);
  const float flown_cm = uniform(start[0]) < settings_.secondaries ? outer_cm_ * (0.05F + 0.2F * uniform(start[1])) : 0;
  const Vec2 place = heading(phi_rad + uniform(start[2]) - 0.5F) * flown_cm;
  return {static_cast<std::uint64_t>(event * most_particles + number),
          place.x,
          place.y,
          dip * flown_cm,
          phi_rad,
          pt_gev,
          pt_gev * dip,
          flight[3] % 2 == 0 ? 1 : -1};
}

std::vector<TrueHit> Collisions::make(std::int64_t first_event, int events) {
  std::vector<Particle> particles;
  for (std::int64_t event = first_event; event < first_event + events; ++event) {
    double left = settings_.particles - 1;
    for (int number = 0; left >= 0 && number < most_particles; ++number) {
      particles.push_back(draw(event, number));
      left -= exponential(draw_bits(settings_.tracing.seed, multiplicity, event, number)[0]);
    }
  }
  const auto paths = tracer_.trace(particles);
  std::vector<TrueHit> hits;
  for (std::size_t i = 0; i < particles.size(); ++i) {
    const Particle& particle = particles[i];
    const auto [event, number] = std::div(static_cast<std::int64_t>(particle.key), std::int64_t{most_particles});
    for (const auto& [tube, isochrone_cm] : paths[i].fired()) {
      hits.push_back({0, event, number, tube, isochrone_cm, particle.pt_gev, particle.pz_gev,
                      static_cast<std::int8_t>(particle.charge), particle.x_cm == 0 && particle.y_cm == 0});
    }
  }
  return hits;
}

Beam::Beam(const Geometry& geometry, const DriftTable& drift, const BeamSettings& settings)
    : geometry_(geometry), drift_(drift), settings_(settings) {
  for (const Tube& tube : geometry.tubes) {
    dead_.push_back(uniform(draw_bits(settings.seed, deadness, tube.id)[0]) < settings.dead_share);
    least_offset_ns_ = std::min<std::int64_t>(least_offset_ns_, std::llround(tube.time_offset_ns));
  }
}

void Beam::add(TrueHit hit) {
  hit.time_ns += std::llround(geometry_.tubes[hit.tube].time_offset_ns);
  if (!dead_[hit.tube]) waiting_.push_back(hit);
}

/// Goes on to the next event's time, and adds the noise until then.
void Beam::advance() {
  const double duty = settings_.burst_ns / (settings_.burst_ns + settings_.gap_ns);
  beam_on_ns_ += exponential(draw_bits(settings_.seed, interval, ++event_)[0]) * 1e9 / settings_.rate_hz * duty;
  event_ns_ = std::llround(beam_on_ns_ + std::floor(beam_on_ns_ / settings_.burst_ns) * settings_.gap_ns);
  const std::size_t tubes = geometry_.tubes.size();
  while (settings_.noise_hz > 0 && noise_ns_ < event_ns_) {
    const RandomBits bits = draw_bits(settings_.seed, noise, noise_hits_++);
    add({.time_ns = std::llround(noise_ns_),
         .event = -1,
         .particle = -1,
         .tube = static_cast<std::uint32_t>(bits[0] % tubes)});
    noise_ns_ += exponential(bits[1]) * 1e9 / (settings_.noise_hz * static_cast<double>(tubes));
  }
}

std::vector<TrueHit> Beam::pass(std::span<const TrueHit> hits, std::int64_t events, std::int64_t end_ns) {
  const std::int64_t end = event_ + events;
  for (TrueHit hit : hits) {
    while (event_ < hit.event && event_ns_ < end_ns) advance();
    if (event_ns_ >= end_ns) break;
    if (settings_.smear_cm > 0) {
      const RandomBits bits = draw_bits(settings_.seed, smearing, smeared_++);
      const double normal = std::sqrt(2 * exponential(bits[0])) * std::cos(2 * pi * uniform(bits[1]));
      hit.isochrone_cm = static_cast<float>(std::abs(hit.isochrone_cm + settings_.smear_cm * normal));
    }
    hit.time_ns = event_ns_ + std::llround(std::max(0.0, drift_.time_ns(hit.isochrone_cm)));
    add(hit);
  }
  while (event_ < end && event_ns_ < end_ns) advance();
  std::ranges::stable_sort(waiting_, {}, &TrueHit::time_ns);
  const auto later = std::ranges::lower_bound(waiting_, now_ns(), {}, &TrueHit::time_ns);
  std::vector<TrueHit> ready(later, waiting_.end());
  waiting_.erase(later, waiting_.end());
  ready.swap(waiting_);
  return ready;
}

}  // namespace wakeline::tracks

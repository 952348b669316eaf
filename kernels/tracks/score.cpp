#include "kernels/tracks/score.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace wakeline::tracks {
namespace {

constexpr int least_tubes = 6;
constexpr std::int64_t no_event = std::numeric_limits<std::int64_t>::min();

}  // namespace

void Scorer::Errors::add(double error) {
  if (!std::isnan(error))
    ++counts[static_cast<std::size_t>(std::min(std::abs(error) * 1e5, static_cast<double>(counts.size() - 1)))];
}

double Scorer::Errors::median() const {
  std::int64_t left = std::reduce(counts.begin(), counts.end());
  for (std::size_t i = 0; i < counts.size() && left > 0; ++i) {
    left -= 2 * counts[i];
    if (left <= 0) return (static_cast<double>(i) + 0.5) * 1e-5;
  }
  return NAN;
}

void Scorer::add(const TrueHit& hit) {
  if (hit.particle < 0) return;
  TrueEvent& event = events_[hit.event];
  event.last_time = std::max(event.last_time, hit.time_ns);
  event.rows.push_back(hit.row);
  event_of_row_[hit.row] = hit.event;
  Candidate& particle = event.particles[hit.particle];
  particle.facts = hit;
  const auto place = std::ranges::lower_bound(particle.tubes, hit.tube);
  if (place == particle.tubes.end() || *place != hit.tube) particle.tubes.insert(place, hit.tube);
}

void Scorer::add(std::span<const std::int64_t> rows, const std::uint32_t* tubes, const Momentum& momentum) {
  ++tracks_;
  std::set<std::pair<std::int64_t, std::uint32_t>> own;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto known = event_of_row_.find(rows[i]);
    own.emplace(known == event_of_row_.end() ? no_event : known->second, tubes[i]);
  }
  Candidate* best = nullptr;
  int most = 0;
  for (auto first = own.upper_bound({no_event, ~0U}); first != own.end();) {
    const auto end = own.upper_bound({first->first, ~0U});
    for (auto& entry : events_[first->first].particles) {
      Candidate& particle = entry.second;
      const auto shared = static_cast<int>(std::count_if(
          first, end, [&](const auto& tube) { return std::ranges::binary_search(particle.tubes, tube.second); }));
      if (particle.tubes.size() >= least_tubes && shared >= most) std::tie(best, most) = std::pair{&particle, shared};
    }
    first = end;
  }
  if (best == nullptr || own.size() < least_tubes || most < 0.7 * static_cast<double>(own.size())) return;
  ++matches_;
  ++best->tracks;
  if (most >= best->most_shared) std::tie(best->most_shared, best->best) = std::pair{most, momentum};
}

void Scorer::count(const Candidate& particle) {
  if (particle.tubes.size() < least_tubes) return;
  const TrueHit& facts = particle.facts;
  ++particles_;
  primaries_ += facts.primary ? 1 : 0;
  if (particle.tracks == 0) return;
  ++found_;
  completeness_ += particle.most_shared / static_cast<double>(particle.tubes.size());
  if (!facts.primary) return;
  ++found_primaries_;
  charged_ += facts.charge != 0 && particle.best.charge != 0 ? 1 : 0;
  right_charges_ += facts.charge * particle.best.charge > 0 ? 1 : 0;
  pt_errors_.add(particle.best.pt / facts.pt_gev - 1);
  pz_errors_.add((particle.best.pz - facts.pz_gev) / std::hypot(facts.pt_gev, facts.pz_gev));
}

void Scorer::close_before(std::int64_t time) {
  std::erase_if(events_, [&](const auto& entry) {
    if (entry.second.last_time >= time) return false;
    for (const auto& [number, particle] : entry.second.particles) count(particle);
    for (const std::int64_t row : entry.second.rows) event_of_row_.erase(row);
    return true;
  });
}

Score Scorer::finish() {
  close_before(std::numeric_limits<std::int64_t>::max());
  const auto share = [](auto part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : NAN;
  };
  return {particles_,
          tracks_,
          share(found_, particles_),
          share(tracks_ - matches_, particles_),
          share(matches_ - found_, particles_),
          share(completeness_, found_),
          share(found_primaries_, primaries_),
          share(right_charges_, charged_),
          pt_errors_.median(),
          pz_errors_.median()};
}

}  // namespace wakeline::tracks

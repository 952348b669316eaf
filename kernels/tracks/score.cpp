#include "kernels/tracks/score.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace wakeline::tracks {
namespace {

/// A particle that fired fewer tubes than this cannot be found, and is not counted.
constexpr int min_tubes = 6;

/// A track matches a particle that fired at least this fraction of its tubes.
constexpr double min_purity = 0.7;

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
  particle.truth = hit;
  const auto position = std::ranges::lower_bound(particle.tubes, hit.tube);
  if (position == particle.tubes.end() || *position != hit.tube) particle.tubes.insert(position, hit.tube);
}

void Scorer::add(std::span<const std::int64_t> rows, const std::uint32_t* tubes, const Momentum& momentum) {
  ++tracks_;
  std::set<std::pair<std::int64_t, std::uint32_t>> own;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto known = event_of_row_.find(rows[i]);
    own.emplace(known == event_of_row_.end() ? no_event : known->second, tubes[i]);
  }
  Candidate* best = nullptr;
  int best_shared = 0;
  for (auto first = own.upper_bound({no_event, ~0U}); first != own.end();) {
    const auto end = own.upper_bound({first->first, ~0U});
    for (auto& entry : events_[first->first].particles) {
      Candidate& particle = entry.second;
      const auto shared = static_cast<int>(std::count_if(
          first, end, [&](const auto& tube) { return std::ranges::binary_search(particle.tubes, tube.second); }));
      if (particle.tubes.size() >= min_tubes && shared >= best_shared)
        std::tie(best, best_shared) = std::pair{&particle, shared};
    }
    first = end;
  }
  if (best == nullptr || own.size() < min_tubes || best_shared < min_purity * static_cast<double>(own.size())) return;
  ++matches_;
  ++best->tracks;
  if (best_shared >= best->max_shared) std::tie(best->max_shared, best->best) = std::pair{best_shared, momentum};
}

void Scorer::count(const Candidate& particle) {
  if (particle.tubes.size() < min_tubes) return;
  const TrueHit& truth = particle.truth;
  ++particles_;
  primaries_ += truth.primary ? 1 : 0;
  if (particle.tracks == 0) return;
  ++found_;
  completeness_ += particle.max_shared / static_cast<double>(particle.tubes.size());
  if (!truth.primary) return;
  ++found_primaries_;
  charged_ += truth.charge != 0 && !std::isnan(particle.best.pt) ? 1 : 0;
  right_charges_ += truth.charge * particle.best.charge > 0 ? 1 : 0;
  pt_errors_.add(particle.best.pt / truth.pt_gev - 1);
  pz_errors_.add((particle.best.pz - truth.pz_gev) / std::hypot(truth.pt_gev, truth.pz_gev));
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
  const auto fraction = [](auto part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : NAN;
  };
  return {particles_,
          tracks_,
          fraction(found_, particles_),
          fraction(tracks_ - matches_, particles_),
          fraction(matches_ - found_, particles_),
          fraction(completeness_, found_),
          fraction(found_primaries_, primaries_),
          fraction(right_charges_, charged_),
          pt_errors_.median(),
          pz_errors_.median()};
}

}  // namespace wakeline::tracks

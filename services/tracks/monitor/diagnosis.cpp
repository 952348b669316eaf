#include "services/tracks/monitor/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace wakeline::tracks {
namespace {

using Findings = std::map<Suspicion, std::string>;

/// A difference of so many deviations is no chance.
constexpr float significance = 4;

void check_units(const Counts& counts, bool by_event, Method method, const StrawDetector& detector,
                 Findings& findings) {
  constexpr std::int64_t min_hits = 100;
  // In real events about half of the hits are of secondaries and loopers, which only the default finder takes.
  const double min_fraction = method == Method::walk ? 0.6 : 0.3;
  const double fraction = static_cast<double>(counts.hits_on_tracks()) / static_cast<double>(counts.hits());
  if (counts.hits() >= min_hits && fraction < min_fraction)
    findings[Suspicion::few_hits_on_tracks] = fmt::format(
        "only {:.0f}% of the hits are on tracks; unless the rest are noise or repeated rows, check that {}, and that "
        "the tubes are in "
        "centimetres and have the hits' ids",
        100 * fraction,
        by_event ? "the isochrones are in centimetres"
                 : fmt::format("the times are in nanoseconds and not picoseconds, that the longest drift time is about "
                               "{} ns (see --drift)",
                               detector.drift.longest_ns()));
  if (const auto points = counts.detector.points; points >= min_hits && 10 * counts.detector.points_on_tracks < points)
    findings[Suspicion::few_points_on_tracks] = fmt::format(
        "only {} of the {} silicon points are on tracks; check that they are in centimetres, and have the hits' times "
        "or events",
        counts.detector.points_on_tracks, points);
}

void check_residuals(const DetectorCounts& counts, const v1::TrackCounts& finder, float tube_radius_cm,
                     Findings& findings) {
  const float resolution_cm = finder.resolution_cm();
  const std::vector errors = drift_errors(counts, tube_radius_cm);
  if (errors.empty()) return;
  // A stream takes an error that all isochrones share for another time of the event.
  const auto [low, high] = std::ranges::minmax(errors, {}, &DriftError::error_cm);
  const float span_cm = high.error_cm - low.error_cm;
  const float width_cm = counts.residuals.width(DetectorCounts::residual_reach * resolution_cm);
  const float chance_cm =
      width_cm * std::sqrt(2.F * static_cast<float>(errors.size()) / static_cast<float>(counts.residuals.count()));
  const char* const drift_remedy =
      finder.by_event() ? "check the drift relation that made them"
                        : "run again with --drift and the drift.csv of this run, until no warning is left";
  // The finder drops the hits that are furthest off, so a width of 1.25 means errors that are well too small.
  constexpr float max_pull_width = 1.25F;
  constexpr float min_pull_width = 0.5F;
  const float pull_width = counts.pulls.width(DetectorCounts::residual_reach);
  if (span_cm > std::max(0.7F * resolution_cm, (significance + 1) * chance_cm)) {
    findings[Suspicion::drift] = fmt::format(
        "the isochrones do not fit the tracks: their mean residual runs from {:.0f} µm at {:.2f} cm to {:.0f} µm at "
        "{:.2f} cm; {}",
        1e4 * low.error_cm, low.isochrone_cm, 1e4 * high.error_cm, high.isochrone_cm, drift_remedy);
  } else if (pull_width > max_pull_width) {
    findings[Suspicion::wide_residuals] = fmt::format(
        "the residuals are {:.2f} times as wide as the isochrones' errors predict; {}. If the drift relation is right, "
        "raise "
        "--resolution or the column sigma_cm, or check the tubes' places and time offsets",
        pull_width, drift_remedy);
  } else if (pull_width < min_pull_width) {
    findings[Suspicion::narrow_residuals] = fmt::format(
        "the residuals are only {:.2f} times as wide as the isochrones' errors predict, so the tracks' deviations are "
        "too "
        "large; lower --resolution or the column sigma_cm, which are in centimetres",
        pull_width);
  }
}

void check_beam(const DetectorCounts& counts, const Beam& set, Findings& findings) {
  const auto beam = estimate_beam(counts, set);
  if (!beam) return;
  // Less than this changes no momentum by much, and the tubes' places are seldom known better.
  constexpr float min_offset_cm = 0.04F;
  constexpr float min_z_offset_cm = 0.5F;
  // A size counts once it is this many times the tracks' own errors, and twice the setting.
  constexpr float min_excess = 2;
  constexpr std::uint64_t min_tracks_for_a_size = 300;
  const float offset_cm = length(Vec2{beam->x_cm(), beam->y_cm()} - set.position);
  if (offset_cm > std::max({min_offset_cm, set.size_cm, significance * beam->sigma_cm()})) {
    findings[Suspicion::beam_position] = fmt::format(
        "the tracks put the beam {:.2f} cm from where it is set, which spoils their momenta; give --beam-x={:.3f} "
        "--beam-y={:.3f}",
        offset_cm, beam->x_cm(), beam->y_cm());
  } else if (beam->tracks() >= min_tracks_for_a_size &&
             beam->size_cm() > std::max(2 * set.size_cm, min_excess * counts.miss_sigmas.mean_cm())) {
    findings[Suspicion::beam_size] = fmt::format(
        "the tracks come from a wider beam than is set; unless most are secondaries, give --beam-size {:.2f}",
        beam->size_cm());
  }
  if (!beam->has_z_cm()) return;
  // With no length the tracks are not tied to z, and it only guides the search.
  constexpr float unknown_length_cm = 8;
  const float length_cm = set.length_cm > 0 ? set.length_cm : unknown_length_cm;
  if (std::abs(beam->z_cm() - set.z_cm) > std::max({min_z_offset_cm, length_cm, significance * beam->z_sigma_cm()}))
    findings[Suspicion::beam_z] =
        fmt::format("the tracks put the collisions {:.1f} cm from their set z; give --beam-z={:.1f}",
                    std::abs(beam->z_cm() - set.z_cm), beam->z_cm());
  if (set.length_cm > 0 && beam->length_cm() > std::max(2 * set.length_cm, min_excess * counts.z_sigmas.mean_cm()))
    findings[Suspicion::beam_length] = fmt::format(
        "the collisions spread further along the beam than is set; give --beam-length {:.1f}", beam->length_cm());
}

}  // namespace

Findings diagnose(const Counts& counts, const v1::TrackCounts& finder, Method method, const StrawDetector& detector) {
  Findings findings;
  check_units(counts, finder.by_event(), method, detector, findings);
  check_residuals(counts.detector, finder, detector.geometry.layout.tube_radius_cm, findings);
  // Tracks that fit badly say nothing true of the beam.
  if (!findings.contains(Suspicion::drift) && !findings.contains(Suspicion::wide_residuals) &&
      !findings.contains(Suspicion::few_hits_on_tracks))
    check_beam(counts.detector, detector.beam, findings);
  return findings;
}

}  // namespace wakeline::tracks

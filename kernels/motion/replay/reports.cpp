#include "kernels/motion/replay/reports.hpp"

#include <algorithm>
#include <utility>

#include "kernels/motion/replay/heights.hpp"
#include "kernels/motion/replay/outliers.hpp"
#include "kernels/motion/replay/spoofing.hpp"
#include "kernels/motion/replay/time_jitter.hpp"

namespace wakeline::motion {
namespace {

// These speeds are above what any real ship or aircraft reaches, so only wrong reports exceed them.
constexpr double ship_mps = 60;
constexpr double aircraft_mps = 700;

/// A craft may always go as fast as a fast ferry or an airliner in a tail wind, and by this factor faster than it
/// shows.
constexpr double usual_ship_mps = 25;
constexpr double usual_aircraft_mps = 350;
constexpr double max_over_shown_speed = 1.2;

/// A report may be off by this much in position and in time without being an outlier.
constexpr double jitter_m = 200;
constexpr double jitter_s = 2;

/// This is the usual error of a satellite fix, and of the time at which it is received.
constexpr double noise_m = 20;
constexpr double noise_s = 1;

/// An airliner flies this far in the half second by which a snapshot's time may be off.
constexpr double fast_noise_m = 125;

/// A craft may always accelerate by `low`, and by up to `high` if its reports show that it keeps up half of that.
/// A fast ferry turns at 1 m/s², a car at 3, and an airliner in a steep bank of 40° at 8.
constexpr UniformRange ship_accel_mps2{1, 3};
constexpr UniformRange aircraft_accel_mps2{8, 60};
constexpr UniformRange other_accel_mps2{3, unlimited};
constexpr double max_over_sustained_accel = 2;

/// Of reports that are close in time and imply more acceleration than this, one is dropped.
constexpr double slow_crowded_accel_mps2 = 3;
constexpr double fast_crowded_accel_mps2 = 30;

/// A target may go this many times its median speed, or the speed that it reports, before a report is an outlier.
constexpr double max_over_median_speed = 3;
constexpr double max_over_reported_speed = 1.5;

/// A track that passes closer to a report than this counts as passing through it.
constexpr double min_counted_miss_m = 0.1;

/// A report's place at height 0, with its reported velocity.
struct Sample : Knot {
  const Report* report;
  Vec3 shift;  ///< How far it has been moved.
};

std::vector<Knot> knots_of(std::span<const Sample> samples) { return {samples.begin(), samples.end()}; }

/// The speed that two reports both claim, or 0 if one has none.
double claimed_speed(const Sample& from, const Sample& to) {
  const bool both_claim = from.report->speed_mps + to.report->speed_mps >= 0;
  return both_claim ? std::min({from.report->speed_mps, to.report->speed_mps, aircraft_mps}) : 0;
}

Vec3 parabola_velocity(std::span<const Sample> stretch, std::size_t i) {
  if (stretch.size() == 2) return mean_velocity(stretch[0], stretch[1]);
  const std::span three = stretch.subspan(std::clamp<std::size_t>(i, 1, stretch.size() - 2) - 1, 3);
  const Vec3 in = mean_velocity(three[0], three[1]);
  const double fraction =
      (2 * stretch[i].time_s - three[0].time_s - three[1].time_s) / (three[2].time_s - three[0].time_s);
  return in + (mean_velocity(three[1], three[2]) - in) * fraction;
}

class TrackCleaner {
 public:
  TrackCleaner(bool on_globe, Craft craft, const Cleaning& cleaning, Repairs& repairs)
      : on_globe_(on_globe), craft_(craft), cleaning_(cleaning), repairs_(repairs) {}

  CleanTrack clean(const std::vector<Report>& reports) {
    for (const Report& report : reports) samples_.push_back(sample_of(report));
    has_heights_ = std::ranges::any_of(reports, [](const Report& report) { return std::abs(report.location.z) > 0; });
    // A ship repeats a position only for seconds, and that counts as jitter.
    if (craft_ != Craft::vessel) repairs_.stale += drop(stale_reports(knots_of(samples_), noise_m, ship_mps));
    if (has_heights_ && on_globe_) drop_spoofed();
    const double usual_mps = top_speed();
    const bool is_fast = usual_mps > 2 * ship_mps;
    drop_outliers(usual_mps);
    drop_repeats();
    speed_mps_ = cleaning_.max_speed_mps.value_or(shown_speed(usual_mps));
    drop_outliers(speed_mps_);
    remove_jitter();
    scatter_m_ = min_of(position_noise_m(knots_of(samples_)), noise_m);
    accel_mps2_ = cleaning_.max_accel_mps2.value_or(top_accel(is_fast));
    drop_crowded(max_of(accel_mps2_, is_fast ? fast_crowded_accel_mps2 : slow_crowded_accel_mps2));
    drop_spikes();
    each_stretch([&](std::span<const Sample> stretch) {
      if (stretch.size() > 1) return fit(stretch);
      ++repairs_.lone;
    });
    return std::move(track_);
  }

 private:
  Sample sample_of(const Report& report) const {
    const Vec3& location = report.location;
    const Axes axes = on_globe_ ? axes_at({location.y, location.x}) : Axes{};
    const double course = report.speed_mps == 0 ? 0 : report.course_deg * degree;
    return {{report.time_s, on_globe_ ? to_ecef(NVector{axes.up, 0}) : Vec3{location.x, location.y, 0},
             axes.outward({std::sin(course), std::cos(course), 0}) * report.speed_mps},
            &report};
  }

  double top_speed() const {
    if (std::ranges::any_of(samples_, [](const Sample& sample) { return sample.report->location.z > 0; }))
      return aircraft_mps;
    std::vector<double> speeds;
    for (std::size_t i = 1; i < samples_.size(); ++i) {
      if (samples_[i].time_s > samples_[i - 1].time_s)
        speeds.push_back(length(mean_velocity(samples_[i - 1], samples_[i])));
    }
    if (speeds.empty()) return ship_mps;
    const auto middle = speeds.begin() + (std::ssize(speeds) - 1) / 2;
    std::ranges::nth_element(speeds, middle);
    return std::clamp(max_over_median_speed * *middle, ship_mps, aircraft_mps);
  }

  /// The limit of speed, once the reports that no such craft could reach are gone.
  double shown_speed(double usual_mps) const {
    // Over a longer time noise hides no speed, and a few jumps of the position would pass for it.
    constexpr double max_thinned_speed_s = 8;
    double shown_mps = sustained_motion(knots_of(samples_), noise_m, max_thinned_speed_s).speed_mps;
    for (std::size_t i = 1; i < samples_.size(); ++i) {
      shown_mps = max_of(shown_mps, min_of(claimed_speed(samples_[i - 1], samples_[i]),
                                           length(mean_velocity(samples_[i - 1], samples_[i]))));
    }
    const double always_mps =
        usual_mps == ship_mps && craft_ == Craft::vessel ? usual_ship_mps : min_of(usual_mps, usual_aircraft_mps);
    return std::clamp(max_over_shown_speed * shown_mps, always_mps, aircraft_mps);
  }

  /// Jitter in the times scatters the positions in flight far more than those on the ground.
  double scatter_in_flight_m() const {
    std::vector<Knot> flying;
    for (std::size_t i = 2; i < samples_.size(); ++i) {
      if (length(mean_velocity(samples_[i - 2], samples_[i])) > ship_mps) flying.push_back(samples_[i - 1]);
    }
    return min_of(position_noise_m(flying), fast_noise_m);
  }

  /// Rescue aircraft send AIS too, so what is fast or flies is an aircraft.
  double top_accel(bool is_fast) const {
    UniformRange range = craft_ == Craft::vessel ? ship_accel_mps2 : other_accel_mps2;
    if (is_fast || craft_ == Craft::airborne) range = aircraft_accel_mps2;
    if (craft_ == Craft::unknown) range.high = unlimited;
    const double scatter_m = is_fast ? max_of(scatter_m_, scatter_in_flight_m()) : scatter_m_;
    return std::clamp(max_over_sustained_accel * sustained_motion(knots_of(samples_), scatter_m).accel_mps2, range.low,
                      range.high);
  }

  /// Returns how many it has dropped.
  std::int64_t drop(const std::vector<bool>& marked) {
    std::vector<Sample> kept;
    for (std::size_t i = 0; i < marked.size(); ++i) {
      if (!marked[i]) kept.push_back(samples_[i]);
    }
    samples_ = std::move(kept);
    return std::ssize(marked) - std::ssize(samples_);
  }

  void drop_spoofed() {
    std::vector<double> heights_m(samples_.size());
    std::ranges::transform(samples_, heights_m.begin(), [](const Sample& own) { return own.report->location.z; });
    repairs_.spoofed += drop(spoofed_reports(knots_of(samples_), heights_m));
  }

  void drop_outliers(double usual_mps) {
    const std::vector<bool> kept = heaviest_chain(std::vector(samples_.size(), 1.0), [&](int first, int second) {
      const Sample& from = samples_[first];
      const Sample& to = samples_[second];
      const double speed =
          cleaning_.max_speed_mps.value_or(max_of(usual_mps, max_over_reported_speed * claimed_speed(from, to)));
      return length(to.position - from.position) <= speed * (to.time_s - from.time_s + jitter_s) + jitter_m;
    });
    std::vector<Sample> chain;
    for (std::size_t i = 0; i < kept.size(); ++i)
      kept[i] ? chain.push_back(samples_[i]) : track_.outliers.push_back(*samples_[i].report);
    samples_ = std::move(chain);
  }

  void drop_repeats() {
    std::vector<Sample> chain;
    for (const Sample& sample : samples_) {
      if (chain.empty() || chain.back().time_s != sample.time_s) {
        chain.push_back(sample);
      } else {
        ++repairs_.repeats;
        repairs_.conflicts += sample.position == chain.back().position ? 0 : 1;
      }
    }
    samples_ = std::move(chain);
  }

  /// Moves each report to where the craft was at the report's time.
  void remove_jitter() {
    const std::vector<double> delays_s = report_delays_s(knots_of(samples_));
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      if (delays_s[i] == 0) continue;
      samples_[i].shift = samples_[i].velocity * delays_s[i];
      samples_[i].position = samples_[i].position + samples_[i].shift;
    }
  }

  /// Times of reception jitter, so three reports that are close in time can imply any acceleration.
  void drop_crowded(double accel_mps2) {
    const auto is_jerk = [&](const Knot& first, const Knot& second, const Knot& third) {
      return min_of(second.time_s - first.time_s, third.time_s - second.time_s) < 3 * jitter_s &&
             certain_accel_mps2(first, second, third, scatter_m_) > accel_mps2;
    };
    std::vector<Sample> chain;
    for (const Sample& sample : samples_) {
      bool fits = true;
      for (; fits && chain.size() > 1 && is_jerk(chain.end()[-2], chain.back(), sample); ++repairs_.crowded) {
        fits = sample.time_s - chain.back().time_s >= chain.back().time_s - chain.end()[-2].time_s;
        if (fits) chain.pop_back();
      }
      if (fits) chain.push_back(sample);
    }
    samples_ = std::move(chain);
  }

  void drop_spikes() {
    std::vector<Sample> chain;
    each_stretch([&](std::span<const Sample> stretch) {
      const std::vector<bool> kept = without_spikes(knots_of(stretch), {accel_mps2_, noise_m, noise_s});
      for (std::size_t i = 0; i < kept.size(); ++i) {
        if (kept[i]) chain.push_back(stretch[i]);
      }
    });
    repairs_.spikes += std::ssize(samples_) - std::ssize(chain);
    samples_ = std::move(chain);
  }

  /// Visits the runs of reports between the gaps.
  template <class Visit>
  void each_stretch(Visit visit) const {
    for (auto first = samples_.begin(); first != samples_.end();) {
      auto end = first + 1;
      while (end != samples_.end() && end->time_s - end[-1].time_s <= cleaning_.max_gap_s) ++end;
      visit(std::span(first, end));
      first = end;
    }
  }

  /// The velocity of a parabola through the nearest three reports, moved to the reported one as far as the acceleration
  /// allows. It is held to three times the slower neighbouring secant, beyond which a cubic overshoots.
  Vec3 velocity_at(std::span<const Sample> stretch, std::size_t i) const {
    const Knot& at = stretch[i];
    const Knot& before = stretch[i > 0 ? i - 1 : 1];
    const Knot& after = stretch[i + 1 < stretch.size() ? i + 1 : i - 1];
    const Vec3 in = mean_velocity(before, at);
    const Vec3 out = mean_velocity(at, after);
    const double in_s = std::abs(at.time_s - before.time_s);
    const double out_s = std::abs(after.time_s - at.time_s);
    const Vec3 up = on_globe_ ? n_vector_of(at.position).up : Vec3{0, 0, 1};
    const Vec3 even = across(parabola_velocity(stretch, i), up);
    const double surprise = length(at.velocity - even);
    const double allowed = accel_mps2_ * min_of(in_s, out_s) / 6;
    Vec3 velocity = at.velocity;
    if (!(surprise <= allowed))
      velocity = std::isnan(surprise) ? even : even + (velocity - even) * (allowed / surprise);
    const double limit = 3 * min_of(length(in), length(out));
    return length(velocity) > limit ? velocity * (limit / length(velocity)) : velocity;
  }

  void fit(std::span<const Sample> stretch) {
    const std::size_t count = stretch.size();
    std::vector<Knot> level = knots_of(stretch);
    for (std::size_t i = 0; i < count; ++i) level[i].velocity = velocity_at(stretch, i);
    std::vector<int> cuts = limit_spline(level, std::vector(count - 1, SplineLimits{accel_mps2_, speed_mps_}));
    const CleanHeights heights = fit_heights(stretch, level);
    const std::size_t first = track_.fixes.size();
    for (std::size_t i = 0; i < count; ++i) {
      const Knot& height = heights.knots[i];
      track_.fixes.push_back({level[i].time_s, level[i].position, level[i].velocity, height.position.z,
                              height.velocity.z, i + 1 == count});
      track_.on_ground.push_back(stretch[i].report->location.z == 0 || height.position.z == 0);
      const double miss_m = std::hypot(length(level[i].position - stretch[i].position + stretch[i].shift),
                                       std::isnan(heights.kept_m[i]) ? 0 : height.position.z - heights.kept_m[i]);
      repairs_.moved += miss_m > min_counted_miss_m ? 1 : 0;
      repairs_.max_moved_m = max_of(repairs_.max_moved_m, miss_m);
    }
    cuts.insert(cuts.end(), heights.excessive.begin(), heights.excessive.end());
    for (const int cut : cuts) repairs_.cuts += std::exchange(track_.fixes[first + cut].gap_after, true) ? 0 : 1;
    repairs_.heights += heights.wrong;
    repairs_.max_speed_mps = max_of(repairs_.max_speed_mps, speed_mps_);
    repairs_.max_climb_mps = max_of(repairs_.max_climb_mps, heights.limits.speed_mps);
    repairs_.max_accel_mps2 = max_of(
        repairs_.max_accel_mps2, cleaning_.max_accel_mps2.value_or(std::hypot(accel_mps2_, heights.limits.accel_mps2)));
  }

  CleanHeights fit_heights(std::span<const Sample> stretch, std::span<const Knot> level) const {
    if (!has_heights_) return {std::vector<Knot>(stretch.size()), std::vector<double>(stretch.size()), 0, {0, 0}};
    std::vector<Knot> heights;
    for (const Sample& sample : stretch)
      heights.push_back({sample.time_s, {0, 0, sample.report->location.z}, {0, 0, sample.report->climb_mps}});
    if (std::ranges::all_of(heights, [](const Knot& knot) { return std::isnan(knot.position.z); }))
      heights[0].position.z = nearest_height_m(stretch[0]);
    return clean_heights(std::move(heights), level,
                         {cleaning_.max_climb_mps, cleaning_.max_accel_mps2, on_globe_, craft_ == Craft::airborne});
  }

  /// A stretch without heights keeps the last one, or else takes the first that is reported.
  double nearest_height_m(const Sample& start) const {
    if (!track_.fixes.empty()) return track_.fixes.back().height_m;
    const auto later = std::ranges::find_if(samples_, [&](const Sample& sample) {
      return sample.time_s > start.time_s && !std::isnan(sample.report->location.z);
    });
    return later == samples_.end() ? 0 : later->report->location.z;
  }

  bool on_globe_;
  Craft craft_;
  const Cleaning& cleaning_;
  Repairs& repairs_;
  std::vector<Sample> samples_;
  bool has_heights_ = false;
  double scatter_m_ = 0;
  double speed_mps_ = 0;
  double accel_mps2_ = 0;
  CleanTrack track_;
};

}  // namespace

CleanTrack clean_track(std::vector<Report> reports, bool on_globe, Craft craft, const Cleaning& cleaning,
                       Repairs& repairs) {
  std::ranges::stable_sort(reports, {}, &Report::time_s);
  return TrackCleaner(on_globe, craft, cleaning, repairs).clean(reports);
}

}  // namespace wakeline::motion

#include "kernels/imaging/autofocus/autofocus.hpp"

#include <numeric>

#include "kernels/imaging/autofocus/bright_points.hpp"
#include "kernels/imaging/autofocus/contributions.hpp"
#include "kernels/imaging/autofocus/jitter.hpp"
#include "kernels/imaging/autofocus/paired_echoes.hpp"
#include "kernels/imaging/autofocus/phase_gradient.hpp"

namespace wakeline::imaging {
namespace {

struct AutofocusCuts {
  /// Each round chooses the points again, in an image that the round before has sharpened.
  int max_rounds = 5;
  std::size_t max_points = 128;
  /// This bounds the memory for the contributions, of all points together.
  std::size_t max_contributions = 1 << 25;
  std::size_t max_sampled_pulses = 256;
  /// A round's estimate is kept only if the image's squared powers grow by this factor. Fitting clutter gains less.
  double min_gain = 1.02;
  /// In the end, one of this many of the brightest points must be a lone point in focus.
  std::size_t witnesses = 8;
  /// The images only have to show where the bright points are.
  double accuracy_db = 35;
  /// At a strip's ends few points are lit, and the estimate may stray. A pulse does not count for the image's shift if
  /// it strays this many times as far as the median one. The fit is repeated without those, so many times.
  double max_stray = 5;
  int shift_fits = 4;
  /// The width of a range strip, in cells of resolution.
  double strip_cells = 1.5;
};

constexpr AutofocusCuts cuts;

/// Makes `values` orthogonal to `direction`, with these weights.
void remove_part(std::vector<double>& values, const std::vector<double>& direction,
                 const std::vector<double>& weights) {
  double product = 0;
  double square = 1e-300;
  for (std::size_t i = 0; i < values.size(); ++i) {
    product += weights[i] * direction[i] * values[i];
    square += weights[i] * direction[i] * direction[i];
  }
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= product / square * direction[i];
}

void leave_out_strays(const std::vector<double>& values, std::vector<double>& weights) {
  std::vector<double> sizes;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (weights[i] > 0) sizes.push_back(std::abs(values[i]));
  }
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i]) > cuts.max_stray * *median) weights[i] = 0;
  }
}

class Autofocus {
 public:
  Autofocus(Backend backend, const AutofocusInput& input)
      : backend_(backend),
        input_(input),
        imager_(backend, settings_, std::bind_front(&Autofocus::surface_of, this), input.still_working) {
    input.for_each_view(std::bind_front(&Autofocus::note_pulses, this));
  }

  PathErrors run() {
    State state{{std::vector<double>(tracks_.size())}};
    if (tracks_.empty()) return state.found;
    ImageSurvey whole;
    for (const Patch& patch : input_.patches) add_to_survey({&patch, 1}, state.found.errors_m, whole);
    state.points = brightest_points(whole);
    if (state.points.empty()) return state.found;
    for (const BrightPoint& point : state.points) {
      if (std::ranges::count(surroundings_, point.surroundings) == 0) surroundings_.push_back(point.surroundings);
    }
    state.squared_power = survey(state.found.errors_m).squared_power;

    // Jitter goes first, since the sum of a phase gradient slips by whole turns over it.
    if (std::optional<State> steadied = improve(state, estimate_jitter, cuts.min_gain)) state = std::move(*steadied);
    return focus_points(state).value_or(state).found;
  }

 private:
  struct TrackPoint {
    Vec3 phase_centre;
    double travel;         ///< The distance along the track, in mean steps between pulses.
    double radians_per_m;  ///< The phase that backprojection takes out of the middle of the band, for a metre of path.
  };

  /// An estimate, and the bright points and the sharpness of the image that it gives.
  struct State {
    PathErrors found;
    std::vector<BrightPoint> points;
    double squared_power = 0;
  };

  using Rows = std::vector<std::vector<Complex>>;

  void note_pulses(const PulsesView& view) {
    const RangeAxis axis(view.signal, 1);
    const auto [low, high] = view.signal.band();
    for (std::size_t row = 0; row < view.pulses.size(); ++row) {
      const Pulse& pulse = view.pulses[row];
      const CompressedPulse compressed = axis.compressed(pulse);
      if (tracks_.size() % sampling_stride_ == 0)
        sampled_.push_back(
            {pulse.antennas, view.illumination, cuts.strip_cells / ((high - low) * compressed.segments_per_m)});
      if (sampled_.size() > cuts.max_sampled_pulses) {
        for (std::size_t i = 1; 2 * i < sampled_.size(); ++i) sampled_[i] = sampled_[2 * i];
        sampled_.resize((sampled_.size() + 1) / 2);
        sampling_stride_ *= 2;
      }
      const double middle = view.signal.domain == Domain::frequency ? 0 : (low + high) / 2 / pulse.step;
      const double carrier = view.signal.domain == Domain::real_time ? 0 : compressed.turns_per_m;
      tracks_.push_back({(pulse.antennas.tx + pulse.antennas.rx) * 0.5,
                         static_cast<double>(view.numbers[row]) + pulse.lead,
                         2 * geometry::pi * (carrier + middle / view.signal.wave_speed_mps)});
    }
  }

  std::vector<BrightPoint> brightest_points(const ImageSurvey& image) const {
    return choose_points(image.points, sampled_,
                         std::clamp<std::size_t>(cuts.max_contributions / tracks_.size(), 1, cuts.max_points));
  }

  /// Runs the rounds of phase gradient autofocus, and returns nothing unless they end with a point in focus.
  std::optional<State> focus_points(const State& first) {
    std::optional<State> state = improve(first, estimate_phase_error, cuts.min_gain);
    if (!state) return state;
    for (int round = 1; round < cuts.max_rounds; ++round) {
      std::optional<State> next = improve(*state, estimate_phase_error, 1);
      if (!next) break;
      *state = std::move(*next);
    }
    std::vector<BrightPoint> witnesses = state->points;
    witnesses.resize(std::min(witnesses.size(), cuts.witnesses));
    return has_steady_point(contributions(state->found.errors_m, witnesses)) ? state : std::nullopt;
  }

  /// Adds an estimate of the phase error, and returns nothing unless the image gets sharper by `min_gain`.
  std::optional<State> improve(const State& state, std::vector<double> (*estimate)(const Rows&), double min_gain) {
    if (state.points.empty()) return std::nullopt;
    const Rows rows = contributions(state.found.errors_m, state.points);
    std::vector<double> errors = estimate(rows);
    if (errors == std::vector<double>(errors.size())) return std::nullopt;
    // An estimate may slip where an earlier one has left a jump, so their sum is unwrapped.
    const auto earlier_rad = [&](std::size_t i) { return -state.found.errors_m[i] * tracks_[i].radians_per_m; };
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] += earlier_rad(i);
    errors = without_slips(errors);
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] -= earlier_rad(i);
    if (is_made_by_reflectors(rows, errors)) return std::nullopt;
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] /= -tracks_[i].radians_per_m;
    remove_shift(errors, state.points[0].position, rows);
    std::ranges::transform(errors, state.found.errors_m, errors.begin(), std::plus());
    const ImageSurvey sharper = survey(errors);
    const double gain = sharper.squared_power / state.squared_power;
    if (!(gain > min_gain)) return std::nullopt;
    return State{{errors, state.points.size(), state.found.sharpness_gain * gain},
                 brightest_points(sharper),
                 sharper.squared_power};
  }

  Surface surface_of(const Patch& patch) const {
    return surfaces_[std::ranges::find(patches_, patch) - patches_.begin()];
  }

  ImageSurvey survey(const std::vector<double>& errors_m) {
    ImageSurvey image;
    add_to_survey(surroundings_, errors_m, image);
    return image;
  }

  void for_each_corrected(const std::vector<double>& errors_m,
                          const std::function<void(const PulsesView&)>& take) const {
    input_.for_each_view([&, index = std::size_t{0}](const PulsesView& view) mutable {
      std::vector<Pulse> pulses(view.pulses.begin(), view.pulses.end());
      for (Pulse& pulse : pulses) pulse.path_error_m += errors_m[index++];
      PulsesView corrected = view;
      corrected.pulses = pulses;
      take(corrected);
      input_.still_working();
    });
  }

  void add_to_survey(std::span<const Patch> patches, const std::vector<double>& errors_m, ImageSurvey& image) {
    if (!std::ranges::equal(patches, patches_)) {
      patches_.assign(patches.begin(), patches.end());
      surfaces_.resize(patches.size());
      std::ranges::transform(patches, surfaces_.begin(), input_.surface_of);
    }
    imager_.begin(patches);
    for_each_corrected(errors_m, [&](const PulsesView& view) { imager_.add(view, {}); });
    for (std::size_t i = 0; i < patches.size(); ++i) {
      std::vector<Complex> pixels(patches[i].pixels());
      imager_.copy_pixels(i, 0, patches[i].rows, pixels.data());
      image.add(patches[i], surfaces_[i], pixels);
    }
  }

  Rows contributions(const std::vector<double>& errors_m, const std::vector<BrightPoint>& points) const {
    std::vector<Vec3> positions(points.size());
    std::ranges::transform(points, positions.begin(), &BrightPoint::position);
    ContributionReader reader(backend_, settings_, positions);
    Rows rows;
    for_each_corrected(errors_m, [&](const PulsesView& view) { reader.read(view, rows); });
    return rows;
  }

  /// Takes out the part of an error that would only move the image, so that it stays where the given path puts it.
  /// Each pulse counts by the number of points that it illuminates, since nothing is known of the others.
  void remove_shift(std::vector<double>& error_m, const Vec3& point, const Rows& rows) const {
    std::vector<double> weights(error_m.size());
    for (const std::vector<Complex>& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) weights[i] += norm(row[i]) > 0 ? 1 : 0;
    }
    const bool is_strip = sampled_[0].illumination.beam.exists();
    const Vec3 forward = tracks_[tracks_.size() / 2].phase_centre - point;
    const Vec3 sideways = cross(forward, {0, 0, 1});
    // These are the changes of the paths for a move along the middle line of sight, and for one across it.
    std::vector<double> along;
    std::vector<double> aside;
    for (const TrackPoint& track : tracks_) {
      const Vec3 sight = unit(point - track.phase_centre);
      along.push_back(is_strip ? 1 : sight.x * forward.x + sight.y * forward.y);
      aside.push_back(is_strip ? track.travel : dot(sight, sideways));
    }
    for (int fit = 0; fit < (is_strip ? cuts.shift_fits : 1); ++fit) {
      if (fit > 0) leave_out_strays(error_m, weights);
      remove_part(aside, along, weights);
      for (const std::vector<double>& shift : {std::vector<double>(error_m.size(), 1), along, aside})
        remove_part(error_m, shift, weights);
    }
  }

  Backend backend_;
  const AutofocusInput& input_;
  /// The taper keeps a bright point's side lobes from passing for points of other range strips.
  ImagerSettings settings_{.range_taper = Taper::taylor(), .accuracy_db = cuts.accuracy_db};
  Imager imager_;
  std::vector<TrackPoint> tracks_;
  std::vector<SampledPulse> sampled_;
  std::size_t sampling_stride_ = 1;
  std::vector<Patch> surroundings_;  ///< The patches about the first image's bright points.
  /// The imager has these patches, which lie on these surfaces.
  std::vector<Patch> patches_;
  std::vector<Surface> surfaces_;
};

}  // namespace

PathErrors find_path_errors(Backend backend, const AutofocusInput& input) { return Autofocus(backend, input).run(); }

}  // namespace wakeline::imaging

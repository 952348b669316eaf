#include "kernels/radar/ambiguity/ambiguity.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <limits>
#include <stdexcept>

namespace wakeline::radar {
namespace {

constexpr int max_batches = 1 << 27;

std::vector<Complex> line_factors(const DopplerGrid& grid, int highest_line) {
  std::vector<Complex> factors;
  for (int line = -highest_line; line <= highest_line; ++line) {
    const std::complex<double> factor = 1.0 / grid.gain(line);
    factors.push_back(narrow({factor.real(), factor.imag()}));
  }
  return factors;
}

WAKELINE_VECTORISED void scale_line(const LinesStep step, int line) {
  Complex* __restrict const cells = step.map + std::ptrdiff_t{line} * step.shape.delays;
  const Complex* const lags = step.row(line);
  const Complex factor = step.factors[line];
  for (int d = 0; d < step.delays; ++d) cells[d] = lags[d] * factor;
}

}  // namespace

Ambiguity::Plan Ambiguity::cheapest_plan(const AmbiguitySettings& settings) {
  const auto [delays, highest_line] = settings.shape;
  if (settings.samples < 1 || delays < 1 || highest_line < 0)
    throw std::invalid_argument("a map needs samples and cells");
  Plan best{};
  double min_cost = std::numeric_limits<double>::infinity();
  // Counts of 4, 5, 6 or 7 times a power of two transform quickly.
  for (int count = 1; count <= max_batches; count += std::max(1, static_cast<int>(std::bit_floor(1U * count)) / 4)) {
    auto grid = DopplerGrid::for_lines(settings.samples, count, highest_line, settings.error);
    for (int size = shortest_batch_fft; grid && size <= longest_batch_fft; size *= 2) {
      const int capacity = size + 1 - grid->batch_samples();
      if (capacity < 1) continue;
      grid->batches.fft_size = size;
      const std::size_t affordable = settings.workspace_bytes / sizeof(Complex) / count;
      const int widest = static_cast<int>(std::clamp<std::size_t>(affordable, 1, capacity));
      const int passes = (delays + widest - 1) / widest;
      const Plan plan{*grid, (delays + passes - 1) / passes};
      // Each lag is written, transformed and read again, which takes about as long as five points of a transform.
      const double cost = passes * (3 * grid->batches.cost() + 5.0 * count * plan.delays_per_pass);
      if (cost < min_cost) min_cost = cost, best = plan;
    }
  }
  if (best.delays_per_pass == 0) throw std::invalid_argument("no grid gives a map with so small an error");
  return best;
}

Ambiguity::Ambiguity(Backend backend, const AmbiguitySettings& settings)
    : Ambiguity(backend, settings, {backend, settings.window, settings.samples}) {}

Ambiguity::Ambiguity(Backend backend, const AmbiguitySettings& settings, WindowTable window)
    : shape_(settings.shape),
      plan_(cheapest_plan(settings)),
      window_(std::move(window)),
      step_(GridStep::on(plan_.grid, plan_.delays_per_pass)),
      factors_(upload(backend, line_factors(plan_.grid, shape_.highest_line))),
      lags_(backend, std::size_t{1} * step_.batches.count * step_.delays),
      doppler_fft_(backend, step_.batches.count, step_.delays, Fft::Along::columns) {
  step_.taper = window_.weights();
  step_.lags = lags_.data();
}

void Ambiguity::compute(std::span<const Complex> reference, std::span<const Complex> surveillance,
                        std::span<Complex> map, Stream& stream) {
  const std::ptrdiff_t history = std::ssize(reference) - std::ssize(surveillance);
  if (std::ssize(surveillance) != step_.batches.samples || (history != 0 && history != shape_.delays - 1) ||
      std::ssize(map) != shape_.cells()) {
    throw std::invalid_argument("the signals or the map differ in size from the ambiguity's settings");
  }
  const int width = plan_.delays_per_pass;
  for (int done = 0; done < shape_.delays; done += width) {
    // The last pass steps back to be as wide as the others.
    const int first = std::min(done, shape_.delays - width);
    step_.reference = reference.data() + (history - first);
    step_.first_reference = static_cast<int>(first - history);
    step_.signal = surveillance.data();
    stream.run(step_);
    doppler_fft_(lags_.data(), stream);
    stream.run(LinesStep{shape_, step_.batches.count, width, lags_.data(), factors_.data(), map.data() + first});
  }
}

void run_on_cpu(const LinesStep& step) {
  const int lines = step.shape.lines();
#pragma omp parallel for
  for (int line = 0; line < lines; ++line) scale_line(step, line);
}

}  // namespace wakeline::radar

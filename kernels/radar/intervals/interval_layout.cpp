#include "kernels/radar/intervals/interval_layout.hpp"

#include <algorithm>
#include <cmath>

namespace wakeline::radar::intervals {
namespace {

/// The margin has what the resampler reads, and lets a worker correct the clock by 16 samples over an interval.
int margin_for(const Drift& drift, int samples) {
  constexpr int granule = 32;
  const int needed = ResampleStep::taps / 2 + 8 + static_cast<int>(std::abs(drift.clock) * samples / 2);
  return (needed / granule + 1) * granule;
}

}  // namespace

IntervalLayout::IntervalLayout(const RadarOptions& options, const Band& band, const ChainSettings& chain,
                               SampleRange run, std::int64_t first, Synchroniser* synchroniser)
    : range{first, first + chain.detection.samples}, aligned{{{range.first, range.end, 0}}}, history(chain.history()) {
  if (synchroniser == nullptr) return;
  const int samples = chain.detection.samples;
  aligned = synchroniser->follow(first, samples,
                                 {options.max_offset, band.likely_frequency_hz() / band.rate_hz,
                                  chain.detection.shape.highest_line / static_cast<double>(samples)});
  margin = margin_for(aligned.drift, samples);
  const std::vector<int>& clutter = synchroniser->paths().clutter();
  if (chain.clutter_delays > 0 && options.clutter_delays == 0 && samples >= min_survey_samples) {
    for (const int window : radar::far_windows(clutter, chain.clutter_delays)) {
      if (window > max_survey_reach) continue;
      far_windows.push_back(window);
      history = std::max(history, window + window_taps - 1);
    }
  }
  find_empty_ranges(run);
  add_blanks(run, clutter);
}

void IntervalLayout::find_empty_ranges(SampleRange run) {
  for (const AlignedPart& part : aligned.parts) {
    const std::int64_t shift = part.offset.value_or(run.end - with_margins(part).first);
    for (const SampleRange missing : {SampleRange{part.first, std::clamp(run.first - shift, part.first, part.end)},
                                      SampleRange{std::clamp(run.end - shift, part.first, part.end), part.end}}) {
      if (missing.size() > 0) empty.push_back(missing);
    }
  }
}

/// Blanks each range without samples, and the longest clutter delay after it, where the clutter's fit is invalid.
void IntervalLayout::add_blanks(SampleRange run, std::span<const int> clutter) {
  std::vector<SampleRange> breaks = empty;
  for (const std::int64_t edge : {run.first, run.end}) breaks.push_back({edge, edge});
  std::int64_t last_path = 0;
  for (const int delay : clutter) last_path = std::max<std::int64_t>(last_path, delay);
  const std::int64_t before = std::min<std::int64_t>(margin, range.size() / 64);
  const std::int64_t after = std::min(margin + last_path, range.size() / 16);
  for (const SampleRange& missing : breaks) {
    const SampleRange blank{std::max(range.first, missing.first - before), std::min(range.end, missing.end + after)};
    if (blank.size() > 0)
      blanks.push_back({static_cast<int>(blank.first - range.first), static_cast<int>(blank.end - range.first)});
  }
}

}  // namespace wakeline::radar::intervals

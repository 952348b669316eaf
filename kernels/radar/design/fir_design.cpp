#include "kernels/radar/design/fir_design.hpp"

#include <algorithm>

#include "kernels/radar/fir.hpp"
#include "kernels/radar/intervals/refusal.hpp"

namespace wakeline::radar {

/// The default transition is this fraction of the cut-off.
constexpr double transition_fraction = 0.4;

int LowPassOptions::decimation(double rate_hz) const {
  const int factor =
      decimate > 0 ? decimate
                   : static_cast<int>(std::clamp<double>(rate_hz / bandwidth.value_or(rate_hz), 1, max_decimation));
  if (rate_hz / factor < 1)
    throw intervals::refusal("keeping one sample in ", factor, " would bring the rate under 1 Hz");
  return factor;
}

FirDesign LowPassOptions::low_pass(double rate_hz, std::string_view transition_name) const {
  const int factor = decimation(rate_hz);
  const double edge_hz = cutoff.value_or(bandwidth.value_or(rate_hz) / 2);
  if (edge_hz > rate_hz / 2)
    throw intervals::refusal("a cut-off of ", edge_hz, " Hz is above half the sample rate of ", rate_hz, " Hz");
  if (edge_hz == rate_hz / 2) return {{{1, 0}}, factor};
  const double slope = std::min(transition.value_or(transition_fraction * edge_hz) / rate_hz, 0.5);
  if (low_pass_taps(slope) > most_taps) {
    throw intervals::refusal("a transition of ", slope * rate_hz, " Hz at ", rate_hz, " Hz needs ",
                             low_pass_taps(slope), " taps, and the limit is ", most_taps, "; widen ", transition_name,
                             ", or filter in two stages");
  }
  return {design_low_pass(edge_hz / rate_hz, slope), factor, edge_hz / rate_hz + slope / 2};
}

}  // namespace wakeline::radar

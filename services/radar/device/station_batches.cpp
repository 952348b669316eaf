#include "services/radar/device/station_batches.hpp"

#include <algorithm>

namespace wakeline::radar {

void StationBatches::prepare(std::size_t band_stations, Context& context) {
  // So many batches overlap their uploads, solvers and transforms. More would only make each smaller.
  constexpr int max_band_batches = 4;
  // With the default `in_flight`, so many lanes fill each of those batches.
  constexpr std::size_t lanes_per_in_flight = 8;
  if (context.backend() != Backend::cuda) return;
  const int in_flight = context.in_flight();
  wanted_lanes_ = std::min(band_stations, lanes_per_in_flight * in_flight);
  if (!batcher_) batcher_.emplace(in_flight);
  batcher_->set_unused_streams(std::cmp_greater(band_stations, in_flight) ? std::max(0, in_flight - max_band_batches)
                                                                          : 0);
}

}  // namespace wakeline::radar

#include "services/radar/device/station_batches.hpp"

#include <algorithm>

namespace wakeline::radar {

void StationBatches::expect(std::size_t band_stations, Context& context) {
  // So many batches overlap their uploads, solvers and transforms. More would only make each smaller.
  constexpr int max_band_batches = 4;
  // With the default `in_flight`, this fills each of those batches.
  constexpr std::size_t stations_per_bunch_in_flight = 8;
  if (context.backend() != Backend::cuda) return;
  const int in_flight = context.in_flight();
  wanted_lanes_ = std::min(band_stations, stations_per_bunch_in_flight * in_flight);
  if (!batcher_)
    batcher_.emplace(std::cmp_greater(band_stations, in_flight) ? std::min(in_flight, max_band_batches) : in_flight);
}

}  // namespace wakeline::radar

#include "kernels/tracks/finder/search/slot_list.hpp"

#include "common/compute/each.hpp"

namespace wakeline::tracks {

void list_accepted(const FinderView& view, SlotList accepted, Stream& stream) {
  for (const bool plain : {false, true}) stream.run(Each<ListAcceptedStep>{{view, accepted, plain}, view.slot_count});
}

}  // namespace wakeline::tracks

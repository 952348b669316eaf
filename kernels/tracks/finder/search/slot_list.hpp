#pragma once

#include "common/compute/atomics.hpp"
#include "kernels/tracks/finder/search/finder_view.hpp"

/// Most slots are vacant. A costly step runs over a list of the others, so that a GPU's warps are full.
namespace wakeline::tracks {

/// Some slots, in no order. Its count starts at 0.
struct SlotList {
  std::int32_t* slots;
  std::int32_t* count;

  WAKELINE_HOST_DEVICE void add(int slot) const { slots[atomic::add(*count, 1)] = slot; }
};

/// Runs for each slot, and lists those that have been accepted.
struct ListAcceptedStep {
  const Standing* standings;
  SlotList accepted;

  WAKELINE_HOST_DEVICE void operator()(int slot) const {
    if (standings[slot] == Standing::accepted) accepted.add(slot);
  }
};

/// Runs a step for each slot of a list. It is itself run for as many indices as the list can hold.
template <class Step>
struct Listed {
  Step step;
  SlotList list;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    if (index < *list.count) step(list.slots[index]);
  }
};

}  // namespace wakeline::tracks

#include "services/radar/device/interval_cut.hpp"

#include <array>

namespace wakeline::radar {

IntervalCut::IntervalCut(SampleQueue& queue, std::vector<int> channels, const intervals::IntervalLayout& layout,
                         int lead, FramePool& frames)
    : queue_(&queue), frames_(&frames), channels_(std::move(channels)), layout_(layout) {
  arrays_.push_back(queue.share(channels_[0], first_of(0), layout.range.size() + layout.history + lead));
  for (std::size_t array = 1; array < channels_.size(); ++array) {
    arrays_.push_back(queue.share(channels_[array], first_of(array) + layout.aligned.offset,
                                  layout.range.size() + std::int64_t{2} * layout.margin));
  }
  mend();
}

/// The reference's position at which an array starts.
std::int64_t IntervalCut::first_of(std::size_t array) const {
  return layout_.range.first - (array == 0 ? layout_.history : layout_.margin);
}

/// The queue's bytes are shared with others, so new samples take their place as pieces and overwrite nothing.
void IntervalCut::replace(std::size_t array, std::int64_t first, const Frame& samples) {
  Frame& frame = arrays_[array];
  const std::size_t start = (first - first_of(array)) * queue_->element(channels_[array]).bytes();
  const std::size_t end = start + samples.size();
  frame = frames_->join(std::array{frame.part(0, start), samples, frame.part(end, frame.size() - end)});
}

void IntervalCut::mend() {
  for (const intervals::AlignedPart& part : layout_.aligned.parts) {
    const intervals::SampleRange filled = layout_.with_margins(part);
    const std::int64_t first = part.offset ? filled.first + *part.offset : queue_->end();
    for (std::size_t array = 1; array < arrays_.size() && part.offset != layout_.aligned.offset; ++array)
      replace(array, filled.first, queue_->share(channels_[array], first, filled.size()));
  }
  for (const intervals::SampleRange range : layout_.empty)
    replace(0, range.first, queue_->silence(channels_[0], range.size()));
}

void IntervalCut::add_to(Bunch& bunch) const {
  for (std::size_t array = 0; array < arrays_.size(); ++array) {
    const Element element = queue_->element(channels_[array]);
    const std::string name = array == 0   ? "reference"
                             : array == 1 ? "surveillance"
                                          : fmt::format("surveillance{}", array);
    bunch.add_array(name, element, {arrays_[array].size() / element.bytes()}, arrays_[array]);
  }
}

}  // namespace wakeline::radar

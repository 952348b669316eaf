#include "services/viewer/board.hpp"

#include "common/text/words.hpp"
#include "wakeline/v1/image.pb.h"
#include "wakeline/v1/navigation.pb.h"
#include "wakeline/v1/radar.pb.h"
#include "wakeline/v1/tracks.pb.h"

namespace wakeline {

Board::Board(double hold_s, std::function<void(const Bunch&, const std::string&)> reject)
    : hold_s_(hold_s), reject_(std::move(reject)), thread_([this](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(40))) flush();
      }) {}

void Board::offer(const Bunch& bunch) {
  constexpr std::size_t most_bytes = 64 << 20;
  constexpr std::size_t most_bunches = 256;
  const bool supersedes = bunch.holds<v1::Samples>() || bunch.holds<v1::Truth>();
  const std::scoped_lock lock(queueing_);
  const auto drop = [&](const std::deque<Bunch>::iterator& old) {
    queued_bytes_ -= old->bytes();
    queue_.erase(old);
  };
  if (const auto old = std::ranges::find(queue_, bunch.topic, &Bunch::topic); supersedes && old != queue_.end())
    drop(old);
  // The largest goes, so that a flood on one topic does not starve the others.
  while (queued_bytes_ > most_bytes) drop(std::ranges::max_element(queue_, {}, &Bunch::bytes));
  if (queue_.size() == most_bunches) drop(queue_.begin() + most_bunches / 2);
  queued_bytes_ += queue_.emplace_back(Bunch{bunch.topic, bunch.header, bunch.arrays}).bytes();
}

void Board::flush() {
  const std::scoped_lock painting(painting_);
  std::deque<Bunch> taken;
  {
    const std::scoped_lock lock(queueing_);
    taken.swap(queue_);
    queued_bytes_ = 0;
  }
  for (const Bunch& bunch : taken) {
    try {
      paint(bunch);
    } catch (const BadMessage& error) {
      reject_(bunch, error.what());
    }
  }
}

void Board::paint(const Bunch& bunch) {
  constexpr std::size_t most_panels = 64;
  const std::string device = bunch.topic.substr(0, bunch.topic.find('.'));
  const auto add_to = [&](const std::string& kind, const std::string& owner, const auto& make) {
    const std::string id = kind + ":" + owner;
    if (!entries_.contains(id) && entries_.size() == most_panels) throw BadMessage("there are {} panels", most_panels);
    Entry& entry = entries_[id];
    if (!entry.panel) entry = {kind, device, make()};
    if (entry.panel->add(bunch)) entry.version = ++version_;
  };
  if (bunch.holds<v1::Samples>()) return add_to("spectrum", device, spectrum_panel);
  if (bunch.holds<v1::EventDisplay>()) return add_to("event", device, event_panel);
  if (bunch.holds<v1::Truth>() || bunch.holds<v1::CrowdReport>()) return add_to("map", device, map_panel);
  if (bunch.holds<v1::MapAxes>() || bunch.holds<v1::Detections>() || bunch.holds<v1::Health>())
    return add_to("radar", device, [&] { return radar_panel(hold_s_); });
  // The parts of one image come from several devices.
  if (bunch.holds<v1::ImagePatch>())
    add_to("image", fmt::to_string(stable_hash(bunch.body<v1::ImagePatch>().grid().SerializeAsString())), image_panel);
}

nlohmann::json Board::news(std::uint64_t& version) {
  const std::scoped_lock lock(painting_);
  nlohmann::json panels = nlohmann::json::array();
  for (const auto& [id, entry] : entries_) {
    if (entry.version <= version) continue;
    panels.push_back(entry.panel->show());
    panels.back().update({{"id", id}, {"kind", entry.kind}, {"device", entry.device}});
  }
  version = version_;
  return panels;
}

}  // namespace wakeline

#pragma once

#include <chrono>
#include <deque>

#include "common/device/archive.hpp"
#include "services/tracks/hit_input.hpp"
#include "services/tracks/tracks_settings.hpp"

namespace wakeline {

/// Merges links by time. It always takes from the one that is furthest behind, and the others wait with a bunch each.
class Merger {
 public:
  Merger(const TracksSettings& settings, const Detector& detector, const std::vector<std::string>& topics);

  bool wants(const std::string& topic) const { return !links_[index_of(topic)].input.has_hits(); }

  /// Throws BadMessage, or InputError for what was recorded.
  void add(const Bunch& bunch);
  void recall(const Bunch& bunch) { links_[index_of(bunch.topic)].input.recall(HitArrays(bunch)); }
  void end(const std::string& topic) { links_[index_of(topic)].ended = true; }

  /// Moves some hits into the queue. Returns false if it must wait.
  bool advance();

  /// Notes that nothing has come for a while, and gives up on a link that holds up the others.
  void wait(std::chrono::duration<double> time);

  /// Whether all links have started again from an earlier time. The queue has then released all that it had.
  bool went_back() const;
  void start_again();

  HitQueue& queue() { return queue_; }
  bool by_event() const { return by_event_.value_or(false); }
  bool has_isochrones() const { return by_event() && !lacks_isochrones_; }
  bool prompt() const { return prompt_; }

  /// What has been lost since the last call.
  v1::LostHits take_lost();

  void keep(Archive& archive) {
    archive(queue_, lost_, by_event_, lacks_isochrones_, prompt_, quiet_s_);
    for (Link& link : links_)
      archive(link.input, link.heard, link.recorded, link.ended, link.silent, link.awaited, link.waited_s,
              link.passed_by);
  }

 private:
  struct Link {
    HitInput input;
    bool heard = false;
    bool recorded = false;
    bool ended = false;
    bool silent = false;  ///< It has been flagged, and has not sent anything since.
    bool awaited = true;
    double waited_s = 0;
    std::size_t passed_by = 0;  ///< The other live links' hits, since this one was last awaited.

    void flag_silent();
    bool is_open() const { return input.has_hits() || (awaited && !ended); }
  };

  std::size_t index_of(const std::string& topic) const;
  Link* furthest_behind();
  void check_kind(const HitArrays& hits, const std::string& topic);
  void release(bool at_once);

  bool needs_isochrones_;
  double silent_after_s_;
  std::deque<Link> links_;
  HitQueue queue_;
  v1::LostHits lost_;
  std::optional<bool> by_event_;
  bool lacks_isochrones_ = false;
  bool prompt_ = false;
  double quiet_s_ = 0;
};

}  // namespace wakeline

#pragma once

#include <deque>

#include "common/device/context.hpp"
#include "common/device/time_merge.hpp"
#include "kernels/tracking/scan.hpp"

namespace wakeline::locate {

/// Puts the scans of all inputs into the order of their times. Equal times go by the order of the inputs, so the
/// result does not depend on when they arrive, unless an input is later than `max_wait_s`.
class ScanMerge {
 public:
  using Clock = Pacing::Clock;

  struct Item {
    int station = 0;
    tracking::Scan scan;
    double wavelength_m = 0;
    /// The device that made the scan, and its own name for the station.
    std::string radar;
    std::string radar_station;
    /// The merge has passed the scan's time, so it cannot be used.
    bool is_late = false;
    Clock::time_point arrived;

    void keep(Archive& archive) {
      archive(station, scan.time_ns, scan.duration_s, scan.coverage, scan.bias_sigma_m, scan.echoes, scan.broadside_rad,
              wavelength_m, radar, radar_station, is_late, arrived);
    }
  };

  ScanMerge(const std::vector<std::string>& topics, std::optional<double> max_wait_s);

  std::size_t index_of(const std::string& topic) const { return order_.index_of(topic); }
  void add(std::size_t input, Item item);

  /// An input without scans, such as simulated truth, holds the others back to this time.
  void advance(std::size_t input, std::int64_t time_ns, Clock::time_point now);
  void end(std::size_t input) { order_.end(input); }

  /// An input that is far ahead is left waiting, which bounds the memory.
  bool wants(std::size_t input) const;

  std::optional<Item> next(Clock::time_point now);

  /// Names the inputs that the others have gone on without, or that are far ahead of them.
  std::string trouble() const;

  void keep(Archive& archive) { archive(order_, inputs_, released_); }

 private:
  /// Without a timeout, an input whose time jumps back starts a new epoch, and waits there for the others.
  struct Position {
    std::int64_t epoch = -1;
    std::int64_t time_ns = 0;
    std::size_t input = 0;

    auto operator<=>(const Position&) const = default;
  };

  struct Input {
    std::deque<std::pair<std::int64_t, Item>> held;
    std::size_t held_echoes = 0;
    Position last;
    /// The scans at the last time, and at the time before. A band has one for each of its stations.
    int scans_now = 0;
    int scans_before = 0;
    bool has_scans = true;
    bool is_behind = false;
    Clock::time_point heard;

    void keep(Archive& archive) {
      archive(held, held_echoes, last, scans_now, scans_before, has_scans, is_behind, heard);
    }
  };

  void report(std::size_t input);
  bool is_overdue(Clock::time_point since, Clock::time_point now) const;
  bool stops_waiting_for(std::size_t input, Clock::time_point now) const;
  Item release(std::size_t input, Clock::time_point now);
  bool is_majority_behind(Clock::time_point now) const;

  std::vector<std::string> topics_;
  std::optional<double> max_wait_s_;
  TimeMerge<Position> order_;
  std::vector<Input> inputs_;
  Position released_;
};

}  // namespace wakeline::locate

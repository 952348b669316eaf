#pragma once

#include "common/device/settings.hpp"
#include "services/image/input/pulse_reader.hpp"

namespace wakeline::image {

struct GridChoice;

struct PulseFileSettings {
  std::vector<std::string> path;
  std::string channel;
  std::string phase_sign = "auto";
  std::string origin;
  double pulse_rate = 1000;
  double height = 0;
  std::string height_map;
  std::string troposphere = "auto";
  std::string weights = "auto";

  void declare(SettingList& list);
  void check() const;

  void set_sign(imaging::Signal& signal) const {
    if (phase_sign != "auto") signal.phase_sign = phase_sign == "-1" ? -1 : 1;
  }
};

/// Numbers the pulses of several readers as one sequence. Its calls throw InputError.
class Collection {
 public:
  explicit Collection(const PulseFileSettings& settings);
  explicit Collection(std::unique_ptr<PulseReader> reader);

  std::int64_t size() const { return starts_.back(); }
  const PulseReader& reader_of(std::int64_t number) const { return *readers_[index_of(number)]; }
  imaging::Pulse pulse(std::int64_t number) const;
  std::int64_t time_ns(std::int64_t number) const;

  /// Returns the end of the block that starts at `first`. A block has one signal, and a size that suits a bunch.
  std::int64_t block_end(std::int64_t first) const;

  /// Reads the pulses from `first` up to `end`, which must lie within one block.
  PulseBlock read(std::int64_t first, std::int64_t end, FramePool& frames);

  /// Has each pulse carry its `path_error_m`.
  void set_path_errors(std::vector<double> errors_m);

  std::string summary() const;

 private:
  std::size_t index_of(std::int64_t number) const;
  void add(std::unique_ptr<PulseReader> reader);
  void note(const std::string& text);
  void weigh_pulses();

  /// Where the track comes back, this has the taper follow the azimuth from which the pulses see the scene.
  void join_passes(const geometry::Vec3& scene_middle, bool shares_weights);
  void set_leads(std::span<const std::size_t> order);
  void complete_info(const std::optional<GridChoice>& choice);

  std::vector<std::unique_ptr<PulseReader>> readers_;
  std::vector<std::int64_t> starts_{0};
  std::int64_t skipped_ = 0;
  std::vector<std::string> notes_;
  /// These are empty, or have a value for each pulse.
  std::vector<double> weights_;
  std::vector<double> leads_;
  std::vector<double> path_errors_m_;
  double pulse_rate_hz_ = 1;
};

}  // namespace wakeline::image

#pragma once

#include <functional>
#include <optional>

#include "common/device/archive.hpp"
#include "services/payloads/cutter.hpp"
#include "services/radar/device/interval_cut.hpp"
#include "services/radar/device/queued_run.hpp"
#include "services/radar/radar_settings.hpp"

namespace wakeline::radar {

/// The lines of the summary for one station. Those that do not apply are empty.
struct AlignerSummary {
  std::string channels;
  std::string intervals;
  std::string coverage;
  std::string alignment;
  std::string left_out;
};

/// Cuts intervals on the reference's time, each with its own history and with the direct signal at delay 0.
class Aligner : public Cutter {
 public:
  /// Takes an interval's description, and the bunch with its arrays.
  using Receiver = std::function<void(v1::Interval&, Bunch)>;

  /// `station` marks its lines in the log. The aligners of a band may run on different threads.
  Aligner(const RadarSettings& settings, Context& context, const std::string& station, Receiver receiver);

  AlignerSummary summary() const;

  void keep(Archive& archive) override {
    Cutter::keep(archive);
    archive(band_, samples_, origin_, next_, covered_until_, intervals_, shortened_intervals_, last_samples_, coverage_,
            channel_roles_, runs_, longest_run_, left_out_, partial_intervals_);
    if (synchroniser_) archive(*synchroniser_);
    if (archive.restoring() && band_.rate_hz > 0) chain_ = settings_.chain(band_, samples_);
  }

 private:
  void start_run(const v1::Samples& samples) override;
  void follow_band(const Band& band);
  void cut(bool run_over) override;
  void cut_remainder();
  void conclude() override;
  void emit_interval(std::int64_t first, const ChainSettings& chain);
  v1::Interval describe(const intervals::IntervalLayout& layout, int lead);

  RadarSettings settings_;
  std::shared_ptr<spdlog::logger> log_;
  Receiver receiver_;
  std::vector<int> channels_;
  QueuedRun run_;
  std::optional<intervals::Synchroniser> synchroniser_;
  Band band_;
  int samples_ = 0;
  ChainSettings chain_{};
  FramePool frames_;
  std::string origin_ = "the input";
  std::int64_t next_ = 0;
  std::int64_t covered_until_ = 0;
  std::int64_t intervals_ = 0;
  std::int64_t shortened_intervals_ = 0;
  int last_samples_ = 0;
  std::string coverage_;
  std::string channel_roles_;
  std::int64_t runs_ = 0;
  std::int64_t longest_run_ = 0;
  std::int64_t left_out_ = 0;
  std::int64_t partial_intervals_ = 0;
};

}  // namespace wakeline::radar

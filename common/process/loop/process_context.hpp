#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "common/device/archive.hpp"
#include "common/process/monitor.hpp"
#include "common/process/recovery/checkpoints.hpp"
#include "common/process/recovery/journal.hpp"
#include "common/process/recovery/poison_guard.hpp"
#include "common/process/recovery/progress.hpp"

namespace wakeline {

/// The Context of a device that runs as a process: it numbers, paces and sends what the device emits.
class ProcessContext final : public Context, public OutputNumbering {
 public:
  ProcessContext(const Process& process, Links& links, Monitor& monitor, const Reporter& reporter,
                 const Progress& progress, PoisonGuard* poison_guard, bool resumed);

  void emit(std::string_view topic, Bunch bunch) override { send(topic, std::move(bunch), true); }
  void emit_batch(std::string_view topic, std::vector<Bunch> bunches) override;
  bool wanted(std::string_view topic) const override;
  Backend backend() override;
  int in_flight() override { return backend() == Backend::cuda ? process_.runtime.in_flight : 1; }
  bool draining() const override { return call_.draining; }
  Clock::time_point now() const override { return Clock::time_point(std::chrono::nanoseconds(call_.clock_ns)); }
  bool resumed() const override { return resumed_; }
  void checkpoint_soon() override { checkpoint_requested_ = true; }
  double pace() const override { return process_.runtime.pace; }
  void keep_pace(std::int64_t step_ns) override;
  bool real_time() const override { return live_ || process_.runtime.pace > 0; }
  void cannot_wait() override { live_ = true; }
  std::vector<std::string> inputs() const override;
  const std::filesystem::path& run_folder() const override { return process_.wiring.run_folder; }
  std::filesystem::path scratch_file() const override { return process_.own_file("scratch"); }
  void still_working() override;
  std::filesystem::file_time_type began() const override;
  Admission admission() const override { return {process_.runtime.key, process_.runtime.allow}; }
  void reject(const std::string& from, const std::string& cause) override { links_.reject(from, cause); }
  void announce(const std::string& line) override { reporter_.announce(line); }
  void summarise(const std::string& line) override { reporter_.summarise(line); }
  void show_progress(const std::string& line) override;
  void show_trouble(const std::string& line) override;
  void show_feed(std::optional<int> subscribers, std::int64_t missed_bunches) override;
  void stop_run(const std::string& reason) override;
  std::int64_t utc_ns() const override { return call_.utc_ns; }
  bool from_live_stream() const override { return process_.from_live_stream; }
  std::uint64_t run_id() const override { return process_.run_id; }
  std::int64_t emitted_before_ns() const override { return emitted_before_ns_; }

  /// Fixes the clocks and `draining` for one call. A call that is `repeated` after a crash is not paced.
  void begin_call(const Call& call, bool repeated, const std::optional<Bunch>& message);

  Positions positions() const override;
  void resume_at(const Positions& positions) override;
  void keep(Archive& archive) override;

  /// Goes on with the sequence numbers in Progress, and flags each topic's next bunch as a gap.
  void continue_after_gap();

  /// Sends a stand-in for each bunch that a receiver may lack, and that this incarnation will not make.
  void send_lost_bunches();

  const std::string& stop_reason() const { return stop_reason_; }
  bool take_checkpoint_request() override { return std::exchange(checkpoint_requested_, false); }

  /// Stands in for the results of an input that a stateless device has dropped.
  void emit_gaps(const Bunch& input);

  void summarise_losses(bool stopped);

  /// Sends the end of each topic. The leases are released when the ends are acknowledged.
  void end_topics(const std::vector<Bunch>& input_ends, bool stopped, std::vector<Lease> leases);

 private:
  void send(std::string_view topic, Bunch bunch, bool waits);

  struct Topic {
    std::string name;
    bool wanted = false;
    Progress::Output* progress = nullptr;
    std::uint64_t next = 0;
    bool after_drop = false;
    std::optional<Clock::time_point> due;
  };

  void address(Bunch& bunch, const Topic& topic) const;
  void wait_for(std::int64_t step_ns, std::optional<Clock::time_point>& due);

  const Process& process_;
  Links& links_;
  Monitor& monitor_;
  const Reporter& reporter_;
  Progress::Totals& totals_;
  PoisonGuard* poison_guard_;
  bool resumed_;
  std::uint64_t identity_;
  std::map<std::string, Topic, std::less<>> topics_;
  std::optional<Backend> backend_;
  Call call_{};
  bool live_ = process_.runtime.live;
  bool repeating_ = false;
  bool checkpoint_requested_ = false;
  bool paces_itself_ = false;
  std::optional<Clock::time_point> own_due_;
  std::int64_t input_sent_ns_ = 0;
  std::int64_t dropped_ = 0;
  std::uint64_t emits_ = 0;
  /// An earlier incarnation has sent or dropped the bunches of this many calls of `emit`.
  std::uint64_t skipped_emits_ = 0;
  std::int64_t emitted_before_ns_ = totals_.emitted_ns;
  std::string stop_reason_;
};

}  // namespace wakeline

#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "common/device/process.hpp"
#include "common/link/links.hpp"

namespace wakeline {

/// The Context of a device that runs as a process: it numbers, paces and sends what the device emits.
class ProcessContext final : public Context {
 public:
  ProcessContext(const Process& process, Links& links, const Reporter& reporter);

  void emit(std::string_view topic, Bunch bunch) override;
  bool wanted(std::string_view topic) const override;
  Backend backend() override;
  int in_flight() override { return backend() == Backend::cuda ? process_.runtime.in_flight : 1; }
  bool draining() const override { return links_.draining(); }
  double pace() const override { return process_.runtime.pace; }
  bool real_time() const override { return process_.runtime.live || process_.runtime.pace > 0; }
  std::vector<std::string> inputs() const override;
  const std::filesystem::path& run_folder() const override { return process_.wiring.run_folder; }
  std::filesystem::file_time_type began() const override;
  void summarise(const std::string& line) override { reporter_.report(ReportKind::summary, line); }
  void show_progress(const std::string& line) override;

  /// Stands in for the results of an input that a stateless device has dropped.
  void emit_gaps(const Bunch& input);

  void end_topics(const std::vector<Bunch>& input_ends, bool stopped);

 private:
  using Clock = std::chrono::steady_clock;

  struct Topic {
    std::string name;
    bool wanted = false;
    std::uint64_t next = 0;
    bool after_drop = false;
    std::optional<Clock::time_point> due;
  };

  void address(Bunch& bunch, const Topic& topic) const;
  void keep_pace(const Bunch& bunch, Topic& topic);

  const Process& process_;
  Links& links_;
  const Reporter& reporter_;
  std::map<std::string, Topic, std::less<>> topics_;
  std::optional<Backend> backend_;
  Clock::time_point progress_shown_;
  std::int64_t dropped_ = 0;
};

}  // namespace wakeline

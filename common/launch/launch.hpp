#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/device/process.hpp"
#include "common/launch/run_folder.hpp"

namespace wakeline {

/// Starts one process for each device and worker, and watches them. None outlives this object, or this process.
class Launch {
 public:
  /// Each child is this program: `device NAME`, then `arguments`. Make it before any thread starts.
  Launch(const std::vector<Process>& processes, const std::vector<std::string>& arguments, const RunFolder& folder);
  ~Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  /// Handles reports, exits and signals: the first SIGINT or SIGTERM drains, and a later one aborts.
  /// Returns false once all have ended well, and throws the first failure.
  bool supervise(std::chrono::milliseconds patience);

  const std::string& progress() const { return progress_; }

  /// What the devices had to say, in the order of the stream.
  std::vector<std::string> summary() const;

 private:
  struct Child {
    std::string name;
    pid_t id = 0;
    Descriptor reports;
    std::vector<std::string> summary;
    std::string error;
  };

  void read_reports(Child& child);
  void reap(Child& child);
  void stop_requested();
  void kill_all() noexcept;

  Descriptor signals_;
  std::vector<Child> children_;
  std::string progress_;
  std::optional<std::chrono::steady_clock::time_point> draining_since_;
};

}  // namespace wakeline

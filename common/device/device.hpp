#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/compute/stream.hpp"
#include "common/link/admission.hpp"
#include "common/link/bunch.hpp"

namespace wakeline {

class Archive;

/// What the runtime does for a device.
class Context {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Context() = default;

  /// Sends a bunch on one of the device's topics, and waits while its receivers are behind.
  /// A source is held to its pace here; a live one drops the bunch instead of waiting.
  virtual void emit(std::string_view topic, Bunch bunch) = 0;

  /// Whether any device takes this topic. One that none takes need not be computed.
  virtual bool wanted(std::string_view topic) const = 0;

  /// Chooses the back end on the first call, and says which.
  virtual Backend backend() = 0;

  /// How many bunches a worker keeps in flight on this back end.
  virtual int in_flight() = 0;

  /// Whether the stream is being brought to an early end, and the time. Both stand still during a call, and are the
  /// same if it is made again after a crash. So a device returns soon, and reads no other clock.
  virtual bool draining() const = 0;
  virtual Clock::time_point now() const = 0;

  /// Whether the device takes up from a checkpoint.
  virtual bool resumed() const = 0;
  virtual void checkpoint_soon() = 0;

  /// Whether a source is live or paced, so that latency matters more than throughput.
  virtual bool real_time() const = 0;

  /// Makes a source live from now on, whatever its settings say.
  virtual void cannot_wait() = 0;

  /// The multiple of real time that a source is held to, or 0.
  virtual double pace() const = 0;

  /// For a source whose bunches' durations do not add up to its time: waits for so much more of that.
  virtual void keep_pace(std::int64_t step_ns) = 0;

  /// For a socket of the device's own.
  virtual Admission admission() const = 0;

  /// The topics that the device takes, in the order in which they were given.
  virtual std::vector<std::string> inputs() const = 0;

  virtual const std::filesystem::path& run_folder() const = 0;

  /// A file of the device's own in that folder, which outlives a crash and is removed at the end.
  virtual std::filesystem::path scratch_file() const = 0;

  /// In a long call, says that the device has not hung.
  virtual void still_working() = 0;

  /// When the launcher began the run, by the clock that stamps files; without one, now.
  virtual std::filesystem::file_time_type began() const = 0;

  /// Counts and logs a bad message that no call of `process` has thrown out. From any thread.
  virtual void reject(const std::string& from, const std::string& cause) = 0;

  /// A line for the user to see at once.
  virtual void announce(const std::string& line) = 0;

  /// A line for the summary at the end of the run.
  virtual void summarise(const std::string& line) = 0;
  virtual void show_progress(const std::string& line) = 0;
};

/// A device only unpacks, calls a kernel and emits. Sockets, credit and signals belong to the runtime.
class Device {
 public:
  virtual ~Device() = default;

  /// A source emits a bunch, or waits a moment for one. It returns false at its end.
  virtual bool produce() { return false; }

  /// Throwing BadMessage drops this input alone.
  virtual void process(const Bunch& /*input*/) {}

  /// A device that merges its inputs leaves one waiting while it is ahead of the others.
  virtual bool wants(const std::string& /*topic*/) const { return true; }
  virtual void input_ended(const std::string& /*topic*/) {}

  /// Called when no input has come for a moment: a short one while `busy()`.
  virtual void idle() {}
  virtual bool busy() const { return false; }

  /// A resumable device lists all that it would need after a crash, except the inputs whose leases it holds.
  /// Once it is restored, it gets those again to recall.
  virtual void keep(Archive& /*archive*/) {}
  virtual void recall(const Bunch& /*input*/) {}

  /// Called once, with the end of each input. The runtime ends the device's topics afterwards.
  virtual void finish(const std::vector<Bunch>& /*ends*/) {}
};

}  // namespace wakeline

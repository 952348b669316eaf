#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/compute/stream.hpp"
#include "common/link/admission.hpp"
#include "common/link/bunch.hpp"

namespace wakeline {

/// Takes a device's results.
class Emitter {
 public:
  virtual ~Emitter() = default;

  /// Sends a bunch on one of the device's topics, and waits while its receivers are behind.
  /// A source is held to its pace here; a live one drops the bunch instead of waiting.
  virtual void emit(std::string_view topic, Bunch bunch) = 0;

  /// Sends bunches that were made at once, and waits only before the first. The device can so work on its next batch
  /// while the receivers take this one.
  virtual void emit_batch(std::string_view topic, std::vector<Bunch> bunches) {
    for (Bunch& bunch : bunches) emit(topic, std::move(bunch));
  }

  /// Whether any device takes this topic. One that none takes need not be computed.
  virtual bool wanted(std::string_view topic) const = 0;
};

/// A device's view of time. `draining`, `now` and `utc_ns` stand still during a call, and are the same if the call is
/// made again after a crash. So a device returns soon, and reads no other clock. The one exception is a device without
/// topics, in which `still_working` brings `draining` up to date.
class Pacing {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Pacing() = default;

  /// Whether the stream is being brought to an early end.
  virtual bool draining() const = 0;
  virtual Clock::time_point now() const = 0;

  /// This host's time in nanoseconds since 1970.
  virtual std::int64_t utc_ns() const = 0;

  /// Whether a source is live or paced, so that latency matters more than throughput.
  virtual bool real_time() const = 0;

  /// Makes a source live from now on, whatever its settings say.
  virtual void cannot_wait() = 0;

  /// The multiple of real time that a source is held to, or 0.
  virtual double pace() const = 0;

  /// Waits for this much of the stream's time. A source calls it if its bunches' durations do not add up to its time.
  virtual void keep_pace(std::int64_t step_ns) = 0;

  /// Says, during a long call, that the device has not hung. A sink, which has no topics, may find `draining` true
  /// afterwards, so that a stop can end its wait.
  virtual void still_working() = 0;
};

/// What a device tells its user.
class Reporting {
 public:
  virtual ~Reporting() = default;

  /// Counts and logs a bad message that no call of `process` has thrown out. Any thread may call it.
  virtual void reject(const std::string& from, const std::string& cause) = 0;

  /// Shows a line to the user at once.
  virtual void announce(const std::string& line) = 0;

  /// Adds a line to the summary at the end of the run.
  virtual void summarise(const std::string& line) = 0;
  virtual void show_progress(const std::string& line) = 0;

  /// Says in `wakeline status` what keeps the device from working, such as an absent radio. An empty line clears it.
  virtual void show_trouble(const std::string& line) = 0;

  /// Gives `wakeline status` a feed's subscribers, and the number of bunches that they have missed in all.
  virtual void show_feed(std::optional<int> subscribers, std::int64_t missed_bunches) = 0;

  /// Drains the whole run, which keeps its results and then ends with status 1 and this reason.
  virtual void stop_run(const std::string& reason) = 0;
};

/// What a device may know about its run.
class RunInfo {
 public:
  virtual ~RunInfo() = default;

  /// Chooses the back end on the first call, and says which.
  virtual Backend backend() = 0;

  /// How many bunches a worker keeps in flight on this back end.
  virtual int in_flight() = 0;

  /// The topics that the device takes, in the order in which they were given.
  virtual std::vector<std::string> inputs() const = 0;

  /// Whether any of its input comes from a source that cannot give its stream again.
  virtual bool from_live_stream() const = 0;

  /// The keys for a socket of the device's own.
  virtual Admission admission() const = 0;

  /// All processes of a run share this id, and runs that go on at the same time have different ones.
  virtual std::uint64_t run_id() const = 0;
  virtual const std::filesystem::path& run_folder() const = 0;

  /// A file of the device's own in the run's folder, which outlives a crash and is removed at the end.
  virtual std::filesystem::path scratch_file() const = 0;

  /// Returns when the launcher began the run, by the clock that stamps files. Without a launcher it returns the present
  /// time.
  virtual std::filesystem::file_time_type began() const = 0;

  /// Whether the device takes up from a checkpoint.
  virtual bool resumed() const = 0;
  virtual void checkpoint_soon() = 0;

  /// The summed durations of the bunches that a live source emitted before it was started again.
  virtual std::int64_t emitted_before_ns() const = 0;
};

/// All that the runtime does for a device.
class Context : public Emitter, public Pacing, public Reporting, public RunInfo {};

}  // namespace wakeline

#pragma once

#include <string>
#include <vector>

#include "common/device/runtime_settings.hpp"
#include "common/link/credit/wiring.hpp"
#include "common/process/report.hpp"
#include "wakeline/v1/status.pb.h"

namespace wakeline {

/// All that one process of a topology needs to know.
struct Process {
  Wiring wiring;
  /// The names of the topology and of the device's type serve only the status.
  std::string topology;
  std::string type;
  /// The process's topics are named PREFIX.NAME.
  std::string topic_prefix;
  std::vector<std::string> topics;
  DeviceFactory make;
  Table table;
  RuntimeSettings runtime;
  Recovery recovery = Recovery::none;
  int node = 0;
  /// The index wraps round the node's cards.
  int gpu = 0;
  /// This hashes the settings that shape the output. Stream ids come from it.
  std::uint64_t identity = 0;
  /// This hashes the device's paths, which a checkpoint must match as well as the identity.
  std::uint64_t files = 0;
  std::uint64_t run_id = 0;
  /// This process, or a source that feeds it, cannot give its stream again.
  bool from_live_stream = false;
  decltype(DeviceType::lock_results) lock_results;
  /// The endpoints that the topology has it serve to other programs.
  std::vector<std::string> served;

  /// A file of this process in the run's folder, such as its "checkpoint".
  std::filesystem::path own_file(const std::string& kind) const {
    return wiring.run_folder / (wiring.name + "." + kind);
  }
  std::string topic_name(std::size_t topic) const { return topic_prefix + "." + topics[topic]; }
  bool is_source() const { return wiring.inputs.empty(); }

  /// Whether its calls must be the same after a crash, because others have seen what it made of them.
  bool repeats_calls() const { return !topics.empty() || lock_results; }
  bool stateless() const { return recovery == Recovery::stateless; }
  v1::DeviceStatus first_status() const;
};

}  // namespace wakeline

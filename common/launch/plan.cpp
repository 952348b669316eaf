#include "common/launch/plan.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/link/endpoint.hpp"
#include "common/text/words.hpp"

namespace wakeline {
namespace {

class Planner {
 public:
  Planner(const Topology& topology, std::filesystem::path run_folder)
      : topology_(topology), run_folder_(std::move(run_folder)) {}

  std::vector<Process> plan() {
    for (const DeviceEntry& device : topology_) place(device);
    return std::move(processes_);
  }

 private:
  /// The processes that send one device's topics.
  using Senders = std::vector<std::size_t>;

  struct Input {
    std::string topic;
    Senders senders;
  };

  static std::string where(const DeviceEntry& device) {
    return device.place.empty() ? "" : fmt::format("{}: {}: ", device.place, device.name);
  }

  static RuntimeSettings checked_settings(const DeviceEntry& device) {
    SettingList values(device.table);
    device.type->declare(values);
    RuntimeSettings runtime = RuntimeSettings::read(device.table, *device.type);
    try {
      device.type->check(device.table);
      if (!runtime.listen.empty()) check_exposure(runtime.listen, runtime.insecure);
      if (!device.type->is_source() && runtime.input.empty())
        throw InputError("has no `input`; name the device that feeds it");
      if (std::ssize(runtime.input) > device.type->most_inputs)
        throw InputError("takes {} at most", counted(device.type->most_inputs, "input"));
    } catch (const InputError& error) {
      throw InputError("{}{}", where(device), error.what());
    }
    return runtime;
  }

  Input resolve(const DeviceEntry& receiver, const std::string& input) {
    const std::string& place_of_input = receiver.table.at("input").place;
    std::vector<std::string> known;
    for (const DeviceEntry& sender : topology_) {
      for (const TopicType& topic : sender.type->topics) {
        const std::string name = sender.name + "." + topic.name;
        const bool first = &topic == &sender.type->topics.front();
        if (input == name || (first && input == sender.name)) {
          const auto& accepts = receiver.type->accepts;
          if (accepts.empty() || std::ranges::count(accepts, topic.body) > 0) return {name, place(sender)};
          throw InputError("{}: {} carries {}, and {} takes {}", place_of_input, name, topic.body, receiver.name,
                           fmt::join(accepts, " or "));
        }
        known.push_back(name);
        if (first) known.push_back(sender.name);
      }
    }
    throw InputError("{}: no device gives '{}'; {}", place_of_input, excerpt(input), suggestion(input, known));
  }

  std::size_t add(Process process, const std::vector<Input>& inputs) {
    Wiring& wiring = process.wiring;
    if (wiring.endpoint.empty()) wiring.endpoint = "ipc://" + (run_folder_ / wiring.name).string();
    for (const auto& [topic, senders] : inputs) {
      InputWiring& input = wiring.inputs.emplace_back(InputWiring{topic});
      for (const std::size_t index : senders) {
        Wiring& sender = processes_[index].wiring;
        sender.receivers.push_back({wiring.name, topic, wiring.share});
        input.senders.push_back({sender.name, replaced(replaced(sender.endpoint, "tcp://*:", "tcp://127.0.0.1:"),
                                                       "tcp://0.0.0.0:", "tcp://127.0.0.1:")});
      }
    }
    processes_.push_back(std::move(process));
    return processes_.size() - 1;
  }

  /// What all of a device's processes have in common.
  Process pattern(const DeviceEntry& device, const RuntimeSettings& runtime) const {
    SettingList own;
    device.type->declare(own);
    std::string identity = device.type->name;
    for (const Setting& setting : own.settings()) {
      const auto given = device.table.find(setting.key);
      if (given != device.table.end() && !setting.path)
        identity += fmt::format(" {}={}", setting.key, fmt::join(given->second.words, ","));
    }
    return {.wiring = {.run_folder = run_folder_,
                       .buffer_bytes = static_cast<std::size_t>(runtime.buffer_mib) << 20,
                       .most_bunch_bytes = static_cast<std::size_t>(runtime.max_bunch_mib) << 20},
            .table = device.table,
            .runtime = runtime,
            .identity = stable_hash(identity)};
  }

  Senders place(const DeviceEntry& device) {
    if (placed_.contains(device.name)) return placed_[device.name];
    if (!entered_.insert(device.name).second) throw InputError("{}its inputs lead back to itself", where(device));
    const RuntimeSettings runtime = checked_settings(device);
    std::vector<Input> inputs;
    for (const std::string& name : runtime.input) {
      const Input input = resolve(device, name);
      if (std::ranges::count(inputs, input.topic, &Input::topic) > 0)
        throw InputError("{}takes {} twice", where(device), input.topic);
      inputs.push_back(input);
    }

    if (const auto& front = device.type->front) {
      Process process = pattern(device, runtime);
      process.wiring.name = process.topic_prefix = device.name + "." + front->name;
      process.topics = {std::string(front_topic)};
      process.make = front->make;
      if (!runtime.listen.empty()) process.wiring.endpoint = worker_endpoint(runtime.listen, runtime.workers);
      inputs = {{fmt::format("{}.{}", process.topic_prefix, front_topic), {add(process, inputs)}}};
    }

    Process process = pattern(device, runtime);
    const Recovery recovery = runtime.live ? Recovery::none : device.type->recovery(device.table);
    process.topic_prefix = device.name;
    for (const TopicType& topic : device.type->topics) process.topics.push_back(topic.name);
    process.make = device.type->make;
    process.stateless = recovery == Recovery::stateless;
    process.wiring.repeatable = process.wiring.can_join = recovery != Recovery::none;
    Senders workers;
    for (int worker = 0; worker < runtime.workers; ++worker) {
      const bool alone = runtime.workers == 1;
      process.wiring.name = alone ? device.name : fmt::format("{}.{}", device.name, worker);
      process.wiring.share = {worker, runtime.workers};
      process.wiring.endpoint =
          alone || runtime.listen.empty() ? runtime.listen : worker_endpoint(runtime.listen, worker);
      workers.push_back(add(process, inputs));
    }
    return placed_[device.name] = workers;
  }

  const Topology& topology_;
  std::filesystem::path run_folder_;
  std::vector<Process> processes_;
  std::map<std::string, Senders> placed_;
  std::set<std::string> entered_;
};

}  // namespace

std::vector<Process> plan_processes(const Topology& topology, const std::filesystem::path& run_folder) {
  return Planner(topology, run_folder).plan();
}

}  // namespace wakeline

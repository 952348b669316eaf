#include "common/launch/plan.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/strings.hpp"
#include "common/link/endpoint.hpp"

namespace wakeline {
namespace {

class Planner {
 public:
  Planner(const Topology& topology, std::filesystem::path run_folder, const Placement& placement)
      : topology_(topology), run_folder_(std::move(run_folder)), placement_(placement) {}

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
    return device.location.empty() ? "" : fmt::format("{}: {}: ", device.location, device.name);
  }

  std::vector<std::string> usual_inputs(const DeviceType& type) {
    std::vector<std::string> inputs;
    for (const DeviceEntry& sender : topology_) {
      for (const TopicType& topic : topics_of(sender)) {
        if (type.takes(topic) && std::ranges::count(type.usual_topics, topic.name) > 0 &&
            std::ssize(inputs) < type.most_inputs)
          inputs.push_back(sender.name + "." + topic.name);
      }
    }
    return inputs;
  }

  static std::vector<std::string> served_endpoints(const DeviceEntry& device) {
    SettingList values(device.table);
    device.type->declare(values);
    std::vector<std::string> endpoints;
    for (const Setting& setting : values.settings()) {
      if (setting.served && device.table.contains(setting.key))
        endpoints.push_back(device.table.at(setting.key).words[0]);
    }
    return endpoints;
  }

  RuntimeSettings checked_settings(const DeviceEntry& device) {
    const std::vector served = served_endpoints(device);
    RuntimeSettings runtime = RuntimeSettings::read(device.table, *device.type);
    if (runtime.input.empty() && !device.type->usual_topics.empty()) runtime.input = usual_inputs(*device.type);
    try {
      device.type->check(device.table);
      if (!runtime.listen.empty()) check_exposure(runtime.listen, runtime);
      if (!runtime.allow.empty() && runtime.key.empty()) throw InputError("`allow` needs a `key` of its own");
      for (const std::string& endpoint : served) check_exposure(endpoint, runtime);
      if (!device.type->is_source() && runtime.input.empty())
        throw InputError("has no `input`; name the device that feeds it");
      if (std::ssize(runtime.input) > device.type->most_inputs)
        throw InputError("takes {} at most", counted(device.type->most_inputs, "input"));
    } catch (const InputError& error) {
      throw InputError("{}{}", where(device), error.what());
    }
    return runtime;
  }

  const std::vector<TopicType>& topics_of(const DeviceEntry& device) {
    if (!device.type->topics_for) return device.type->topics;
    if (!topics_.contains(device.name))
      checked_settings(device), topics_[device.name] = device.type->topics_for(device.table);
    return topics_[device.name];
  }

  static bool is_from_back(const DeviceEntry& device, const TopicType& topic) {
    return device.type->back && device.type->back->topic == topic.name;
  }

  Input resolve(const DeviceEntry& receiver, const std::string& input) {
    const std::string& input_location =
        receiver.table.contains("input") ? receiver.table.at("input").place : receiver.location;
    std::vector<std::string> known;
    for (const DeviceEntry& sender : topology_) {
      for (const TopicType& topic : topics_of(sender)) {
        const std::string name = sender.name + "." + topic.name;
        const bool first = &topic == &topics_of(sender).front();
        if (input == name || (first && input == sender.name)) {
          if (receiver.type->takes(topic))
            return {name, is_from_back(sender, topic) ? place_back(sender) : place(sender)};
          throw InputError("{}: {} carries {}, and {} takes {}", input_location, name, topic.body, receiver.name,
                           fmt::join(receiver.type->accepts, " or "));
        }
        known.push_back(name);
        if (first) known.push_back(sender.name);
      }
    }
    throw InputError("{}: no device gives '{}'; {}", input_location, excerpt(input), suggestion(input, known));
  }

  InputWiring::Sender connect(const Process& receiver, std::size_t index) {
    Wiring& sender = processes_[index].wiring;
    const std::string& key = sender.admission.key;
    if (!key.empty() && !receiver.wiring.own_key.empty()) sender.admission.allow.push_back(receiver.wiring.own_key);
    if (processes_[index].node == receiver.node)
      return {sender.name,
              replaced(replaced(sender.endpoint, "tcp://*:", "tcp://127.0.0.1:"), "tcp://0.0.0.0:", "tcp://127.0.0.1:"),
              key};
    if (key.empty() && !placement_.key.empty() && !processes_[index].runtime.insecure)
      throw InputError("{} has `listen` and a receiver on another node, so it needs a `key`", sender.name);
    const std::size_t port = placement_.first_port + index;
    sender.far_endpoint = fmt::format("tcp://*:{}", port);
    return {sender.name, fmt::format("tcp://{}:{}", placement_.nodes[processes_[index].node], port), key};
  }

  std::size_t add(Process process, const std::vector<Input>& inputs) {
    Wiring& wiring = process.wiring;
    if (wiring.endpoint.empty()) wiring.endpoint = "ipc://" + (run_folder_ / wiring.name).string();
    for (const auto& [topic, senders] : inputs) {
      InputWiring& input = wiring.inputs.emplace_back(InputWiring{topic});
      for (const std::size_t index : senders) {
        processes_[index].wiring.receivers.push_back({wiring.name, topic, wiring.partition});
        input.senders.push_back(connect(process, index));
        process.from_live_stream = process.from_live_stream || processes_[index].from_live_stream;
      }
    }
    processes_.push_back(std::move(process));
    return processes_.size() - 1;
  }

  /// What all of a device's processes have in common.
  Process prototype(const DeviceEntry& device, const RuntimeSettings& runtime) const {
    SettingList own;
    device.type->declare(own);
    std::string files;
    std::string identity = device.type->name;
    for (const Setting& setting : own.settings()) {
      const auto given = device.table.find(setting.key);
      if (given != device.table.end())
        (setting.path ? files : identity) += fmt::format(" {}={}", setting.key, fmt::join(given->second.words, ","));
    }
    const bool on_cluster = !placement_.nodes.empty();
    if (on_cluster && runtime.node >= static_cast<double>(placement_.nodes.size()))
      throw InputError("{}: the job has only {}, which count from 0", device.table.at("node").place,
                       counted(std::ssize(placement_.nodes), "node"));
    if (on_cluster && device.table.contains("path") && std::ranges::count(device.table.at("path").words, "-") > 0)
      throw InputError("{}cannot read standard input under Slurm; use a FIFO", where(device));
    const bool clustered = on_cluster && runtime.key.empty() && runtime.listen.empty();
    return {
        .wiring = {.admission = {clustered ? placement_.key : runtime.key, runtime.allow},
                   .own_key = runtime.key,
                   .run_folder = run_folder_,
                   .buffer_bytes = static_cast<std::size_t>(runtime.buffer_mib) << 20,
                   .max_bunch_bytes = static_cast<std::size_t>(runtime.max_bunch_mib) << 20,
                   .shared_bytes = static_cast<std::size_t>(runtime.shared_mib) << 20,
                   .repeatable = true},
        .type = device.type->name,
        .table = device.table,
        .runtime = runtime,
        .recovery = Recovery::resumable,
        .node = on_cluster ? static_cast<int>(runtime.node.value_or(0)) : 0,
        .identity = stable_hash(identity),
        .files = stable_hash(files),
        .run_id = stable_hash(on_cluster ? fmt::format("{} {}", fmt::join(placement_.nodes, ","), placement_.first_port)
                                         : run_folder_.string())};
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

    if (const auto& front = device.type->front; front && (!front->is_needed || front->is_needed(device.table))) {
      Process process = prototype(device, runtime);
      process.wiring.name = process.topic_prefix = device.name + "." + front->name;
      process.topics = {std::string(front_topic)};
      process.make = front->make;
      if (!runtime.listen.empty()) process.wiring.endpoint = worker_endpoint(runtime.listen, runtime.workers);
      inputs = {{fmt::format("{}.{}", process.topic_prefix, front_topic), {add(process, inputs)}}};
    }

    Process process = prototype(device, runtime);
    const Recovery recovery = device.type->recovery(device.table);
    process.topic_prefix = device.name;
    for (const TopicType& topic : topics_of(device)) {
      if (!is_from_back(device, topic)) process.topics.push_back(topic.name);
    }
    process.make = device.type->make;
    process.recovery = recovery;
    process.lock_results = device.type->lock_results;
    process.served = served_endpoints(device);
    process.from_live_stream =
        device.type->is_source() && (runtime.live || recovery == Recovery::live || recovery == Recovery::none);
    process.wiring.repeatable = recovery != Recovery::none;
    process.wiring.can_join = recovery == Recovery::stateless;
    const int nodes = runtime.node ? 1 : std::max(1, static_cast<int>(placement_.nodes.size()));
    Senders workers;
    for (int worker = 0; worker < runtime.workers; ++worker) {
      const bool alone = runtime.workers == 1;
      process.wiring.name = alone ? device.name : fmt::format("{}.{}", device.name, worker);
      if (nodes > 1) process.node = worker % nodes;
      process.gpu = worker / nodes;
      process.wiring.partition = {worker, runtime.workers};
      process.wiring.endpoint =
          alone || runtime.listen.empty() ? runtime.listen : worker_endpoint(runtime.listen, worker);
      workers.push_back(add(process, inputs));
    }
    return placed_[device.name] = workers;
  }

  Senders place_back(const DeviceEntry& device) {
    const DeviceType::Back& back = *device.type->back;
    const std::string name = device.name + "." + back.name;
    if (placed_.contains(name)) return placed_[name];
    const Input input{device.name + "." + back.input, place(device)};
    const RuntimeSettings runtime = checked_settings(device);
    Process process = prototype(device, runtime);
    process.wiring.name = name;
    process.topic_prefix = device.name;
    process.topics = {back.topic};
    process.make = back.make;
    if (!runtime.listen.empty()) process.wiring.endpoint = worker_endpoint(runtime.listen, runtime.workers + 1);
    return placed_[name] = {add(process, {input})};
  }

  const Topology& topology_;
  std::filesystem::path run_folder_;
  const Placement& placement_;
  std::map<std::string, std::vector<TopicType>> topics_;
  std::vector<Process> processes_;
  std::map<std::string, Senders> placed_;
  std::set<std::string> entered_;
};

}  // namespace

std::vector<Process> plan_processes(const Topology& topology, const std::filesystem::path& run_folder,
                                    const Placement& placement) {
  return Planner(topology, run_folder, placement).plan();
}

}  // namespace wakeline

#pragma once

#include "common/device/checkpoints.hpp"
#include "common/device/strikes.hpp"

namespace wakeline {

/// Makes a device, and calls it until its stream has ended.
class DeviceLoop {
 public:
  /// A worker has strikes, and an ordered device that can recover has checkpoints.
  DeviceLoop(const Process& process, Links& links, Monitor& monitor, const Reporter& reporter,
             std::optional<Checkpoints>& checkpoints, std::optional<Strikes>& strikes);

  /// Returns whether it has set a bunch aside.
  bool run();

 private:
  Bunch receive_from(std::size_t input);
  void recall();
  Call next_call(std::optional<Bunch>& message);
  void deliver(std::size_t input, Bunch message);
  void work_on(const Bunch& input);
  void set_aside(const Bunch& input);

  const Process& process_;
  Links& links_;
  Monitor& monitor_;
  const Reporter& reporter_;
  Checkpoints* checkpoints_;
  Strikes* strikes_;
  ProcessContext context_;
  std::unique_ptr<Device> device_;
  std::vector<Bunch> ends_;
  bool exhausted_ = false;
  bool has_set_aside_ = false;
};

}  // namespace wakeline

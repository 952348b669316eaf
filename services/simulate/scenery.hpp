#pragma once

#include "common/device/device.hpp"
#include "services/simulate/scenario/scenario_file.hpp"

namespace wakeline::simulate {

/// A scenario's roads, for the viewer's map. They are gathered only if a device takes the topic `scenery`.
class Scenery {
 public:
  /// Throws InputError.
  void gather(const ScenarioFile& file, Context& context);
  void emit(Context& context, std::int64_t start_ns);

 private:
  FramePool frames_;
  std::optional<Bunch> bunch_;
};

}  // namespace wakeline::simulate

#include "services/job.hpp"

#include "common/device/runtime_settings.hpp"
#include "common/text/words.hpp"
#include "services/catalogue.hpp"

namespace wakeline {

int started_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) return static_cast<int>(parse_number(count).value_or(1));
  }
  return 1;
}

DeviceEntry JobRequest::device(const std::string& name, const std::string& type,
                               const std::map<std::string, std::vector<std::string>>& fixed) const {
  DeviceEntry entry{name, &find_type(device_types(), type, name)};
  for (const Setting& setting : all_settings(*entry.type)) {
    if (flags.contains(setting.key)) entry.table[setting.key] = flags.at(setting.key);
  }
  for (const auto& [key, words] : fixed) entry.table.try_emplace(key, Value{words, key});
  return entry;
}

}  // namespace wakeline

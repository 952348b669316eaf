#pragma once

#include <string>
#include <vector>

#include "common/device/device_type.hpp"

namespace wakeline {

/// The keys that the runtime reads. Which of them a device has follows from its type.
struct RuntimeSettings {
  std::vector<std::string> input;
  int workers = 1;
  std::string backend = "auto";
  int in_flight = 4;
  double pace = 0;
  bool live = false;
  int buffer_mib = 32;
  int max_bunch_mib = 2048;
  std::string listen;
  bool insecure = false;

  void declare(SettingList& list, const DeviceType& type);
  static RuntimeSettings read(const Table& table, const DeviceType& type);
};

/// A type's own settings, then the runtime's.
std::vector<Setting> all_settings(const DeviceType& type);

/// Throws InputError for a bad endpoint, or one that other machines could reach without `insecure`.
void check_exposure(const std::string& endpoint, bool insecure);

/// The setting `insecure`, for every device that binds a socket.
void declare_insecure(SettingList& list, bool& field);

}  // namespace wakeline

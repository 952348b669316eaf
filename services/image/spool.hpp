#pragma once

#include <future>

#include "common/base/descriptor.hpp"
#include "services/image/input/pulses.hpp"

namespace wakeline::image {

/// Keeps pulses in a file, for the later passes over a large image and for a restart.
class Spool {
 public:
  explicit Spool(std::filesystem::path path);

  /// The block is written on another thread. The next call waits for that, and throws Failure if it has failed.
  void add(PulseBlock block);
  void for_each(const std::function<void(const PulseBlock&)>& take);
  void keep(Archive& archive);

 private:
  void finish_writing();
  void read(std::uint64_t offset, std::span<std::byte> into) const;

  std::filesystem::path path_;
  Descriptor file_;
  std::uint64_t bytes_ = 0;
  std::future<void> writing_;
};

}  // namespace wakeline::image

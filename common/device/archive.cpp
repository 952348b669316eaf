#include "common/device/archive.hpp"

#include <cstring>

namespace wakeline {

void Archive::raw(void* data, std::size_t size) {
  if (size == 0) return;
  if (!restoring_) return static_cast<void>(bytes_.append(static_cast<const char*>(data), size));
  if (size > bytes_.size() - read_) throw Failure("its checkpoint is cut off");
  std::memcpy(data, &bytes_[std::exchange(read_, read_ + size)], size);
}

}  // namespace wakeline

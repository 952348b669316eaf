#pragma once

#include <span>
#include <string>

#include "common/text/descriptor.hpp"

namespace wakeline {

/// A file, a FIFO or, as "-", standard input, read from start to end.
class ByteSource {
 public:
  /// Throws InputError if it cannot be opened.
  explicit ByteSource(const std::string& path);

  const std::string& name() const { return name_; }
  bool is_pipe() const { return is_pipe_; }
  bool ended() const { return ended_; }

  /// Returns how many bytes came. A pipe is waited for only a moment, so none need not be the end.
  std::size_t read(std::span<char> into);

 private:
  std::string name_;
  Descriptor file_;
  bool is_pipe_ = false;
  bool ended_ = false;
  std::int64_t position_ = 0;
};

}  // namespace wakeline

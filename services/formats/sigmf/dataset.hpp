#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/base/descriptor.hpp"

namespace wakeline {

/// The bytes of a recording's samples, taken out of the container that holds them.
class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual std::int64_t bytes() const = 0;

  /// Whether reading out of order is cheap, which it is not for compressed bytes.
  virtual bool seeks_quickly() const { return true; }

  /// Fills `into`, which must not reach past the end. Throws Failure.
  virtual void read(std::int64_t offset, std::span<std::byte> into) = 0;
};

/// A reader calls this during long work, to show that it has not hung.
using StillWorking = std::function<void()>;

/// `count` pieces of a file, each of `bytes` bytes, which start `stride` bytes apart.
struct FileRange {
  std::string path;
  std::int64_t offset;
  std::int64_t bytes;
  std::int64_t count = 1;
  std::int64_t stride = 0;
};

/// Joins the ranges end to end. Only one of their files is open at a time.
std::shared_ptr<Dataset> join_ranges(std::vector<FileRange> ranges);

/// Joins the datasets end to end.
std::shared_ptr<Dataset> join_datasets(std::vector<std::shared_ptr<Dataset>> datasets);

/// A regular file that is open for reading.
class OpenFile {
 public:
  /// Throws InputError.
  explicit OpenFile(std::string path);

  const std::string& path() const { return path_; }
  const Descriptor& descriptor() const { return descriptor_; }
  std::int64_t bytes() const { return bytes_; }

  /// Returns up to `count` bytes, and fewer at the end of the file.
  std::string peek(std::int64_t offset, std::int64_t count) const;

 private:
  std::string path_;
  Descriptor descriptor_;
  std::int64_t bytes_ = 0;
};

/// Fills `into` from a file, on several threads if it is large. Throws Failure, which starts with `name`.
void read_file_at(const Descriptor& file, std::int64_t offset, std::span<std::byte> into, const std::string& name);

}  // namespace wakeline

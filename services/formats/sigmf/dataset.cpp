#include "services/formats/sigmf/dataset.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "common/base/error.hpp"
#include "common/compute/threads.hpp"

namespace wakeline {
namespace {

class JoinedRanges : public Dataset {
 public:
  explicit JoinedRanges(std::vector<FileRange> ranges) : ranges_(std::move(ranges)) {
    for (const FileRange& range : ranges_) starts_.push_back(starts_.back() + range.bytes * range.count);
  }

  std::int64_t bytes() const override { return starts_.back(); }

  void read(std::int64_t offset, std::span<std::byte> into) override {
    while (!into.empty()) {
      const auto index = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
      const FileRange& range = ranges_.at(index);
      const std::int64_t piece = (offset - starts_[index]) / range.bytes;
      const std::int64_t within = (offset - starts_[index]) % range.bytes;
      const std::int64_t count = std::min<std::int64_t>(std::ssize(into), range.bytes - within);
      if (!file_ || file_->path() != range.path) file_.emplace(range.path);
      read_file_at(file_->descriptor(), range.offset + piece * range.stride + within, into.first(count), range.path);
      offset += count;
      into = into.subspan(count);
    }
    // A recording may have more parts than a process can keep open.
    if (offset == bytes()) file_.reset();
  }

 private:
  std::vector<FileRange> ranges_;
  std::vector<std::int64_t> starts_{0};
  std::optional<OpenFile> file_;
};

class JoinedDatasets : public Dataset {
 public:
  explicit JoinedDatasets(std::vector<std::shared_ptr<Dataset>> parts) : parts_(std::move(parts)) {
    for (const auto& part : parts_) starts_.push_back(starts_.back() + part->bytes());
  }

  std::int64_t bytes() const override { return starts_.back(); }
  bool seeks_quickly() const override { return std::ranges::all_of(parts_, &Dataset::seeks_quickly); }

  void read(std::int64_t offset, std::span<std::byte> into) override {
    for (std::int64_t done = 0; done < std::ssize(into);) {
      const auto next = std::ranges::upper_bound(starts_, offset + done);
      const std::int64_t count = std::min(std::ssize(into), *next - offset) - done;
      parts_.at(next - starts_.begin() - 1)->read(offset + done - *std::prev(next), into.subspan(done, count));
      done += count;
    }
  }

 private:
  std::vector<std::shared_ptr<Dataset>> parts_;
  std::vector<std::int64_t> starts_{0};
};

}  // namespace

std::shared_ptr<Dataset> join_datasets(std::vector<std::shared_ptr<Dataset>> datasets) {
  return std::make_shared<JoinedDatasets>(std::move(datasets));
}

std::shared_ptr<Dataset> join_ranges(std::vector<FileRange> ranges) {
  return std::make_shared<JoinedRanges>(std::move(ranges));
}

OpenFile::OpenFile(std::string path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat info{};
  if (!descriptor_ || ::fstat(descriptor_.get(), &info) != 0)
    throw InputError("{}: cannot be opened: {}", path_, system_cause());
  bytes_ = info.st_size;
}

std::string OpenFile::peek(std::int64_t offset, std::int64_t count) const {
  std::string content(std::clamp<std::int64_t>(bytes_ - offset, 0, count), '\0');
  read_file_at(descriptor_, offset, std::as_writable_bytes(std::span(content)), path_);
  return content;
}

void read_file_at(const Descriptor& file, std::int64_t offset, std::span<std::byte> into, const std::string& name) {
  std::atomic<int> error = 0;
  in_parts(into.size(), [&](std::size_t at, std::size_t end) {
    for (ssize_t count = 0; at < end && error == 0; at += count) {
      count = ::pread(file.get(), &into[at], end - at, offset + static_cast<off_t>(at));
      if (count <= 0) error = count == 0 ? -1 : errno;
    }
  });
  errno = error;
  if (error != 0)
    throw Failure("{}: cannot be read: {}", name, error < 0 ? "it was cut off meanwhile" : system_cause());
}

}  // namespace wakeline

#include "services/image/spool.hpp"

#include <fcntl.h>

#include <atomic>

#include "common/compute/threads.hpp"

namespace wakeline::image {

/// Each record starts with the size in bytes of its block without the samples, and then that of the samples.
using SpoolSizes = std::array<std::uint64_t, 2>;

Spool::Spool(std::filesystem::path path)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {}

void Spool::finish_writing() {
  if (writing_.valid()) writing_.get();
}

void Spool::keep(Archive& archive) {
  finish_writing();
  archive(bytes_);
}

void Spool::add(PulseBlock block) {
  Frame samples = std::exchange(block.samples, {});
  Archive archive;
  archive(block);
  finish_writing();
  writing_ = std::async(std::launch::async, [this, info = archive.take(), samples = std::move(samples)] {
    const SpoolSizes sizes{info.size(), samples.bytes.size()};
    for (const std::span<const std::byte> part : std::initializer_list<std::span<const std::byte>>{
             std::as_bytes(std::span(sizes)), std::as_bytes(std::span(info)), samples.bytes}) {
      if (!write_at(file_, {reinterpret_cast<const char*>(part.data()), part.size()}, bytes_))
        throw Failure("{}: cannot keep the pulses: {}; TMPDIR chooses the disk", path_.string(), system_cause());
      bytes_ += part.size();
    }
  });
}

void Spool::read(std::uint64_t offset, std::span<std::byte> into) const {
  std::atomic<bool> is_whole = true;
  in_parts(into.size(), [&](std::size_t first, std::size_t end) {
    if (std::cmp_less(::pread(file_.get(), into.data() + first, end - first, static_cast<off_t>(offset + first)),
                      end - first))
      is_whole = false;
  });
  if (!is_whole) throw Failure("{}: has lost pulses that were written to it", path_.string());
}

void Spool::for_each(const std::function<void(const PulseBlock&)>& take) {
  finish_writing();
  FramePool frames;
  for (std::uint64_t done = 0; done < bytes_;) {
    SpoolSizes sizes{};
    read(done, std::as_writable_bytes(std::span(sizes)));
    std::string info(sizes[0], '\0');
    read(done + sizeof sizes, std::as_writable_bytes(std::span(info)));
    PulseBlock block;
    Archive(std::move(info))(block);
    block.samples = frames.take(sizes[1]);
    read(done + sizeof sizes + sizes[0], block.samples.bytes);
    take(block);
    done += sizeof sizes + sizes[0] + sizes[1];
  }
}

}  // namespace wakeline::image

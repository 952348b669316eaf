#include "services/files/output_file.hpp"

#include <fcntl.h>

#include "common/device/archive.hpp"
#include "common/text/error.hpp"

namespace wakeline {

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)),
      partial_(path_.string() + ".partial"),
      file_(::open(partial_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) fail();
  if (::unlink(path_.c_str()) != 0 && errno != ENOENT) fail();
}

void OutputFile::fail() const { throw Failure("{}: cannot be written: {}", path_.string(), system_cause()); }

void OutputFile::write(std::span<const std::byte> bytes) {
  write_over(bytes_, bytes);
  bytes_ += bytes.size();
}

void OutputFile::write_over(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (!write_at(file_, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, offset)) fail();
}

void OutputFile::extend_to(std::uint64_t bytes) {
  if (const std::uintmax_t room = std::filesystem::space(partial_).available; bytes > room)
    throw Failure("{}: needs {} MiB, and the disk has {}", path_.string(), bytes >> 20, room >> 20);
  if (::ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0) fail();
  bytes_ = bytes;
}

void OutputFile::rewind() { bytes_ = 0; }

void OutputFile::keep(Archive& archive) {
  archive(path_, partial_, bytes_);
  if (!archive.restoring()) return;
  if (!std::filesystem::exists(partial_)) ::rename(path_.c_str(), partial_.c_str());
  file_ = Descriptor(::open(partial_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file_ || std::filesystem::file_size(partial_) < bytes_)
    throw Failure("{}: has lost what was written to it before the restart", partial_.string());
  std::filesystem::resize_file(partial_, bytes_);
}

void OutputFile::commit() {
  if (::fdatasync(file_.get()) != 0 || ::rename(partial_.c_str(), path_.c_str()) != 0) fail();
}

void make_output_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || ::access(folder.c_str(), W_OK) != 0) {
    throw InputError("{}: cannot be used as a folder for results: {}", folder.string(),
                     error ? error.message() : system_cause());
  }
}

}  // namespace wakeline

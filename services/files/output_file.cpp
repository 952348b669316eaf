#include "services/files/output_file.hpp"

#include <fcntl.h>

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
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0) fail();
    bytes = bytes.subspan(written);
  }
}

void OutputFile::rewind() {
  if (::lseek(file_.get(), 0, SEEK_SET) != 0) fail();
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

#include "services/files/byte_source.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "common/text/error.hpp"

namespace wakeline {

ByteSource::ByteSource(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat facts{};
  if (!file_ || ::fstat(file_.get(), &facts) != 0) throw InputError("{}: cannot be opened: {}", name_, system_cause());
  if (S_ISDIR(facts.st_mode)) throw InputError("{}: is a folder; name a file", name_);
  is_pipe_ = !S_ISREG(facts.st_mode);
}

std::size_t ByteSource::read(std::span<char> into) {
  pollfd waiting{file_.get(), POLLIN, 0};
  if (is_pipe_ && ::poll(&waiting, 1, 50) <= 0) return 0;
  const ssize_t count = is_pipe_ ? ::read(file_.get(), into.data(), into.size())
                                 : ::pread(file_.get(), into.data(), into.size(), position_);
  if (count < 0 && errno == EAGAIN) return 0;
  if (count < 0) throw InputError("{}: cannot be read: {}", name_, system_cause());
  position_ += count;
  ended_ = count == 0;
  return count;
}

}  // namespace wakeline

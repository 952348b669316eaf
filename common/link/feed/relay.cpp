#include "common/link/feed/relay.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "common/base/error.hpp"

namespace wakeline {

Relay::Relay(int from, int to, int buffer_bytes) : from_(from), to_(to), buffer_bytes_(buffer_bytes) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw Failure("{}", system_cause());
  pipe_out_ = Descriptor(ends[0]);
  pipe_in_ = Descriptor(ends[1]);
  // Past the user's quota the pipe stays small, which is only slower.
  ::fcntl(pipe_in_.get(), F_SETPIPE_SZ, buffer_bytes);
  for (const int socket : {from, to}) ::fcntl(socket, F_SETFL, O_NONBLOCK);
}

bool Relay::move() {
  if (is_empty()) {
    const ssize_t count = ::splice(from_, nullptr, pipe_in_.get(), nullptr, buffer_bytes_, SPLICE_F_NONBLOCK);
    dry_ = count < 0 && errno == EAGAIN;
    if (count <= 0) return dry_;
    held_bytes_ = count;
  }
  const ssize_t count = ::splice(pipe_out_.get(), nullptr, to_, nullptr, held_bytes_, SPLICE_F_NONBLOCK);
  if (count < 0) return errno == EAGAIN;
  held_bytes_ -= count;
  return true;
}

}  // namespace wakeline

#pragma once

#include <zmq.hpp>

#include "common/base/descriptor.hpp"

namespace wakeline {

/// Moves bytes from one stream socket to another, and never waits. They pass through a pipe as the kernel's own pages,
/// since one thread that copied them in and out could not keep up with a GPU's results.
class Relay {
 public:
  /// Makes both sockets non-blocking. The process must ignore SIGPIPE.
  Relay(int from, int to, int buffer_bytes);

  /// Moves one buffer at most. Returns false once either side has closed.
  bool move();

  bool is_empty() const { return held_bytes_ == 0; }

  /// Whether the last move found nothing to read.
  bool is_dry() const { return dry_; }

  /// Returns the event that lets the next move make progress.
  zmq::pollitem_t awaited() const {
    return is_empty() ? zmq::pollitem_t{nullptr, from_, ZMQ_POLLIN, 0} : zmq::pollitem_t{nullptr, to_, ZMQ_POLLOUT, 0};
  }

 private:
  int from_;
  int to_;
  int buffer_bytes_;
  Descriptor pipe_in_;
  Descriptor pipe_out_;
  std::size_t held_bytes_ = 0;
  bool dry_ = false;
};

}  // namespace wakeline

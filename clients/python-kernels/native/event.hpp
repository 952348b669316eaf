#pragma once

struct CUevent_st;
struct CUstream_st;

namespace wakeline::python {

/// A point in the work of a CUDA stream, on the calling thread's card.
class Event {
 public:
  Event();
  ~Event();  // NOLINT(performance-trivially-destructible): it is so only in a build without CUDA.
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record(CUstream_st* stream) const noexcept;

  /// The stream's later work waits for the recorded point, and the host does not.
  void hold_back(CUstream_st* stream) const;

  /// The host waits for the recorded point.
  void wait() const;

 private:
  CUevent_st* event_ = nullptr;
};

}  // namespace wakeline::python

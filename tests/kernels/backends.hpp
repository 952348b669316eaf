#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>

#include "common/compute/buffer.hpp"
#include "common/compute/gpu.hpp"
#include "tests/reference/signals.hpp"

namespace wakeline {

/// Runs every case on both back ends. The CUDA ones skip where there is no GPU.
class OnBothBackends : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (GetParam() == Backend::cuda && !gpu::probe().found) GTEST_SKIP() << "no GPU";
    stream_ = std::make_unique<Stream>(GetParam());
  }

  Stream& stream() { return *stream_; }

  template <class T>
  Buffer<T> put(const std::vector<T>& values) {
    return upload(GetParam(), values);
  }

  /// Full of NaN, so that a value that is never written shows.
  template <class T>
  Buffer<T> poisoned(std::size_t count) {
    Buffer<T> buffer(GetParam(), count);
    const std::vector<unsigned char> bytes(count * sizeof(T), 0xFF);
    stream().copy(buffer.data(), bytes.data(), bytes.size());
    stream().wait();
    return buffer;
  }

  template <class T>
  std::vector<T> get(const Buffer<T>& buffer) {
    return download(buffer.span(), stream());
  }

 private:
  std::unique_ptr<Stream> stream_;
};

template <class T>
bool same_bytes(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

#define BOTH_BACKENDS_FOR(Suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Backend::cpu, Backend::cuda), \
                           [](const auto& test) { return test.param == Backend::cpu ? "cpu" : "cuda"; })

}  // namespace wakeline

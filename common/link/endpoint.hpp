#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <zmq.hpp>

#include "common/base/descriptor.hpp"

namespace wakeline {

/// A subscription to "~TOKEN/" asks for the recent past, which comes with that text before each topic.
inline constexpr char replay_mark = '~';

/// Throws InputError unless this is tcp://HOST:PORT or ipc://PATH.
void check_endpoint(const std::string& endpoint);

/// Throws InputError if another program has the port or the path.
void check_unused(const std::string& endpoint);

/// Throws InputError for an endpoint that is malformed. Nobody need be there yet.
void connect(zmq::socket_t& socket, const std::string& endpoint);

/// Connects to a socket's file without ZeroMQ. If that fails, `errno` says why.
Descriptor connect_to_path(const std::filesystem::path& file);

/// Whether other machines could reach the endpoint.
bool beyond_loopback(const std::string& endpoint);

/// The endpoint of a device's worker: each takes the next port, or a path with its number.
std::string worker_endpoint(const std::string& endpoint, int worker);

/// Binds a socket, and removes its file at the end. Unlike ZeroMQ, it takes over no path that is in use.
/// A link in `run_folder` names a file elsewhere, so that it is removed even if this process is killed.
class Binding {
 public:
  Binding(zmq::socket_t& socket, const std::string& endpoint, const std::filesystem::path& run_folder);
  /// Opens `listener` as a plain socket, whose connections the caller accepts.
  Binding(Descriptor& listener, const std::string& endpoint, const std::filesystem::path& run_folder);
  ~Binding();
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

 private:
  /// `bind` returns false, with `errno` set, if it fails.
  Binding(const std::function<bool(const std::string&)>& bind, const std::string& endpoint,
          const std::filesystem::path& run_folder);

  std::filesystem::path file_;
  std::filesystem::path link_;
};

}  // namespace wakeline

#pragma once

#include <memory>
#include <string>
#include <thread>

#include "common/launch/runs.hpp"

namespace httplib {
class Server;
}

namespace wakeline {

/// In Prometheus's text format.
std::string format_metrics(const std::vector<LiveRun>& runs);

/// Serves /metrics for the runs that `which` names, on threads of its own.
class MetricsServer {
 public:
  /// The address is HOST:PORT, or a port on loopback. Throws InputError.
  MetricsServer(const std::string& address, bool insecure, const std::string& which);
  ~MetricsServer();
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;

 private:
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace wakeline

#include "common/link/feed/publisher.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>

#include "common/link/keepalive.hpp"

namespace wakeline {
namespace {

constexpr int max_connections = 10'000;
constexpr int local_send_bytes = 512 << 10;
constexpr std::chrono::milliseconds flush_timeout{2000};
constexpr std::chrono::milliseconds end_timeout{1000};
constexpr std::chrono::milliseconds accept_interval{100};

/// A connection takes ten descriptors, and the usual soft limit is 1,024.
void allow_all_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Publisher::Publisher(const Settings& settings)
    : queues_(settings.buffer_bytes, settings.replay_bunches, !settings.admission.key.empty()),
      context_(1, max_connections + 1),
      zap_handler_(context_, settings.admission),
      feed_{queues_, context_, zap_handler_, settings.run_folder,
            [this](std::string_view cause) {
              const std::scoped_lock lock(bad_mutex_);
              bad_.add("a subscriber", cause);
            }},
      binding_(listener_, settings.endpoint, settings.run_folder) {
  allow_all_descriptors();
  acceptor_ = std::jthread([this](const std::stop_token& stop) { accept_subscribers(stop); });
}

Publisher::~Publisher() {
  stop_accepting();
  queues_.expel_all();
}

void Publisher::accept_subscribers(const std::stop_token& stop) {
  for (std::uint64_t refused = 0; !stop.stop_requested();) {
    pollfd watched{listener_.get(), POLLIN, 0};
    const bool has_caller = ::poll(&watched, 1, accept_interval.count()) > 0;
    connections_.remove_if([](const FeedConnection& connection) { return connection.is_over(); });
    if (!has_caller || stop.stop_requested()) continue;
    try {
      sockaddr_in address{};
      socklen_t size = sizeof address;
      Descriptor peer(::accept4(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size, SOCK_CLOEXEC));
      if (!peer) throw Failure("{}", system_cause());
      std::array<char, INET_ADDRSTRLEN> host{"this host"};
      if (address.sin_family == AF_INET) {
        const int yes = 1;
        ::setsockopt(peer.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
        keep_alive(peer);
        ::inet_ntop(AF_INET, &address.sin_addr, host.data(), host.size());
      } else {
        // TCP grows its buffers by itself. With a local socket's default, both ends mostly wait to be woken.
        ::setsockopt(peer.get(), SOL_SOCKET, SO_SNDBUF, &local_send_bytes, sizeof local_send_bytes);
      }
      connections_.emplace_back(feed_, std::move(peer), host.data());
    } catch (const std::exception& error) {
      if (std::has_single_bit(++refused)) spdlog::warn("cannot take another subscriber: {}", error.what());
      std::this_thread::sleep_for(accept_interval);
    }
  }
}

void Publisher::stop_accepting() {
  acceptor_.request_stop();
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_ = {};
}

void Publisher::await_connections(std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!std::ranges::all_of(connections_, &FeedConnection::is_over) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void Publisher::close() {
  stop_accepting();
  std::ranges::for_each(connections_, &FeedConnection::finish);
  await_connections(flush_timeout);
  queues_.skip_to_ends();
  await_connections(end_timeout);
  queues_.expel_all();
  connections_.clear();
}

std::int64_t Publisher::bad_messages() const {
  const std::scoped_lock lock(bad_mutex_);
  return bad_.count();
}

}  // namespace wakeline

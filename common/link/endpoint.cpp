#include "common/link/endpoint.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cmath>
#include <optional>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"

namespace wakeline {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t scheme_length = std::string_view("tcp://").size();

bool is_ipc(const std::string& endpoint) { return endpoint.starts_with("ipc://"); }

std::string host(const std::string& endpoint) {
  return endpoint.substr(scheme_length, endpoint.rfind(':') - scheme_length);
}

double port(const std::string& endpoint) { return parse_number(endpoint.substr(endpoint.rfind(':') + 1)).value_or(0); }

sockaddr_un path_address(const fs::path& file) {
  sockaddr_un address{.sun_family = AF_UNIX};
  file.string().copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

bool someone_listens(const fs::path& file) { return connect_to_path(file) || errno == EAGAIN; }

/// As ZeroMQ does, it takes "*", an IPv4 address or an interface's name.
std::optional<in_addr> local_address(const std::string& name) {
  in_addr address{INADDR_ANY};
  if (name == "*" || ::inet_pton(AF_INET, name.c_str(), &address) == 1) return address;
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  const Descriptor probe(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (::ioctl(probe.get(), SIOCGIFADDR, &request) != 0) return std::nullopt;
  return reinterpret_cast<const sockaddr_in*>(&request.ifr_addr)->sin_addr;
}

bool bind_at(Descriptor& listener, const std::string& endpoint) {
  listener = Descriptor(::socket(is_ipc(endpoint) ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const auto bind = [&](const auto& address) {
    return ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  };
  if (is_ipc(endpoint)) {
    const std::string path = endpoint.substr(scheme_length);
    ::unlink(path.c_str());
    return bind(path_address(path));
  }
  const int yes = 1;
  ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  const auto address = local_address(host(endpoint));
  return address && bind(sockaddr_in{AF_INET, htons(static_cast<std::uint16_t>(port(endpoint))), *address});
}

std::string with_numeric_host(const std::string& endpoint) {
  return replaced(endpoint, "tcp://localhost:", "tcp://127.0.0.1:");
}

[[noreturn]] void in_use(const std::string& endpoint) {
  throw InputError("{}: the {} is already in use; stop the program that has it, or choose another", endpoint,
                   is_ipc(endpoint) ? "path" : "port");
}

}  // namespace

void check_endpoint(const std::string& endpoint) {
  if (is_ipc(endpoint) && endpoint.size() > scheme_length) {
    if (endpoint.size() - scheme_length < sizeof sockaddr_un::sun_path) return;
    throw InputError("{}: a socket's path can have {} bytes at most", endpoint, sizeof sockaddr_un::sun_path - 1);
  }
  const double number = port(endpoint);
  if (!endpoint.starts_with("tcp://") || number < 1 || number > 65535 || number != std::floor(number) ||
      host(endpoint).empty()) {
    throw InputError("'{}' is not an endpoint; write tcp://127.0.0.1:5555 or ipc://PATH", excerpt(endpoint));
  }
}

void check_unused(const std::string& endpoint) {
  if (is_ipc(endpoint)) {
    const fs::path file = endpoint.substr(scheme_length);
    if (fs::exists(file) && (!fs::is_socket(file) || someone_listens(file))) in_use(endpoint);
  } else if (Descriptor probe; !bind_at(probe, with_numeric_host(endpoint)) && errno == EADDRINUSE) {
    in_use(endpoint);
  }
}

void connect(zmq::socket_t& socket, const std::string& endpoint) {
  check_endpoint(endpoint);
  if (zmq_connect(socket.handle(), endpoint.c_str()) != 0) {
    throw InputError("{}: cannot be connected to: {}", endpoint, zmq_strerror(zmq_errno()));
  }
}

Descriptor connect_to_path(const fs::path& file) {
  const sockaddr_un address = path_address(file);
  Descriptor connection(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (::connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return Descriptor();
  return connection;
}

bool beyond_loopback(const std::string& endpoint) {
  if (is_ipc(endpoint)) return false;
  const std::string name = host(endpoint);
  in_addr address{};
  if (::inet_pton(AF_INET, name.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 != IN_LOOPBACKNET;
  return name != "localhost";
}

std::string worker_endpoint(const std::string& endpoint, int worker) {
  if (is_ipc(endpoint)) return fmt::format("{}.{}", endpoint, worker);
  return fmt::format("tcp://{}:{}", host(endpoint), port(endpoint) + worker);
}

Binding::Binding(zmq::socket_t& socket, const std::string& endpoint, const fs::path& run_folder)
    : Binding([&](const std::string& at) { return zmq_bind(socket.handle(), at.c_str()) == 0; }, endpoint, run_folder) {
}

Binding::Binding(Descriptor& listener, const std::string& endpoint, const fs::path& run_folder)
    : Binding([&](const std::string& at) { return bind_at(listener, at) && ::listen(listener.get(), SOMAXCONN) == 0; },
              endpoint, run_folder) {}

Binding::Binding(const std::function<bool(const std::string&)>& bind, const std::string& endpoint,
                 const fs::path& run_folder) {
  check_endpoint(endpoint);
  const fs::path file = is_ipc(endpoint) ? fs::absolute(endpoint.substr(scheme_length)) : fs::path();
  if (is_ipc(endpoint)) check_unused(endpoint);
  if (!bind(with_numeric_host(endpoint))) {
    if (errno == EADDRINUSE) in_use(endpoint);
    throw InputError("{}: cannot be bound: {}", endpoint, zmq_strerror(errno));
  }
  file_ = file;
  if (!file.empty()) fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  if (file.empty() || file.parent_path() == run_folder) return;
  link_ = run_folder / fmt::format("{:x}.socket", stable_hash(file.string()));
  std::error_code already_there;
  fs::create_symlink(file, link_, already_there);
}

Binding::~Binding() {
  std::error_code ignored;
  fs::remove(file_, ignored);
  fs::remove(link_, ignored);
}

}  // namespace wakeline

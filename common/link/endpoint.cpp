#include "common/link/endpoint.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cmath>

#include "common/text/descriptor.hpp"
#include "common/text/error.hpp"
#include "common/text/words.hpp"

namespace wakeline {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t scheme_length = std::string_view("tcp://").size();

bool is_ipc(const std::string& endpoint) { return endpoint.starts_with("ipc://"); }

std::string host(const std::string& endpoint) {
  return endpoint.substr(scheme_length, endpoint.rfind(':') - scheme_length);
}

double port(const std::string& endpoint) { return parse_number(endpoint.substr(endpoint.rfind(':') + 1)).value_or(0); }

bool someone_listens(const fs::path& file) {
  sockaddr_un address{.sun_family = AF_UNIX};
  file.string().copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN;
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

void connect(zmq::socket_t& socket, const std::string& endpoint) {
  check_endpoint(endpoint);
  if (zmq_connect(socket.handle(), endpoint.c_str()) != 0) {
    throw InputError("{}: cannot be connected to: {}", endpoint, zmq_strerror(zmq_errno()));
  }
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

Binding::Binding(zmq::socket_t& socket, const std::string& endpoint, const fs::path& run_folder) {
  check_endpoint(endpoint);
  const fs::path file = is_ipc(endpoint) ? fs::absolute(endpoint.substr(scheme_length)) : fs::path();
  if (fs::exists(file) && (!fs::is_socket(file) || someone_listens(file))) in_use(endpoint);
  try {
    socket.bind(replaced(endpoint, "tcp://localhost:", "tcp://127.0.0.1:"));
  } catch (const zmq::error_t& error) {
    if (error.num() == EADDRINUSE) in_use(endpoint);
    throw InputError("{}: cannot be bound: {}", endpoint, error.what());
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

#include "services/viewer/http_server.hpp"

#include <httplib.h>

namespace wakeline {

HttpServer::HttpServer(const std::function<Answer(const Request&)>& answer)
    : server_(std::make_unique<httplib::Server>()) {
  // An idle connection holds a thread, and the end of the run.
  server_->new_task_queue = [] { return new httplib::ThreadPool(8); };
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(1);
  server_->set_read_timeout(1);
  server_->set_payload_max_length(1024);
  // The library's default lets a second server share the port.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server_->set_default_headers({{"Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'"},
                                {"Cross-Origin-Resource-Policy", "same-origin"},
                                {"X-Content-Type-Options", "nosniff"},
                                {"Cache-Control", "no-store"}});
  server_->set_pre_routing_handler([answer](const httplib::Request& request, httplib::Response& response) {
    const Answer given =
        request.method == "GET" || request.method == "HEAD"
            ? answer({request.get_header_value("Host"), request.path, {request.params.begin(), request.params.end()}})
            : Answer{.status = 405, .body = "Only GET is answered.\n"};
    response.status = given.status;
    response.set_content(given.body, given.type);
    return httplib::Server::HandlerResponse::Handled;
  });
}

HttpServer::~HttpServer() { server_->stop(); }

bool HttpServer::start(const std::string& host, int port) {
  if (!server_->bind_to_port(host, port)) return false;
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  while (!server_->is_running()) std::this_thread::yield();
  return true;
}

}  // namespace wakeline

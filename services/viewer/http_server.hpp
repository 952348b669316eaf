#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

namespace httplib {
class Server;
}

namespace wakeline {

/// Answers GET requests on threads of its own.
class HttpServer {
 public:
  struct Request {
    std::string host;
    std::string path;
    std::map<std::string, std::string> query;
  };

  struct Answer {
    int status = 404;
    std::string type = "text/plain";
    std::string body = "There is no such page.\n";
  };

  explicit HttpServer(const std::function<Answer(const Request&)>& answer);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  /// Returns false if the address cannot be had.
  bool start(const std::string& host, int port);

 private:
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace wakeline

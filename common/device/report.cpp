#include "common/device/report.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/text/error.hpp"

namespace wakeline {

void Reporter::report(ReportKind kind, const std::string& text) const {
  const std::string line = printable(text).substr(0, most_report_bytes - 1);
  if (descriptor_ >= 0) {
    const std::string datagram = static_cast<char>(kind) + line;
    ::send(descriptor_, datagram.data(), datagram.size(),
           MSG_NOSIGNAL | (kind == ReportKind::progress ? MSG_DONTWAIT : 0));
  } else if (kind == ReportKind::summary) {
    spdlog::info("{}", line);
  } else if (kind == ReportKind::error) {
    fmt::print(stderr, "wakeline: {}\n", line);
  }
}

int Reporter::fail(const std::exception& error) const {
  report(ReportKind::error, dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what());
  return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
}

void start_logging(const std::string& name, const std::string& level) {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>(name, std::make_shared<spdlog::sinks::stderr_color_sink_mt>()));
  // On a terminal a line first wipes the launcher's progress.
  spdlog::set_pattern(std::string(::isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "") + "%T.%e %^%l%$ %n: %v");
  spdlog::set_level(spdlog::level::from_str(level));
}

}  // namespace wakeline

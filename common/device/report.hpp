#pragma once

#include <cstdint>
#include <exception>
#include <string>

namespace wakeline {

/// A device tells its launcher these things, each as one datagram: the kind's letter, then the text.
enum class ReportKind : char { progress = 'p', summary = 's', error = 'e' };

inline constexpr std::size_t most_report_bytes = 8192;

/// Reports to the launcher, or, for a device that has none, to the log and standard error.
class Reporter {
 public:
  explicit Reporter(int launcher_descriptor = -1) : descriptor_(launcher_descriptor) {}

  void report(ReportKind kind, const std::string& text) const;

  /// Reports an error, and returns the exit status that goes with it.
  int fail(const std::exception& error) const;

 private:
  int descriptor_;
};

/// Sends spdlog's lines to standard error under this name. `level` is one of spdlog's.
void start_logging(const std::string& name, const std::string& level);

}  // namespace wakeline

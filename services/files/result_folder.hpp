#pragma once

#include <functional>
#include <map>

#include "common/device/archive.hpp"
#include "common/device/device.hpp"
#include "common/device/settings.hpp"
#include "services/files/output_file.hpp"

namespace wakeline {

/// The folder of a sink that writes several tables.
class ResultFolder {
 public:
  struct Settings {
    std::string out;

    void declare(SettingList& list);
    void check() const;
  };

  /// `is_result` knows the names of the files that the sink may write.
  ResultFolder(const Settings& settings, const Context& context, std::function<bool(const std::string&)> is_result);

  /// The first call removes an earlier run's results, so that none can pass for this one's.
  void start();
  bool started() const { return started_; }

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }

  /// The first call for a name writes its header.
  OutputFile& table(const std::string& name, std::string_view header);
  bool has_table(const std::string& name) const { return tables_.contains(name); }

  void commit();

  void keep(Archive& archive) { archive(run_began_, tables_, started_); }

 private:
  std::filesystem::path folder_;
  std::filesystem::file_time_type run_began_;
  std::function<bool(const std::string&)> is_result_;
  std::map<std::string, OutputFile> tables_;
  bool started_ = false;
};

}  // namespace wakeline

#pragma once

#include <string>
#include <vector>

#include "services/job.hpp"

/// What the commands do, once their flags are read.
namespace wakeline::commands {

struct TopologyFile {
  std::string path;
  std::vector<std::string> overrides;
  std::string log_level = "info";
};

void run(const TopologyFile& file);
void list_processes(const TopologyFile& file);

/// Returns the exit status. `report_to` is the launcher's descriptor, or −1.
int device(const std::string& name, const TopologyFile& file, const std::string& run_folder, int report_to);

void run_job(const Job& job, const JobRequest& request, const std::string& log_level);
void print_topology(const Job& job, const JobRequest& request);
void demo(const Job& job, const JobRequest& request, double duration_s, const std::string& log_level);

struct Subscription {
  std::string endpoint;
  std::string topic;
  std::int64_t count = 0;
  bool follow = false;
};

void subscribe(const Subscription& subscription);

/// The reference page of every device type and setting, as Markdown.
std::string settings_reference();

}  // namespace wakeline::commands

#pragma once

#include <map>

#include "services/formats/traffic/traffic_file.hpp"

namespace wakeline {

/// The reports of a table of traffic, as they were made. Their times count from `start_ns`.
struct ReportTable {
  std::map<std::string, std::vector<motion::Report>> targets;
  std::int64_t start_ns;
  motion::Space space;
  motion::Craft craft;
  bool has_ids;
  std::int64_t located;    ///< The number of rows that gave a report.
  std::int64_t unlocated;  ///< The number of rows with no position or id.
};

/// Throws InputError.
ReportTable read_reports(const TrafficSettings& settings);

}  // namespace wakeline

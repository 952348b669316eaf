#include "services/radar/device/band_summary.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace wakeline::radar {
namespace {

std::vector<std::string> grouped_lines(const std::vector<StationSummary>& stations,
                                       std::string AlignerSummary::* field) {
  std::vector<std::string> seen{""};
  std::vector<std::string> lines;
  for (const StationSummary& station : stations) {
    const std::string& line = station.aligner.*field;
    if (std::ranges::count(seen, line) > 0) continue;
    seen.push_back(line);
    std::vector<std::string> names;
    for (const StationSummary& other : stations) {
      if (other.aligner.*field == line) names.push_back(other.name);
    }
    lines.push_back(names.size() == stations.size() ? line : fmt::format("{}: {}", fmt::join(names, ", "), line));
  }
  return lines;
}

}  // namespace

void report_summaries(const std::vector<StationSummary>& stations, Reporting& reporting) {
  for (const auto field :
       {&AlignerSummary::channels, &AlignerSummary::intervals, &AlignerSummary::coverage, &AlignerSummary::alignment}) {
    std::vector<std::string> lines = grouped_lines(stations, field);
    if (field == &AlignerSummary::intervals && stations.size() == 1 && !stations[0].name.empty())
      lines[0] = stations[0].name + ": " + lines[0];
    // The coverage in m/s differs a little with each frequency, so the first and the last stand for all.
    if (field == &AlignerSummary::coverage && lines.size() > 2)
      lines = {lines.front(), lines.back() + "; the other stations lie between these two"};
    for (const std::string& line : lines) reporting.summarise(line);
  }
  for (const std::string& line : grouped_lines(stations, &AlignerSummary::left_out)) spdlog::warn("{}", line);
}

}  // namespace wakeline::radar

#pragma once

#include <array>

#include "services/formats/table/csv.hpp"
#include "services/formats/traffic/traffic_file.hpp"

namespace wakeline {

/// Which column of a table of traffic holds what, and in which unit.
struct TrafficColumns {
  struct Column {
    std::optional<int> index;
    double unit = 1;
  };

  /// Throws InputError if a column is missing, or if its unit or frame is not clear.
  TrafficColumns(const CsvReader& csv, const TrafficSettings& settings);

  bool is_xy;
  motion::Space space;
  motion::Craft craft = motion::Craft::unknown;
  int north;
  int east;
  int time;
  std::optional<int> date;  ///< It is set if the date and the time have a column each.
  std::optional<int> id;
  std::optional<int> run;
  Column height;
  Column pressure_height;
  Column climb;
  Column speed;
  Column course;
  std::array<Column, 2> velocity;
};

/// Opens the table, with the names that its columns may have. Throws InputError.
CsvReader open_traffic_table(const std::string& path);

}  // namespace wakeline

#include "services/formats/traffic/report_table.hpp"

#include <algorithm>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "services/formats/table/time_column.hpp"
#include "services/formats/traffic/traffic_columns.hpp"
#include "services/formats/traffic/units.hpp"

namespace wakeline {
namespace {

using geometry::absent;

constexpr std::size_t max_reports = 50'000'000;
constexpr double max_distance_m = 1e9;

struct ReportRow {
  std::size_t number;
  motion::Report report;
  double pressure_height_m;
};

/// A point without a z lies on the ellipsoid, as a scenario's does.
geometry::Vec3 on_the_globe(const geometry::Vec3& point, const geometry::Geodetic& origin) {
  const bool has_z = !std::isnan(point.z);
  const geometry::Geodetic location =
      to_geodetic(n_vector_of(geometry::Coordinates::local(origin).ecef({point.x, point.y, has_z ? point.z : 0})));
  return {location.longitude_deg, location.latitude_deg, has_z ? location.height_m : absent};
}

/// Heights by satellite and by pressure differ, so a target keeps to one kind: the first, unless it often lacks that.
bool goes_by_pressure(const std::vector<ReportRow>& rows) {
  const auto has_only_pressure = [](const ReportRow& row) {
    return std::isnan(row.report.location.z) && !std::isnan(row.pressure_height_m);
  };
  return 10 * std::ranges::count_if(rows, has_only_pressure) > std::ssize(rows);
}

class ReportReader {
 public:
  explicit ReportReader(const TrafficSettings& settings)
      : settings_(settings),
        csv_(open_traffic_table(settings.path)),
        columns_(csv_, settings),
        times_(settings.dates.empty() ? Order::unknown
                                      : (settings.dates == "day-first" ? Order::day_first : Order::month_first)) {}

  ReportTable read() {
    while (csv_.next_row()) read_row();
    const auto times_ns = times_.times_ns();
    if (!times_ns)
      throw InputError("{}: its dates may have the day or the month first; set dates to day-first or month-first",
                       settings_.path);
    check_span(*times_ns);
    if (columns_.is_xy && columns_.craft != motion::Craft::unknown && may_be_degrees_ && reports_ > 0)
      throw InputError("{}: its x and y look like degrees; name them lon and lat", settings_.path);
    ReportTable table{.start_ns = times_ns->empty() ? 0 : std::ranges::min(*times_ns),
                      .space = columns_.space,
                      .craft = columns_.craft,
                      .has_ids = columns_.id.has_value(),
                      .located = std::ssize(*times_ns),
                      .unlocated = unlocated_};
    for (auto& [name, rows] : rows_) {
      const bool by_pressure = goes_by_pressure(rows);
      std::vector<motion::Report>& reports = table.targets[name];
      for (auto& [index, report, pressure_height_m] : rows) {
        if (by_pressure || pressure_height_m == 0) report.location.z = pressure_height_m;
        report.time_s = static_cast<double>((*times_ns)[index] - table.start_ns) / 1e9;
        if (columns_.is_xy && settings_.origin) report.location = on_the_globe(report.location, *settings_.origin);
        reports.push_back(report);
      }
      rows = std::vector<ReportRow>();
    }
    return table;
  }

 private:
  using Order = TimeColumn::Order;

  void check_span(std::vector<std::int64_t> times_ns) const {
    constexpr std::int64_t second = 1'000'000'000;
    if (unlocated_ > 20 * std::ssize(times_ns))
      throw InputError("{}: has hardly a row with {}{}", settings_.path, columns_.id ? "an id, " : "",
                       columns_.is_xy ? "an x and a y" : "a latitude and a longitude in degrees");
    std::ranges::sort(times_ns);
    // A spreadsheet counts days from 1900, so these numbers are the years 1990 to 2099, and span under a month.
    if (!times_ns.empty() && times_ns[0] > 32'874 * second && times_ns.back() < 73'050 * second &&
        times_ns.back() - times_ns[0] < 31 * second)
      throw InputError("{}: its times look like a spreadsheet's count of days; format them as dates with seconds",
                       settings_.path);
    const auto gap = std::ranges::adjacent_find(
        times_ns, [](auto time, auto next) { return next / second - time / second > 366 * 86'400; });
    if (gap != times_ns.end())
      throw InputError("{}: has no report from {} to {}; remove the rows with wrong dates", settings_.path,
                       format_time(gap[0]).substr(0, 10), format_time(gap[1]).substr(0, 10));
  }

  bool is_empty(int column) const {
    if (csv_.is_blank(column)) return true;
    const std::string word = lower_case(csv_.text(column));
    return word == "nan" || word == "na" || word == "n/a" || word == "#n/a" || word == "null" || word == "none";
  }

  double value(const TrafficColumns::Column& column) const {
    if (!column.index || is_empty(*column.index)) return absent;
    return lower_case(csv_.text(*column.index)) == "ground" ? 0 : csv_.number(*column.index, -1e7, 1e7) * column.unit;
  }

  /// AIS sends latitude 91, longitude 181, course 360 and speed 102.3 for what it does not know.
  bool is_located() const {
    if (is_empty(columns_.north) || is_empty(columns_.east) || (columns_.id && is_empty(*columns_.id))) return false;
    return columns_.is_xy || (std::abs(csv_.number(columns_.north)) <= 90 && csv_.number(columns_.east) != 181 &&
                              std::abs(csv_.number(columns_.east)) <= 360);
  }

  void check_run() {
    if (!columns_.run) return;
    if (reports_ == 0) first_run_ = csv_.text(*columns_.run);
    if (csv_.text(*columns_.run) != first_run_) csv_.refuse(*columns_.run, "starts a second run; keep the rows of one");
  }

  void read_row() {
    if (!is_located()) {
      ++unlocated_;
      return;
    }
    check_run();
    const geometry::Vec3 location{csv_.number(columns_.east, -max_distance_m, max_distance_m),
                                  csv_.number(columns_.north, -max_distance_m, max_distance_m), value(columns_.height)};
    may_be_degrees_ = may_be_degrees_ && std::abs(location.x) <= 360 && std::abs(location.y) <= 91;
    const geometry::Vec3 velocity{value(columns_.velocity[0]), value(columns_.velocity[1]), 0};
    const bool has_velocity = !std::isnan(velocity.x + velocity.y);
    const double speed = has_velocity ? length(velocity) : value(columns_.speed);
    const double course = has_velocity ? course_deg(velocity) : value(columns_.course);
    const int time = columns_.time;
    std::string cell(csv_.text(time));
    const bool compact = cell.size() <= 6 && cell.find_first_not_of("0123456789") == std::string::npos;
    if (columns_.date && compact) cell = fmt::format("{:0>6}", cell).insert(4, 1, ':').insert(2, 1, ':');
    if (columns_.date && cell.find(':') <= 2) cell = fmt::format("{} {}", csv_.text(*columns_.date), cell);
    if (!times_.add(cell))
      csv_.refuse(time, "is not a date with a time, or a number of seconds; write it as 2026-01-31 13:05:00");
    if (++reports_ > max_reports) throw InputError("{}: has over {} reports; split it", settings_.path, max_reports);
    rows_[name()].push_back({reports_ - 1,
                             {0, location, speed < 0 || speed == 102.3 * knot_mps ? absent : speed,
                              std::abs(course) >= 360 ? absent : course, csv_.line(), value(columns_.climb)},
                             value(columns_.pressure_height)});
  }

  /// A spreadsheet drops a number's leading zeros, and a table with empty cells gives it decimals.
  std::string name() const {
    if (!columns_.id) return "0";
    std::string_view text = csv_.text(*columns_.id);
    if (text.size() > 64) csv_.refuse(*columns_.id, "is longer than 64 bytes");
    if (text.find("E+") != std::string_view::npos)
      csv_.refuse(*columns_.id, "has lost its last digits; save the column as text");
    if (columns_.craft == motion::Craft::airborne)
      return std::string(6 - std::min<std::size_t>(6, text.size()), '0') + lower_case(text);
    if (text.ends_with(".0")) text.remove_suffix(2);
    std::string digits(text);
    std::erase_if(digits, [](unsigned char letter) { return std::isdigit(letter) == 0; });
    if (digits.size() == 9 && columns_.craft == motion::Craft::vessel) text = digits;
    const bool is_number = !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
    return std::string(is_number ? text.substr(std::min(text.find_first_not_of('0'), text.size() - 1)) : text);
  }

  const TrafficSettings& settings_;
  CsvReader csv_;
  TrafficColumns columns_;
  TimeColumn times_;
  std::map<std::string, std::vector<ReportRow>> rows_;
  std::size_t reports_ = 0;
  std::int64_t unlocated_ = 0;
  std::string first_run_;
  bool may_be_degrees_ = true;
};

}  // namespace

ReportTable read_reports(const TrafficSettings& settings) { return ReportReader(settings).read(); }

}  // namespace wakeline

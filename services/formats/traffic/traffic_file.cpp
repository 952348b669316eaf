#include "services/formats/traffic/traffic_file.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "services/formats/table/csv.hpp"
#include "services/formats/table/time_column.hpp"
#include "services/formats/traffic/units.hpp"

namespace wakeline {
namespace {

using geometry::absent;

constexpr std::size_t max_reports = 50'000'000;
constexpr std::int64_t max_logged = 20;
constexpr double max_distance_m = 1e9;

/// These are the column names of MarineCadastre, the Danish Maritime Authority, OpenSky and readsb, among others.
std::vector<std::string> traffic_columns() {
  return {"time time_s time_utc utc_time t t_s",
          "timestamp timestamp_utc datetime datetime_utc base_date_time utc epoch unix_time",
          "lastposupdate",
          "date",
          "mmsi",
          "icao24 icao hex hex_ident icao_address",
          "id target track_id ship_id vessel_id flight_id target_id object_id vehicle_id agent",
          "callsign name",
          "track",
          "latitude lat latitude_deg latitude_degrees lat_deg",
          "longitude lon long lng longitude_deg longitude_degrees lon_deg",
          "height_m altitude_m alt_m",
          "altitude_ft alt_ft height_ft alt_geom",
          "geoaltitude",
          "baroaltitude",
          "alt_baro",
          "altitude alt height",
          "sog sog_knots speed_knots speed_kn speed_kt speed_kts gs",
          "speed_mps velocity",
          "cog cog_degrees cog_deg course course_deg true_track track_deg",
          "x_m x east_m easting",
          "y_m y north_m northing",
          "z_m z up_m",
          "vx_mps vx",
          "vy_mps vy",
          "run",
          "heading"};
}

/// A latitude goes before x and y, unless the tracks must be in a plane.
bool reads_xy(const CsvReader& csv, const TrafficSettings& settings) {
  const bool has_degrees = csv.find("latitude") || csv.find("longitude");
  const bool has_xy = csv.find("x_m") || csv.find("y_m");
  if (has_degrees && settings.on_globe == false && !has_xy)
    throw InputError("{}: has latitudes and longitudes, which need frame = \"wgs84\"", settings.path);
  if (!has_xy || (has_degrees && settings.on_globe != false)) return false;
  if (settings.on_globe == true && !settings.origin) {
    throw InputError(
        "{}: has x and y, which have no place on WGS-84 without a scenario's origin; if they are degrees, name them "
        "lon and lat",
        settings.path);
  }
  return true;
}

motion::Space space_of(const CsvReader& csv, const TrafficSettings& settings) {
  if (!reads_xy(csv, settings) || settings.on_globe == true) return motion::Space::globe;
  constexpr std::array heights{"z_m", "height_m", "altitude_ft", "geoaltitude", "baroaltitude", "alt_baro", "altitude"};
  const bool has_z = std::ranges::any_of(heights, [&](const char* name) { return csv.find(name).has_value(); });
  return has_z ? motion::Space::volume : motion::Space::plane;
}

struct ReportRow {
  std::size_t number;
  motion::Report report;
  double pressure_height_m;
};

class TrafficReader {
 public:
  explicit TrafficReader(const TrafficSettings& settings)
      : settings_(settings),
        csv_(CsvReader::of_file(settings.path, traffic_columns())),
        is_xy_(reads_xy(csv_, settings)),
        space_(space_of(csv_, settings)),
        north_(csv_.require(is_xy_ ? "y_m" : "latitude")),
        east_(csv_.require(is_xy_ ? "x_m" : "longitude")),
        time_(first_of({{"lastposupdate", 1}, {"timestamp", 1}, {"time", 1}, {"date", 1}})),
        id_(first_of({{"mmsi", 1}, {"icao24", 1}, {"id", 1}, {"callsign", 1}, {"track", 1}})),
        height_(first_of({{"height_m", 1}, {"altitude_ft", foot_m}, {"geoaltitude", given_unit()}})),
        pressure_height_(first_of({{"baroaltitude", given_unit()}, {"alt_baro", foot_m}, {"altitude", given_unit()}})),
        speed_(first_of({{"sog", knot_mps}, {"speed_mps", 1}})),
        course_(id_.index == csv_.find("track") ? first_of({{"cog", 1}}) : first_of({{"cog", 1}, {"track", 1}})),
        date_(time_.index == csv_.find("time") ? csv_.find("date") : std::nullopt),
        run_(csv_.find("run")),
        is_address_(id_.index && id_.index == csv_.find("icao24")),
        times_(settings.dates.empty() ? Order::unknown
                                      : (settings.dates == "day-first" ? Order::day_first : Order::month_first)) {
    time_.index = time_.index ? time_.index : csv_.require("time");
    // OpenSky's heading is the course, and a ship's is not.
    if (is_address_ && !course_.index) course_ = first_of({{"heading", 1}});
    if (is_xy_ && csv_.find("z_m")) height_ = first_of({{"z_m", 1}});
    if (is_xy_ && space_ != motion::Space::globe) velocity_ = {first_of({{"vx_mps", 1}}), first_of({{"vy_mps", 1}})};
    if (height_.index && height_.index != csv_.find("geoaltitude") && pressure_height_.index == csv_.find("altitude"))
      pressure_height_ = {};
    if (pressure_height_.index && pressure_height_.index == csv_.find("altitude") && settings.altitude_unit.empty())
      throw InputError(
          "{}: its altitude may be in metres or in feet; name the column altitude_m or altitude_ft, or set "
          "altitude_unit",
          settings.path);
  }

  Traffic read() {
    while (csv_.next_row()) read_row();
    const auto times_ns = times_.times_ns();
    if (!times_ns)
      throw InputError("{}: its dates may have the day or the month first; set dates to day-first or month-first",
                       settings_.path);
    check_span(*times_ns);
    if (is_xy_ && craft() != motion::Craft::unknown && may_be_degrees_ && reports_ > 0)
      throw InputError("{}: its x and y look like degrees; name them lon and lat", settings_.path);
    Traffic traffic{.start_ns = times_ns->empty() ? 0 : std::ranges::min(*times_ns), .space = space_};
    for (auto& [name, rows] : rows_) {
      std::vector<motion::Report> reports;
      // Heights by satellite and by pressure differ, so a target keeps to one kind: the first, unless it often lacks
      // that.
      const bool by_pressure =
          10 * std::ranges::count_if(rows,
                                     [](const ReportRow& row) {
                                       return std::isnan(row.report.location.z) && !std::isnan(row.pressure_height_m);
                                     }) >
          std::ssize(rows);
      for (auto& [index, report, pressure_height_m] : rows) {
        if (by_pressure || pressure_height_m == 0) report.location.z = pressure_height_m;
        report.time_s = static_cast<double>((*times_ns)[index] - traffic.start_ns) / 1e9;
        if (is_xy_ && settings_.origin) report.location = on_the_globe(report.location, *settings_.origin);
        reports.push_back(report);
      }
      rows = {};
      motion::CleanTrack track = motion::clean_track(std::move(reports), space_ == motion::Space::globe, craft(),
                                                     settings_.cleaning, repairs_);
      note(name, track);
      if (!track.fixes.empty()) traffic.tracks.push_back({name, std::move(track.fixes), std::move(track.on_ground)});
    }
    const auto count = std::ssize(*times_ns);
    if (!id_.index && 5 * (outliers_ + repairs_.conflicts + repairs_.spikes + repairs_.crowded) > count)
      throw InputError("{}: has no column id, and its reports do not make one track; name the targets' column id",
                       settings_.path);
    if (2 * outliers_ > count)
      throw InputError(
          "{}: most of its reports are too far apart for their times; check the times' unit and the ids, or set "
          "max_speed_mps",
          settings_.path);
    if (traffic.tracks.empty())
      throw InputError("{}: has no target with two reports within {} s (max_gap_s)", settings_.path,
                       settings_.cleaning.max_gap_s);
    traffic.summary = summary(count + unlocated_, std::ssize(traffic.tracks));
    return traffic;
  }

 private:
  using Order = TimeColumn::Order;

  struct Column {
    std::optional<int> index;
    double unit = 1;
  };

  double given_unit() const { return settings_.altitude_unit == "ft" ? foot_m : 1; }

  motion::Craft craft() const {
    if (is_address_) return motion::Craft::airborne;
    return csv_.find("mmsi") ? motion::Craft::vessel : motion::Craft::unknown;
  }

  /// A point without a z lies on the ellipsoid, as a scenario's does.
  static geometry::Vec3 on_the_globe(const geometry::Vec3& point, const geometry::Geodetic& origin) {
    const bool has_z = !std::isnan(point.z);
    const geometry::Geodetic location =
        to_geodetic(n_vector_of(geometry::Coordinates::local(origin).ecef({point.x, point.y, has_z ? point.z : 0})));
    return {location.longitude_deg, location.latitude_deg, has_z ? location.height_m : absent};
  }

  void check_span(std::vector<std::int64_t> times_ns) const {
    constexpr std::int64_t second = 1'000'000'000;
    if (unlocated_ > 20 * std::ssize(times_ns))
      throw InputError("{}: has hardly a row with {}{}", settings_.path, id_.index ? "an id, " : "",
                       is_xy_ ? "an x and a y" : "a latitude and a longitude in degrees");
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

  Column first_of(std::initializer_list<std::pair<const char*, double>> names) const {
    for (const auto& [name, unit] : names) {
      if (const auto index = csv_.find(name)) return {index, unit};
    }
    return {};
  }

  bool is_empty(int column) const {
    if (csv_.is_blank(column)) return true;
    const std::string word = lower_case(csv_.text(column));
    return word == "nan" || word == "na" || word == "n/a" || word == "#n/a" || word == "null" || word == "none";
  }

  double value(const Column& column) const {
    if (!column.index || is_empty(*column.index)) return absent;
    return lower_case(csv_.text(*column.index)) == "ground" ? 0 : csv_.number(*column.index, -1e7, 1e7) * column.unit;
  }

  /// AIS sends latitude 91, longitude 181, course 360 and speed 102.3 for what it does not know.
  bool is_located() const {
    if (is_empty(north_) || is_empty(east_) || (id_.index && is_empty(*id_.index))) return false;
    return is_xy_ ||
           (std::abs(csv_.number(north_)) <= 90 && csv_.number(east_) != 181 && std::abs(csv_.number(east_)) <= 360);
  }

  void check_run() {
    if (!run_) return;
    if (reports_ == 0) first_run_ = csv_.text(*run_);
    if (csv_.text(*run_) != first_run_) csv_.refuse(*run_, "starts a second run; keep the rows of one");
  }

  void read_row() {
    if (!is_located()) {
      ++unlocated_;
      return;
    }
    check_run();
    const geometry::Vec3 location{csv_.number(east_, -max_distance_m, max_distance_m),
                                  csv_.number(north_, -max_distance_m, max_distance_m), value(height_)};
    may_be_degrees_ = may_be_degrees_ && std::abs(location.x) <= 360 && std::abs(location.y) <= 91;
    const geometry::Vec3 velocity{value(velocity_[0]), value(velocity_[1]), 0};
    const bool has_velocity = !std::isnan(velocity.x + velocity.y);
    const double speed = has_velocity ? length(velocity) : value(speed_);
    const double course = has_velocity ? course_deg(velocity) : value(course_);
    const int time = time_.index.value_or(0);
    std::string cell(csv_.text(time));
    const bool compact = cell.size() <= 6 && cell.find_first_not_of("0123456789") == std::string::npos;
    if (date_ && compact) cell = fmt::format("{:0>6}", cell).insert(4, 1, ':').insert(2, 1, ':');
    if (date_ && cell.find(':') <= 2) cell = fmt::format("{} {}", csv_.text(*date_), cell);
    if (!times_.add(cell))
      csv_.refuse(time, "is not a date with a time, or a number of seconds; write it as 2026-01-31 13:05:00");
    if (++reports_ > max_reports) throw InputError("{}: has over {} reports; split it", settings_.path, max_reports);
    rows_[name()].push_back({reports_ - 1,
                             {0, location, speed < 0 || speed == 102.3 * knot_mps ? absent : speed,
                              std::abs(course) >= 360 ? absent : course, csv_.line()},
                             value(pressure_height_)});
  }

  /// A spreadsheet drops a number's leading zeros, and a table with empty cells gives it decimals.
  std::string name() const {
    if (!id_.index) return "0";
    std::string_view text = csv_.text(*id_.index);
    if (text.size() > 64) csv_.refuse(id_.index.value_or(0), "is longer than 64 bytes");
    if (text.find("E+") != std::string_view::npos)
      csv_.refuse(id_.index.value_or(0), "has lost its last digits; save the column as text");
    if (is_address_) return std::string(6 - std::min<std::size_t>(6, text.size()), '0') + lower_case(text);
    if (text.ends_with(".0")) text.remove_suffix(2);
    std::string digits(text);
    std::erase_if(digits, [](unsigned char letter) { return std::isdigit(letter) == 0; });
    if (digits.size() == 9 && id_.index == csv_.find("mmsi")) text = digits;
    const bool is_number = !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
    return std::string(is_number ? text.substr(std::min(text.find_first_not_of('0'), text.size() - 1)) : text);
  }

  void note(const std::string& name, const motion::CleanTrack& track) {
    const bool in_degrees = space_ == motion::Space::globe;
    for (const motion::Report& report : track.outliers) {
      spdlog::log(++outliers_ <= max_logged ? spdlog::level::warn : spdlog::level::debug,
                  "{}:{}: a wild fix is left out: {} cannot have been at {}", settings_.path, report.line,
                  excerpt(name),
                  in_degrees ? fmt::format("latitude {}, longitude {}", report.location.y, report.location.x)
                             : fmt::format("x {}, y {}", report.location.x, report.location.y));
    }
  }

  std::string summary(std::int64_t rows, std::int64_t targets) const {
    std::vector<std::string> left_out;
    if (outliers_ > 0) left_out.push_back(fmt::format("{} wild fix{}", outliers_, outliers_ == 1 ? "" : "es"));
    if (repairs_.repeats > 0) left_out.push_back(counted(repairs_.repeats, "repeat"));
    if (repairs_.stale > 0) left_out.push_back(counted(repairs_.stale, "stale position"));
    if (repairs_.crowded > 0) left_out.push_back(fmt::format("{} too close in time", repairs_.crowded));
    if (repairs_.lone > 0) left_out.push_back(counted(repairs_.lone, "lone report"));
    if (unlocated_ > 0) left_out.push_back(fmt::format("{} with no position or id", unlocated_));
    if (repairs_.spikes > 0) left_out.push_back(fmt::format("{} far off the track", repairs_.spikes));
    if (repairs_.heights > 0) left_out.push_back(counted(repairs_.heights, "wrong height"));
    std::string text = fmt::format("{} gave {}{}{}", counted(rows, "report"), counted(targets, "target"),
                                   left_out.empty() ? "" : "; left out ", fmt::join(left_out, ", "));
    if (repairs_.moved > 0) {
      text += fmt::format("; moved {} by up to {:.1f} m, for jitter or the craft's limits",
                          counted(repairs_.moved, "report"), repairs_.max_moved_m);
    }
    return text;
  }

  const TrafficSettings& settings_;
  CsvReader csv_;
  bool is_xy_;
  motion::Space space_;
  int north_;
  int east_;
  Column time_;
  Column id_;
  Column height_;
  Column pressure_height_;
  Column speed_;
  Column course_;
  std::array<Column, 2> velocity_;
  std::optional<int> date_;
  std::optional<int> run_;
  bool is_address_;
  TimeColumn times_;
  std::map<std::string, std::vector<ReportRow>> rows_;
  std::size_t reports_ = 0;
  std::int64_t unlocated_ = 0;
  std::int64_t outliers_ = 0;
  motion::Repairs repairs_;
  std::string first_run_;
  bool may_be_degrees_ = true;
};

}  // namespace

Traffic read_traffic(const TrafficSettings& settings) { return TrafficReader(settings).read(); }

motion::Space traffic_space(const TrafficSettings& settings) {
  return space_of(CsvReader::of_file(settings.path, traffic_columns()), settings);
}

}  // namespace wakeline

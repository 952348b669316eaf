#pragma once

#include <span>
#include <unordered_map>

#include "services/formats/network/access.hpp"
#include "services/formats/network/network_file.hpp"
#include "services/formats/network/turn_restriction.hpp"

namespace wakeline {

inline constexpr std::size_t max_network_points = 4'000'000;

/// Points with the same key are one node.
struct LinePoint {
  geometry::Geodetic position;
  std::int64_t key;
};

/// Positions that agree to 1e-7° have the same key. Longitudes that differ by 360° are one, as are all at a pole.
std::int64_t position_key(const geometry::Geodetic& position);

/// Joins lines where they have a point in common.
class NetworkBuilder {
 public:
  explicit NetworkBuilder(std::string path) : path_(std::move(path)) {}

  /// Throws InputError past the limit of points.
  void add_line(std::span<const LinePoint> points, const Way& way);

  /// Limits the passage through a point, if any line has it by the end.
  void add_barrier(std::int64_t key, Access access);

  /// Returns the node that the lines so far have at a point, or −1.
  int find_node(std::int64_t key) const;

  /// Returns false if its members do not join.
  bool add_restriction(const TurnRestriction& restriction);

  /// Counts a line that was left out.
  void skip_line() { ++skipped_lines_; }

  /// Adds to what the summary says of the network.
  void add_remark(std::string_view remark) { network_.remarks.append(", ").append(remark); }

  NetworkFile take();

 private:
  int node_at(const LinePoint& point);
  void count_sides(std::span<const LinePoint> points, const Way& way);
  std::int64_t apply_barriers();

  std::string path_;
  NetworkFile network_;
  std::unordered_map<std::int64_t, int> nodes_;
  std::vector<std::pair<std::int64_t, Access>> barriers_;
  std::int64_t restrictions_ = 0;
  std::int64_t broken_restrictions_ = 0;
  std::int64_t skipped_lines_ = 0;

  // Each of these is the count for left-hand traffic less that for right-hand traffic.
  std::int64_t stated_sides_ = 0;
  std::int64_t roundabout_bends_ = 0;
};

/// These add a file's ways to the builder, and throw InputError.
void read_geojson(const std::string& path, Travel travel, bool directed, NetworkBuilder& builder);
void read_osm(const std::string& path, const std::string& format, Travel travel, NetworkBuilder& builder);

}  // namespace wakeline

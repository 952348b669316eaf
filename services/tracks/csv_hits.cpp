#include <limits>

#include "services/files/csv.hpp"
#include "services/tracks/hit_reader.hpp"

namespace wakeline {
namespace {

class CsvHits : public HitReader {
 public:
  explicit CsvHits(const std::string& path)
      : csv_(ByteSource(path), {"event event_id event_number", "time_ns t_ns timestamp_ns", "tube_id tube",
                                "isochrone_cm", "x_cm", "y_cm", "z_cm"}) {}

  std::string name() const override { return csv_.source().name(); }
  bool is_live() const override { return csv_.source().is_pipe(); }
  bool by_event() const override { return by_event_; }

  bool read(HitBatch& into, std::size_t most) override {
    if (!csv_.read_header()) return !csv_.ended();
    if (time_ < 0) find_columns();
    const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
    for (std::size_t i = 0; i < most && (!is_live() || std::chrono::steady_clock::now() < until) && csv_.next_row();
         ++i) {
      try {
        add_row(into);
      } catch (const BadRow& error) {
        reject(error.what());
      }
    }
    return !csv_.ended();
  }

 private:
  void find_columns() {
    if (csv_.find("x_cm") && !csv_.find("tube_id")) {
      place_ = {csv_.require("x_cm"), csv_.require("y_cm"), csv_.require("z_cm")};
    } else {
      tube_ = csv_.require("tube_id");
    }
    by_event_ = csv_.find("event") && (csv_.find("isochrone_cm") || !csv_.find("time_ns"));
    if (!by_event_ && !csv_.find("time_ns"))
      throw InputError("{}: has neither a column event nor a column time_ns", name());
    time_ = csv_.require(by_event_ ? "event" : "time_ns");
    if (by_event_ && tube_) isochrone_ = csv_.find("isochrone_cm");
  }

  void add_row(HitBatch& into) {
    const std::int64_t row = next_row();
    const std::int64_t time =
        by_event_ ? csv_.integer(time_, earliest_time, latest_time) : csv_.rounded(time_, earliest_time, latest_time);
    const auto length = [&](int column) { return static_cast<float>(csv_.number(column, -1e6, 1e6)); };
    if (tube_) {
      const std::int64_t tube = csv_.integer(*tube_, 0, std::numeric_limits<std::uint32_t>::max());
      if (isochrone_) into.isochrones_cm.push_back(length(*isochrone_));
      into.tubes.push_back(tube);
    } else {
      into.points.push_back({length(place_[0]), length(place_[1]), length(place_[2])});
    }
    into.times.push_back(time);
    into.rows.push_back(row);
    into.lines.push_back(csv_.line());
  }

  CsvReader csv_;
  bool by_event_ = false;
  int time_ = -1;
  std::optional<int> tube_;
  std::optional<int> isochrone_;
  std::array<int, 3> place_{};
};

}  // namespace

void HitReader::reject(const std::string& cause) {
  if (!is_live()) throw InputError("{}", cause);
  dropped_.add(name(), cause);
}

std::unique_ptr<HitReader> open_csv_hits(const std::string& path) { return std::make_unique<CsvHits>(path); }

}  // namespace wakeline

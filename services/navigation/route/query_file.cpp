#include "common/base/strings.hpp"
#include "common/link/array_view.hpp"
#include "services/formats/scratch_state.hpp"
#include "services/formats/table/csv.hpp"
#include "services/navigation/devices.hpp"
#include "services/navigation/route/query_ids.hpp"
#include "services/navigation/world/world.hpp"
#include "services/navigation/world/world_files.hpp"

namespace wakeline::navigation {
namespace {

/// The first of these columns that a table has gives its queries' own ids.
constexpr std::array id_columns{"id", "query_id", "trip_id", "route_id", "query", "trip", "name"};

struct QueryFileSettings {
  std::string path;
  std::string points = "plane";
  std::string grid;
  int bunch_queries = 16384;

  void declare(SettingList& list) {
    list.add(path, {.key = "path", .help = "A table, a FIFO, - for standard input, or a MovingAI .scen", .path = true});
    list.add(
        points,
        {.key = "points",
         .help = "A table's columns: from_x,from_y,to_x,to_y; those with z too; or from_lat,from_lon,to_lat,to_lon",
         .choices = {"plane", "mesh", "network"}});
    list.add(grid, {.key = "grid", .help = "The MovingAI grid whose size a .scen must state", .path = true});
    list.add(bunch_queries,
             {"bunch_queries", "The most in a bunch. Those of one bunch that have one goal share their search", "", 1,
              1 << 20});
  }

  void check() const {
    if (path.empty()) throw InputError("has no `path`; name a file of queries");
  }
};

class QueryFile : public Device {
 public:
  QueryFile(const QueryFileSettings& settings, Context& context)
      : context_(context), max_queries_(settings.bunch_queries), progress_(context) {
    body_.set_kind(settings.points == "plane" ? v1::Queries::PLANE
                                              : (settings.points == "mesh" ? v1::Queries::MESH : v1::Queries::NETWORK));
    if (lower_case(settings.path).ends_with(".scen")) {
      if (body_.kind() != v1::Queries::PLANE)
        throw InputError("{}: has queries for a grid, and the world is a {}", settings.path, settings.points);
      cell_queries_ = read_cell_queries(settings.path, settings.grid);
      return;
    }
    std::vector<std::string> known;
    for (const char* end : {"from_{0} start_{0} {0}", "to_{0} goal_{0} end_{0}"}) {
      for (const std::string& part : coordinate_names()) {
        std::string& names = known.emplace_back();
        for (const std::string_view word : split(part, " ")) names += fmt::format(fmt::runtime(end), word) + " ";
        names_.push_back(names.substr(0, names.find(' ')));
      }
    }
    known.insert(known.end(), id_columns.begin(), id_columns.end());
    table_.emplace(ByteSource(settings.path, &*progress_), known);
    position_ = table_->source().rows_before();
    if (settings.path == "-" && !table_->source().is_pipe()) emitted_before_ = progress_->emitted;
  }

  bool produce() override {
    std::array<std::vector<geometry::Vec3>, 2> ends;
    std::vector<std::string> ids;
    bool met_bad_row = false;
    try {
      while (ends[0].size() < max_queries_) {
        const std::optional<Query> query = next(position_ + ends[0].size());
        if (!query) break;
        ends[0].push_back(query->from);
        ends[1].push_back(query->to);
        if (id_column_) ids.emplace_back(table_->is_blank(*id_column_) ? "" : table_->text(*id_column_));
      }
    } catch (const BadRow& error) {
      if (!table_->source().is_pipe()) throw;
      context_.reject(table_->source().name(), error.what());
      met_bad_row = true;
    }
    // A bad row keeps its number, so that the queries after it have those of their rows.
    const std::size_t first = std::exchange(position_, position_ + ends[0].size() + (met_bad_row ? 1 : 0));
    const bool more = met_bad_row || ends[0].size() == max_queries_ || (table_ && !table_->ended());
    if (ends[0].empty() && (more || position_ > 0)) return more;
    Bunch bunch;
    bunch.set_body(body_);
    bunch.header.set_position(static_cast<std::int64_t>(first));
    if (emitted_before_ > 0 && position_ <= emitted_before_) return more;
    progress_->emitted = static_cast<std::int64_t>(position_);
    add_rows<double>(bunch, "from", frames_, ends[0]);
    add_rows<double>(bunch, "to", frames_, ends[1]);
    add_ids(bunch, frames_, ids);
    context_.emit("queries", std::move(bunch));
    return more;
  }

 private:
  std::vector<std::string> coordinate_names() const {
    if (body_.kind() == v1::Queries::NETWORK)
      return {"lat latitude lat_deg latitude_deg", "lon lng longitude lon_deg longitude_deg"};
    return body_.kind() == v1::Queries::MESH ? std::vector<std::string>{"x x_m", "y y_m", "z z_m"}
                                             : std::vector<std::string>{"x x_m", "y y_m"};
  }

  void find_columns() {
    for (const std::string& name : names_) columns_.push_back(table_->require(name));
    for (const char* name : id_columns) {
      if (!id_column_) id_column_ = table_->find(name);
    }
  }

  std::optional<Query> next(std::size_t number) {
    if (!table_) return number < cell_queries_.size() ? std::optional(cell_queries_[number]) : std::nullopt;
    if (!table_->read_header()) return std::nullopt;
    if (columns_.empty()) find_columns();
    if (!table_->next_row()) return std::nullopt;
    const std::size_t count = columns_.size() / 2;
    const auto part = [&](std::size_t end, std::size_t axis) {
      const double max = body_.kind() == v1::Queries::NETWORK ? (axis == 0 ? 90 : 360) : 1e9;
      return axis < count ? table_->number(columns_[end * count + axis], -max, max) : 0;
    };
    return Query{{part(0, 0), part(0, 1), part(0, 2)}, {part(1, 0), part(1, 1), part(1, 2)}};
  }

  Context& context_;
  std::size_t max_queries_;
  ScratchState<ReadProgress> progress_;
  /// An earlier process has passed on this many queries of a file on standard input.
  std::size_t emitted_before_ = 0;
  v1::Queries body_;
  std::vector<Query> cell_queries_;
  std::optional<CsvReader> table_;
  std::vector<std::string> names_;
  std::vector<int> columns_;
  std::optional<int> id_column_;
  FramePool frames_;
  std::size_t position_ = 0;
};

}  // namespace

DeviceType query_file_type() {
  return define<QueryFileSettings, QueryFile>({.name = "query-file",
                                               .help = "Reads route queries from a file, or from a pipe as they come.",
                                               .topics = {{"queries", "Queries", "Starts and goals"}},
                                               .recovery = repeatable_if_file<QueryFileSettings>});
}

}  // namespace wakeline::navigation

#include "services/navigation/crowd_files.hpp"

#include "common/text/words.hpp"
#include "services/files/result_folder.hpp"
#include "services/files/row_table.hpp"
#include "services/navigation/world.hpp"
#include "services/simulate/track_map.hpp"

namespace wakeline {
namespace {

struct CrowdFilesSettings : ResultFolder::Settings {
  std::string format = "csv";
  int every = 1;

  void declare(SettingList& list) {
    ResultFolder::Settings::declare(list);
    list.add(format, {.key = "format", .help = "Of the trajectories", .choices = {"csv", "npy"}});
    list.add(every, {"every", "Write only each so-manieth step", "", 1, 1e9});
  }
};

bool is_crowd_result(const std::string& name) {
  return name == "trajectories.csv" || name == "trajectories.npy" || name == "arrivals.csv" || name == "crowd.png";
}

class CrowdFiles : public Device {
 public:
  CrowdFiles(const CrowdFilesSettings& settings, Context& context)
      : settings_(settings), context_(context), folder_(settings, context, is_crowd_result) {}

  void process(const Bunch& input) override {
    if (input.is_bare_gap()) return;
    folder_.start();
    if (input.holds<v1::CrowdReport>()) return add_report(input);
    const TruthView truth(input);
    if (!table_) {
      std::vector<RowTable::Column> columns{{"time_s"}, {"id", true}, {"x_m"}, {"y_m"}, {"height_m"}};
      columns.resize(columns_ = 2 + dimensions(truth.frame.space));
      table_ = std::make_unique<RowTable>(folder_.path("trajectories." + settings_.format), columns);
    }
    for (int row = 0; row < truth.steps; ++row) {
      const double time_s = time_of_step(truth.first_step + row, truth.body.step_s());
      for (std::size_t agent = 0; agent < truth.ids.size() && (truth.first_step + row) % settings_.every == 0;
           ++agent) {
        const motion::Vec3 place = truth.read(0, row, 0, agent);
        const std::array cells{time_s, 1.0 * truth.ids[agent], place.x, place.y, place.z};
        if (!std::isnan(place.x)) table_->add(std::span(cells).first(columns_));
      }
    }
    table_->flush();
    map_.add(truth);
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    if (!table_) return;
    map_.save(folder_.path("crowd.png"), "path");
    folder_.commit();
    table_->commit();
    context_.summarise(fmt::format("{} in {}, and each agent's outcome in arrivals.csv", counted(table_->rows(), "row"),
                                   table_->path().string()));
    context_.summarise("the picture is " + folder_.path("crowd.png").string());
  }

  void keep(Archive& archive) override { archive(folder_, table_, columns_, map_); }

 private:
  void add_report(const Bunch& input) {
    if (!input.body<v1::CrowdReport>().final()) return;
    const ArrayView targets(input, "targets");
    const auto ids = targets.values<std::uint32_t>(targets.size());
    const auto outcomes = ArrayView(input, "outcomes").values<int>(ids.size());
    const auto times_s = ArrayView(input, "arrival_s").values<double>(ids.size());
    map_.add_outline(read_outline(input), false);
    std::string rows;
    for (std::size_t i = 0; i < ids.size(); ++i)
      rows += fmt::format("{},{},{}\n", ids[i], lower_case(v1::CrowdReport::Outcome_Name(outcomes[i])),
                          std::isnan(times_s[i]) ? "" : fmt::to_string(times_s[i]));
    folder_.table("arrivals.csv", "id,outcome,time_s\n").write(rows);
  }

  CrowdFilesSettings settings_;
  Context& context_;
  ResultFolder folder_;
  std::unique_ptr<RowTable> table_;
  std::size_t columns_ = 0;
  TrackMap map_;
};

}  // namespace

DeviceType crowd_files_type() {
  return define<CrowdFilesSettings, CrowdFiles>(
      {.name = "crowd-files",
       .help = "Writes a crowd's truth and report into a folder: trajectories.csv, arrivals.csv and a picture.",
       .most_inputs = 2,
       .accepts = {"Truth", "CrowdReport"},
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline

#include <set>

#include "common/base/strings.hpp"
#include "common/link/array_view.hpp"
#include "services/image/devices.hpp"
#include "services/image/ground/image_settings.hpp"
#include "services/image/input/collection.hpp"
#include "services/image/input/cphd_acquisition.hpp"
#include "services/image/mpi/cluster.hpp"
#include "services/image/results/image_names.hpp"
#include "wakeline/v1/image.pb.h"

namespace wakeline::image {
namespace {

struct ImageFlags {
  int workers = 1;
  bool autofocus = false;

  void declare(SettingList& list) {
    list.add(workers,
             {"workers", "Processes that share the image, and take the GPUs by turns; the result does not depend on it",
              "", 1, 64});
    list.add(autofocus,
             {"autofocus",
              "Find the error of the antennas' path from the echoes, remove it, and write it to autofocus.csv"});
  }
};

/// Each channel takes three processes or more, of which one has a context on the GPU.
constexpr std::size_t max_channels = 32;

using Keys = std::map<std::string, std::vector<std::string>>;

/// Adds the devices that share one image, and returns their names.
std::vector<std::string> add_parts(Topology& topology, const JobRequest& request, const std::string& name, Keys keys) {
  const int workers = read_settings<ImageFlags>(request.flags).workers;
  std::vector<std::string> names;
  for (int worker = 0; worker < workers; ++worker) {
    if (workers > 1) {
      keys["parts"] = {std::to_string(workers)};
      keys["part"] = keys["card"] = {std::to_string(worker)};
    }
    topology.push_back(
        request.device(names.emplace_back(workers > 1 ? fmt::format("{}-{}", name, worker) : name), "image", keys));
  }
  return names;
}

/// Adds the imagers and their sink after the last device, which is a source, and returns the imagers' topics. The
/// devices' names end in `suffix`.
std::vector<std::string> add_imagers(Topology& topology, const JobRequest& request, Keys keys,
                                     const std::string& suffix = "", std::size_t channels = 1) {
  keys["input"] = {topology.back().name};
  const bool wants_autofocus = read_settings<ImageFlags>(request.flags).autofocus;
  if (wants_autofocus) {
    topology.push_back(request.device("autofocus" + suffix, "autofocus", {{"input", keys["input"]}}));
    keys["input"] = {topology.back().name + ".pulses"};
  }
  const bool wants_sicd = read_settings<ImageSettings>(request.flags).sicd;
  if (const std::size_t images = channels * (wants_sicd ? 2 : 1); images > 1) keys["images"] = {std::to_string(images)};
  JobRequest on_own_grid = request;
  on_own_grid.flags.erase("sicd");
  std::vector<std::string> inputs = add_parts(topology, on_own_grid, "image" + suffix, keys);
  std::vector<std::string> topics;
  for (const std::string& name : inputs) topics.insert(topics.end(), {name + ".preview", name + ".patches"});
  inputs.push_back(topics[0]);
  if (wants_autofocus) inputs.push_back("autofocus" + suffix + ".errors");
  if (wants_sicd) std::ranges::copy(add_parts(topology, request, "sicd" + suffix, keys), std::back_inserter(inputs));
  if (!request.out.empty())
    topology.push_back(request.device("files" + suffix, "image-files", {{"input", inputs}, {"out", {request.out}}}));
  return topics;
}

/// Makes a channel's identifier fit to name a folder and a device, and unlike the names so far in any case.
std::string plain_name(std::string name, std::set<std::string>& taken) {
  constexpr std::size_t max_length = 24;
  name.resize(std::clamp<std::size_t>(name.size(), 1, max_length));
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  std::string unique = name;
  for (int count = 2; !taken.insert(lower_case(unique)).second; ++count) unique = fmt::format("{}_{}", name, count);
  return unique;
}

/// Adds a source, imagers and a folder of results for each channel of a CPHD file, and returns the imagers' topics.
std::vector<std::string> add_channels(Topology& topology, const JobRequest& request) {
  const std::vector<std::string> channels = channels_of(request.inputs[0]);
  if (channels.size() > max_channels)
    throw InputError("{}: has {} channels, and one run takes {}; name each with --channel", request.inputs[0],
                     channels.size(), max_channels);
  std::set<std::string> taken;
  std::vector<std::string> topics;
  for (const std::string& channel : channels) {
    const std::string name = plain_name(channel, taken);
    JobRequest own = request;
    own.flags["channel"].words = {channel};
    own.out = std::filesystem::path(request.out) / name;
    topology.push_back(own.device("source-" + name, "pulse-file", {{"path", request.inputs}}));
    std::ranges::copy(add_imagers(topology, own, {}, "-" + name, channels.size()), std::back_inserter(topics));
  }
  return topics;
}

Topology image_topology(JobRequest request) {
  const bool generated = request.inputs == std::vector<std::string>{"generated"};
  // A frame holds only a part of a pass, which the other passes must not dim.
  if (!generated && !request.flags.contains("weights") && read_settings<ImageSettings>(request.flags).aperture > 0)
    request.flags["weights"].words = {"distance"};
  SettingList unused;
  request.type(generated ? "pulse-file" : "point-targets").declare(unused);
  for (const Setting& setting : unused.settings()) {
    if (!setting.key.starts_with("height") && request.flags.contains(setting.key))
      throw InputError("{} is {} generated pulses", setting.flag(), generated ? "not for" : "only for");
  }
  Topology topology;
  const bool takes_all = read_settings<PulseFileSettings>(request.flags).channel == "all";
  if (!takes_all)
    topology.push_back(generated ? request.device("source", "point-targets", {})
                                 : request.device("source", "pulse-file", {{"path", request.inputs}}));
  const std::vector<std::string> topics =
      takes_all ? add_channels(topology, request) : add_imagers(topology, request, {});
  request.add_feeds(topology, topics);
  return topology;
}

/// The default radar sends 230 pulses a second, and 336 make an aperture.
Topology image_demo(const JobRequest& request, double duration_s, const std::string& endpoint) {
  const double pulses = duration_s > 0 ? std::max(336.0, std::round(230 * duration_s)) : 1e11;
  Topology topology{
      request.device("aircraft", "point-targets", {{"pulses", {fmt::format("{:.0f}", pulses)}}, {"pace", {"1"}}})};
  std::vector<std::string> topics =
      add_imagers(topology, request,
                  {{"x", {"-60:60:0.25"}}, {"y", {"-60:60:0.25"}}, {"aperture", {"336"}}, {"window", {"taylor"}}});
  request.add_feeds(topology, topics);
  std::erase_if(topics, [](const std::string& topic) { return topic.ends_with("patches"); });
  topology.push_back(
      request.device("feed", "publish", {{"input", topics}, {"bind", {endpoint}}, {"wait_for_subscribers", {"1"}}}));
  return topology;
}

/// Draws a frame with letters, north up, once all its patches have come.
class FrameSketch {
 public:
  void operator()(const Bunch& bunch) {
    if (!bunch.holds<v1::ImagePatch>()) return;
    const auto about = bunch.body<v1::ImagePatch>();
    const ArrayView array(bunch, "power");
    const std::vector<float> powers = array.values<float>(array.size());
    const std::size_t width = bunch.header.arrays(0).shape(1);
    Sketch& frame = frames_[about.frame()];
    for (std::size_t i = 0; i < powers.size(); ++i) {
      float& cell = frame.cells[(about.first_row() + i / width) * rows / about.grid().y().count() * columns +
                                (about.first_column() + i % width) * columns / about.grid().x().count()];
      cell = std::max(cell, powers[i]);
    }
    frame.pixels += powers.size();
    if (frame.pixels < std::size_t{1} * about.grid().x().count() * about.grid().y().count()) return;
    const float peak = std::ranges::max(frame.cells);
    fmt::print("\nframe {}, of pulses {} to {}\n", about.frame(), about.first_pulse(), about.end_pulse() - 1);
    for (std::size_t row = rows; row-- > 0;) {
      std::string line;
      for (const float cell : std::span(frame.cells).subspan(row * columns, columns))
        line += " .o#"[(cell > peak / 60 ? 1 : 0) + (cell > peak / 12 ? 1 : 0) + (cell > peak / 2 ? 1 : 0)];
      fmt::print("|{}|\n", line);
    }
    frames_.erase(about.frame());
  }

 private:
  static constexpr std::size_t columns = 60;
  static constexpr std::size_t rows = 24;

  struct Sketch {
    std::array<float, columns * rows> cells{};
    std::size_t pixels = 0;
  };

  std::map<std::uint64_t, Sketch> frames_;
};

}  // namespace

Job image_job() {
  SettingList own;
  ImageFlags().declare(own);
  ImageFormats().declare(own);
  return {.name = "image",
          .help = "Form a radar or sonar image by backprojection, into image.npy, a GeoTIFF and a picture",
          .inputs_help = "CPHD, Gotcha or pulse files; or the word generated",
          .types = {"image", "pulse-file", "point-targets"},
          .set_keys = {"part", "parts", "images"},
          .own_flags = own.settings(),
          .topology = image_topology,
          .demo = image_demo,
          .show = FrameSketch(),
          .run_as_rank = form_image_on_ranks};
}

}  // namespace wakeline::image

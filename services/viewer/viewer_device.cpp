#include "services/viewer/viewer_device.hpp"

#include <atomic>
#include <fstream>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "common/device/archive.hpp"
#include "common/launch/runs.hpp"
#include "services/job/built_in.hpp"
#include "services/viewer/dashboard.hpp"
#include "services/viewer/http_server.hpp"

namespace wakeline {
namespace {

constexpr int usual_port = 8750;

struct ViewerSettings {
  int port = 0;
  double hold = 60;
  bool wait_for_page = false;

  void declare(SettingList& list) {
    list.add(port, {"port", "The viewer's port on 127.0.0.1; 0 takes the first free one from 8750 on", "", 0, 65535});
    list.add(hold, {"hold", "How long the viewer's max-hold keeps a peak and a detection", "s", 0, 1e6});
    list.add(wait_for_page, {"wait_for_page", "Hold the stream until the viewer is open in a browser"});
  }
};

/// Another site can have its own name resolve to loopback, but cannot hide that name. A tunnel may change the port.
bool is_own_host(const std::string& host) {
  const std::size_t colon = host.ends_with(']') ? std::string::npos : host.rfind(':');
  const std::string name = lower_case(host.substr(0, colon));
  return (name == "127.0.0.1" || name == "localhost" || name == "[::1]") &&
         (colon == std::string::npos || parse_number(host.substr(colon + 1)));
}

HttpServer::Answer page_file(const std::string& path) {
  static const std::map<std::string, std::string> types{
      {".html", "text/html"}, {".css", "text/css"}, {".js", "text/javascript"}, {".svg", "image/svg+xml"}};
  const std::string name = "services/viewer/page" + (path == "/" ? "/index.html" : path);
  const auto file = built_in_files().find(name);
  if (file == built_in_files().end()) return {};
  return {200, types.at(std::filesystem::path(name).extension()) + "; charset=utf-8", std::string(file->second)};
}

class Viewer : public Device {
 public:
  Viewer(const ViewerSettings& settings, Context& context, std::span<const PanelType> panels)
      : context_(context),
        waits_(settings.wait_for_page && !context.resumed()),
        dashboard_(panels, settings.hold,
                   [&context](const Bunch& bunch, const std::string& cause) { context.reject(bunch.topic, cause); }),
        server_([this](const HttpServer::Request& request) { return answer(request); }) {
    // After a restart, open pages look for it at the same port.
    int port = settings.port;
    if (port == 0) std::ifstream(context.scratch_file()) >> port;
    if (port == 0 || !server_.start("127.0.0.1", port)) {
      if (settings.port != 0)
        throw InputError("port {} is in use; stop the program that has it, or choose another", port);
      for (port = usual_port; !server_.start("127.0.0.1", port); ++port) {
        if (port == usual_port + 999) throw Failure("no port from {} to {} is free", usual_port, port);
      }
    }
    std::ofstream(context.scratch_file()) << port;
    context.announce(fmt::format("The viewer is at http://127.0.0.1:{}/", port));
  }

  bool wants(const std::string& /*topic*/) const override { return !waits_ || asked_ns_ != 0 || context_.draining(); }

  void process(const Bunch& input) override {
    if (const PanelType* type = dashboard_.type_for(input); type != nullptr && type->persists(input))
      lasting_.push_back({input.topic, input.header, input.arrays});
    dashboard_.offer(input);
  }

  /// An open page gets a moment to fetch the last picture, and longer if the run has waited for it.
  void finish(const std::vector<Bunch>& /*ends*/) override {
    dashboard_.flush();
    ended_ = true;
    const std::int64_t asked_ns = asked_ns_;
    const std::int64_t timeout_ns = waits_ ? 10'000'000'000 : 1'000'000'000;
    while (now_ns() - asked_ns < timeout_ns && !told_of_end_)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  void keep(Archive& archive) override {
    archive(lasting_);
    if (!archive.restoring()) return;
    for (const Bunch& bunch : lasting_) dashboard_.offer(bunch);
  }

 private:
  HttpServer::Answer answer(const HttpServer::Request& request) {
    if (!is_own_host(request.host)) return {.status = 403, .body = "The viewer answers to 127.0.0.1 and localhost.\n"};
    if (request.path != "/news") return page_file(request.path);
    asked_ns_ = now_ns();
    const bool ended = ended_;
    const auto given = [&](const char* key) { return request.query.contains(key) ? request.query.at(key) : ""; };
    const double known = given("run") == incarnation_ ? parse_number(given("after")).value_or(0) : 0;
    auto version = static_cast<std::uint64_t>(std::clamp(known, 0.0, 1e18));
    nlohmann::json news{{"run", incarnation_}, {"ended", ended}, {"panels", dashboard_.news(version, request.query)}};
    news["version"] = version;
    v1::RunStatus status;
    for (const LiveRun& run : live_runs(context_.run_folder())) status.MergeFrom(run.status);
    news["status"] = json_of(status);
    told_of_end_ = ended;
    // The server would spend longer compressing a type that it knows for JSON than loopback takes to carry it.
    return {200, "application/vnd.wakeline+json", news.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
  }

  Context& context_;
  bool waits_;
  std::string incarnation_ = std::to_string(now_ns());
  std::vector<Bunch> lasting_;
  std::atomic<std::int64_t> asked_ns_ = 0;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> told_of_end_ = false;
  Dashboard dashboard_;
  HttpServer server_;
};

}  // namespace

DeviceType viewer_type(std::span<const PanelType> panels) {
  DeviceType type{
      .name = "viewer",
      .help = "Serves a live page of the topology and its results. With no `input` it takes all that it can show.",
      .most_inputs = 128,
      .recovery = always(Recovery::resumable),
      .declare = [](SettingList& list) { ViewerSettings().declare(list); },
      .check = [](const Table& table) { read_settings<ViewerSettings>(table); },
      .make =
          [panels](const Table& table, Context& context) {
            return std::make_unique<Viewer>(read_settings<ViewerSettings>(table), context, panels);
          }};
  for (const PanelType& panel : panels) {
    type.accepts.insert(type.accepts.end(), panel.bodies.begin(), panel.bodies.end());
    type.usual_topics.insert(type.usual_topics.end(), panel.topics.begin(), panel.topics.end());
  }
  return type;
}

}  // namespace wakeline

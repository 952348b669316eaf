#include "services/cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <set>

#include "common/device/report.hpp"
#include "common/device/runtime_settings.hpp"
#include "common/text/words.hpp"
#include "services/catalogue.hpp"
#include "services/cli/commands.hpp"

namespace wakeline {
namespace {

/// Where the flags of whichever command is given are kept.
struct Given {
  commands::TopologyFile file;
  commands::Subscription subscription;
  JobRequest request;
  std::string log_level;
  std::string name;
  std::string run_folder;
  int report_to = -1;
  double duration_s = 0;
  bool only_print = false;
  int status = 0;
};

void add_setting(CLI::App& command, const Setting& setting, const std::string& group, Table& flags) {
  const auto keep = [&flags, setting](const std::string& word) { flags[setting.key] = {{word}, setting.flag()}; };
  if (setting.kind == Setting::Kind::flag) {
    command.add_flag_callback(setting.flag(), [keep] { keep("true"); }, setting.help)->group(group);
    return;
  }
  std::vector<std::string> notes;
  if (!setting.range().empty()) notes.push_back(setting.range());
  if (!setting.fallback.empty()) notes.push_back("default " + setting.fallback);
  const std::string help = notes.empty() ? setting.help : fmt::format("{} ({})", setting.help, fmt::join(notes, "; "));
  const char* const text_name = setting.path ? "FILE" : "TEXT";
  command.add_option_function<std::string>(setting.flag(), keep, help)
      ->group(group)
      ->type_name(setting.kind == Setting::Kind::text ? text_name : "N")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

/// A command whose callback starts the log first.
CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help, Given& given,
                      const std::string& log_level, const std::function<void()>& action) {
  CLI::App& command = *app.add_subcommand(name, help);
  command
      .add_option("--log-level", given.log_level,
                  fmt::format("What is logged (debug, info, warn, off; default {})", log_level))
      ->check(CLI::IsMember({"debug", "info", "warn", "off"}).description(""));
  command.callback([&given, name, log_level, action] {
    given.file.log_level = given.log_level.empty() ? log_level : given.log_level;
    start_logging(name == "device" ? given.name : "wakeline", given.file.log_level);
    action();
  });
  return command;
}

void add_topology_file(CLI::App& command, commands::TopologyFile& file) {
  command.add_option("TOPOLOGY", file.path, "A TOML file with a table [devices.NAME] for each device")->required();
  command.add_option("--set", file.overrides, "Change a setting, as in --set radar.delays=600")
      ->allow_extra_args(false);
}

void add_runtime_commands(CLI::App& app, Given& given) {
  CLI::App& run =
      add_command(app, "run", "Start and supervise a topology: one process for each device and worker", given, "info",
                  [&] { (given.only_print ? commands::list_processes : commands::run)(given.file); });
  add_topology_file(run, given.file);
  run.add_flag("--list", given.only_print,
               "Check the topology and print the names of its processes, without running it");

  CLI::App& device = add_command(app, "device", "Be one process of a topology", given, "info", [&] {
    given.status = commands::device(given.name, given.file, given.run_folder, given.report_to);
  });
  device.add_option("NAME", given.name, "A name that `run --list` prints")->required();
  add_topology_file(device, given.file);
  device.add_option("--run-dir", given.run_folder,
                    "The private folder for sockets; by default one that follows from the topology's path");
  device.add_option("--report-to", given.report_to)->group("");

  CLI::App& sub = add_command(app, "sub", "Print a feed as JSON lines, until it ends", given, "info",
                              [&] { commands::subscribe(given.subscription); });
  sub.add_option("ENDPOINT", given.subscription.endpoint, "Such as tcp://127.0.0.1:5555")->required();
  sub.add_option("TOPIC", given.subscription.topic, "Only the topics that start with this");
  sub.add_option("--count", given.subscription.count, "Stop after this many lines")->check(CLI::PositiveNumber);
  sub.add_flag("--follow", given.subscription.follow, "Wait for the next run when the feed ends");

  app.add_subcommand("settings", "Print the reference of all device types and their settings")->callback([] {
    fmt::print("{}", commands::settings_reference());
  });
}

void add_job(CLI::App& app, const Job& job, Given& given) {
  CLI::App& command = add_command(app, job.name, job.help, given, "warn", [&] {
    if (given.request.out.empty()) given.request.out = "out";
    if (given.only_print) return commands::print_topology(job, given.request);
    commands::run_job(job, given.request, given.file.log_level);
  });
  command.add_option("INPUT", given.request.inputs, job.inputs_help)->required();
  command.add_option("--out", given.request.out, "The folder for the results, which is created (default out)")
      ->type_name("DIR");
  command.add_flag("--print-topology", given.only_print, "Print the topology for `run`, without running it");
  for (const Setting& setting : job.own_flags) add_setting(command, setting, "Options", given.request.flags);

  std::set<std::string> taken{"path", "recorded", "input", "listen", "insecure", "out"};
  for (const std::string& name : job.types) {
    for (const Setting& setting : all_settings(find_type(device_types(), name, job.name))) {
      if (taken.insert(setting.key).second) add_setting(command, setting, "Settings of " + name, given.request.flags);
    }
  }
}

void add_demo(CLI::App& app, Given& given) {
  CLI::App& command =
      add_command(app, "demo", "Run a job on synthetic input, and show its results as they come", given, "warn", [&] {
        const Job& job = *std::ranges::find(jobs(), given.name.empty() ? jobs()[0].name : given.name, &Job::name);
        commands::demo(job, given.request, given.duration_s, given.file.log_level);
      });
  std::vector<std::string> names;
  for (const Job& job : jobs()) {
    if (job.demo) names.push_back(job.name);
  }
  command.add_option("JOB", given.name, "Which job; by default " + names[0])->check(CLI::IsMember(names));
  command.add_option("--duration", given.duration_s, "Seconds of input; 0 runs until Ctrl-C (default 0)")
      ->check(CLI::Range(0.0, 1e9).description(""));
  command.add_option("--out", given.request.out, "Also write the results and a picture into this folder")
      ->type_name("DIR");
  std::set<std::string> offered{"backend", "workers", "pace"};
  for (const char* type : {"radar", "simulate"}) {
    for (Setting setting : all_settings(find_type(device_types(), type, "demo"))) {
      if (setting.key == "pace") setting.fallback = "1";
      if (offered.erase(setting.key) > 0) add_setting(command, setting, "Options", given.request.flags);
    }
  }
}

/// CLI11 names only what it did not expect, so this adds the nearest command or flag.
[[noreturn]] void explain(CLI::App& app, const CLI::ParseError& error) {
  const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
  const std::string help = &command == &app ? "wakeline --help" : fmt::format("wakeline {} --help", command.get_name());
  const std::vector<std::string> unknown = command.remaining();
  if (unknown.empty() || (&command != &app && !unknown[0].starts_with('-')))
    throw InputError("{}; see {}", error.what(), help);
  std::vector<std::string> known;
  for (const CLI::App* other : command.get_subcommands({})) known.push_back(other->get_name());
  for (const CLI::Option* option : command.get_options()) known.push_back(option->get_name());
  const std::string word = unknown[0].substr(0, unknown[0].find('='));
  throw InputError("unknown {} '{}'; {}", word.starts_with('-') ? "flag" : "command", excerpt(word),
                   suggestion(word, known));
}

}  // namespace

int run_command_line(int count, char** words) {
  try {
    CLI::App app("Wakeline turns sensor streams into detections in real time, on GPUs.", "wakeline");
    app.set_version_flag("--version", "wakeline " WAKELINE_VERSION);
    app.require_subcommand(1);
    Given given;
    add_demo(app, given);
    for (const Job& job : jobs()) add_job(app, job, given);
    add_runtime_commands(app, given);
    try {
      app.parse(count, words);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    } catch (const CLI::ParseError& error) {
      explain(app, error);
    }
    return given.status;
  } catch (const std::exception& error) {
    return Reporter().fail(error);
  }
}

}  // namespace wakeline

#include "services/cli/completion.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "common/device/runtime_settings.hpp"
#include "services/catalogue.hpp"

namespace wakeline {

std::string completion_script(const CLI::App& app) {
  std::vector<std::string> commands{"--help", "--version"};
  std::string flag_cases;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back(command->get_name());
    std::vector<std::string> flags;
    for (const CLI::Option* option : command->get_options()) {
      if (option->nonpositional() && !option->get_group().empty()) flags.push_back(option->get_name());
    }
    flag_cases += fmt::format("    {}:*:-*) words='{}' ;;\n", command->get_name(), fmt::join(flags, " "));
  }
  std::map<std::string, std::set<std::string>> choices{{"--log-level", {"debug", "info", "warn", "off"}}};
  for (const DeviceType& type : device_types()) {
    for (const Setting& setting : all_settings(type)) {
      for (const std::string& choice : setting.choices) choices[setting.flag()].insert(choice);
    }
  }
  for (const Job& job : jobs()) {
    if (job.demo) choices["demo"].insert(job.name);
  }
  for (const auto& [before, words] : choices)
    flag_cases += fmt::format("    *:{}:*) words='{}' ;;\n", before, fmt::join(words, " "));
  return fmt::format(R"(_wakeline() {{
  local words= word=${{COMP_WORDS[COMP_CWORD]}}
  ((COMP_CWORD == 1)) && words='{}'
  ((COMP_CWORD == 1)) || case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$word in
{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _wakeline wakeline
)",
                     fmt::join(commands, " "), flag_cases);
}

}  // namespace wakeline

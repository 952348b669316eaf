#pragma once

#include <string>

namespace CLI {
class App;
}

namespace wakeline {

/// A script for bash, and for zsh after bashcompinit, that completes the program's commands, flags and choices.
std::string completion_script(const CLI::App& app);

}  // namespace wakeline

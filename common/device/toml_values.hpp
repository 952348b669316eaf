#pragma once

#include <toml++/toml.h>

#include <string>

#include "common/device/settings.hpp"

namespace wakeline {

/// Throws InputError, with the line.
toml::table parse_toml(const std::string& text, const std::string& path);

/// Keys are read in either case, and with - for _.
std::string normal_key(std::string_view key);

/// These throw InputError for a table, and the first also for a list.
std::string word_of(const toml::node& node, const std::string& place);
Value value_of(const toml::node& node, std::string place);

}  // namespace wakeline

#include "services/image/input/cphd_file.hpp"

#include <fcntl.h>

#include <filesystem>
#include <fstream>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"

namespace wakeline::image {
namespace {

constexpr std::int64_t max_xml_bytes = 64 << 20;

/// Drops the prefixes of namespaces from the elements' names.
struct LocalNames : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& node) override {
    const std::string name = node.name();
    if (const std::size_t colon = name.find(':'); colon != std::string::npos)
      node.set_name(name.substr(colon + 1).c_str());
    return true;
  }
};

}  // namespace

bool is_cphd(const std::string& path) {
  std::error_code unreadable;
  const auto status = std::filesystem::status(path, unreadable);
  if (exists(status) && !is_regular_file(status))
    throw InputError("{}: is not a plain file; give the files of pulses by their names", path);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("{}: cannot be read: {}", path, system_cause());
  std::string start(5, '\0');
  if (!file.read(start.data(), std::ssize(start))) throw InputError("{}: is empty", path);
  return start == "CPHD/";
}

pugi::xml_node identified_child(const pugi::xml_node& parent, const char* name, std::string_view identifier) {
  for (const pugi::xml_node& child : parent.children(name)) {
    if (trimmed(child.child_value("Identifier")) == trimmed(identifier)) return child;
  }
  return {};
}

CphdFile::CphdFile(const std::string& path) : name_(path), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  read_header();
  const std::vector<char> xml = bytes(block("XML_BLOCK_BYTE_OFFSET"), std::min(block("XML_BLOCK_SIZE"), max_xml_bytes));
  if (const auto parsed = document_.load_buffer(xml.data(), xml.size()); !parsed)
    throw InputError("{}: its XML is damaged: {}", name_, parsed.description());
  LocalNames local_names;
  document_.traverse(local_names);
}

void CphdFile::require_bytes(std::int64_t end) const {
  if (std::cmp_greater(end, file_bytes_))
    throw InputError("{}: is cut off: it has {} bytes, and its header and XML need {}", name_, file_bytes_, end);
}

std::vector<char> CphdFile::bytes(std::int64_t offset, std::int64_t count) const {
  require_bytes(offset + count);
  std::vector<char> all(count);
  read(offset, all);
  return all;
}

void CphdFile::read(std::int64_t offset, std::span<char> into) const {
  const ssize_t count = ::pread(file_.get(), into.data(), into.size(), offset);
  if (count < 0) throw InputError("{}: cannot be read: {}", name_, system_cause());
  if (count < std::ssize(into)) throw InputError("{}: was cut off while it was read", name_);
}

void CphdFile::read_header() {
  file_bytes_ = std::filesystem::file_size(name_);
  const std::vector<char> start = bytes(0, static_cast<std::int64_t>(std::min<std::uintmax_t>(file_bytes_, 1 << 16)));
  const std::string_view head(start.data(), start.size());
  const std::vector<std::string_view> lines = split(head.substr(0, head.find('\f')), "\r\n");
  if (!lines[0].starts_with("CPHD/1.0") && !lines[0].starts_with("CPHD/1.1"))
    throw InputError("{}: is {}, and only versions 1.0.1 and 1.1.0 can be read", name_, excerpt(lines[0]));
  for (const std::string_view line : lines) {
    if (const std::size_t at = line.find(":="); at != std::string_view::npos)
      header_[std::string(trimmed(line.substr(0, at)))] = parse_number(trimmed(line.substr(at + 2))).value_or(-1);
  }
}

std::int64_t CphdFile::block(const std::string& key) const {
  if (!header_.contains(key) || header_.at(key) < 0 || header_.at(key) > 1e15)
    throw InputError("{}: its header has no valid {}", name_, key);
  return static_cast<std::int64_t>(header_.at(key));
}

std::string_view CphdFile::text(const pugi::xml_node& parent, const std::string& path) const {
  const pugi::xml_node node = parent.first_element_by_path(path.c_str());
  if (node.empty()) throw InputError("{}: its XML has no {}/{}", name_, parent.path(), path);
  return trimmed(node.child_value());
}

double CphdFile::number(const pugi::xml_node& parent, const std::string& path, double min, double max) const {
  const std::optional<double> value = parse_number(text(parent, path));
  if (!value || *value < min || *value > max)
    throw InputError("{}: {}/{} must be from {} to {}", name_, parent.path(), path, min, max);
  return *value;
}

}  // namespace wakeline::image

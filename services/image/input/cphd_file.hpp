#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <pugixml.hpp>
#include <span>
#include <vector>

#include "common/base/descriptor.hpp"

namespace wakeline::image {

template <class T>
T big_endian(const char* bytes) {
  std::array<char, sizeof(T)> reversed{};
  std::reverse_copy(bytes, bytes + sizeof(T), reversed.begin());
  return std::bit_cast<T>(reversed);
}

/// Throws InputError unless the path leads to a plain file that can be read.
bool is_cphd(const std::string& path);

/// Returns the child of this name that has the identifier, or an empty node.
pugi::xml_node identified_child(const pugi::xml_node& parent, const char* name, std::string_view identifier);

/// The container of a CPHD file: its header, its XML and its blocks of bytes. Its calls throw InputError.
class CphdFile {
 public:
  explicit CphdFile(const std::string& path);

  /// The names of the elements have no prefixes.
  pugi::xml_node root() const { return document_.document_element(); }

  /// The node is empty if the file has no `Channel/Parameters` for this channel.
  pugi::xml_node channel_parameters(std::string_view channel) const {
    return identified_child(root().child("Channel"), "Parameters", channel);
  }

  std::string_view text(const pugi::xml_node& parent, const std::string& path) const;
  double number(const pugi::xml_node& parent, const std::string& path, double min, double max) const;
  std::int64_t integer(const pugi::xml_node& parent, const std::string& path, double min = 0, double max = 1e15) const {
    return static_cast<std::int64_t>(number(parent, path, min, max));
  }

  /// Returns a size or an offset from the header.
  std::int64_t block(const std::string& key) const;
  void require_bytes(std::int64_t end) const;
  std::vector<char> bytes(std::int64_t offset, std::int64_t count) const;

  /// Several threads may read at once.
  void read(std::int64_t offset, std::span<char> into) const;

 private:
  void read_header();

  std::string name_;
  Descriptor file_;
  std::uintmax_t file_bytes_ = 0;
  std::map<std::string, double> header_;
  pugi::xml_document document_;
};

}  // namespace wakeline::image

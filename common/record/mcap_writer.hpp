#pragma once

#include <array>
#include <filesystem>
#include <map>

#include "common/record/mcap_format.hpp"
#include "common/text/descriptor.hpp"

namespace wakeline::mcap {

/// Writes messages of one protobuf schema. At every moment the file is whole, up to the last flush: it ends in a
/// footer, and a new chunk is made part of it by one small write, which turns the footer before it into filler.
class Writer {
 public:
  struct Preamble {
    std::string library;
    std::string schema_name;
    std::string schema;
    std::string metadata_name;
    std::map<std::string, std::string> metadata;
  };

  Writer() = default;
  Writer(std::filesystem::path path, const Preamble& preamble, bool compress);

  void add(const std::string& topic, std::uint32_t sequence, std::uint64_t log_ns, std::uint64_t publish_ns,
           std::string_view data);
  void flush();

  /// Adds the summary, by which readers seek.
  void close();

  /// At most, if it were closed now.
  std::uint64_t bytes() const;

  /// Restoring cuts the file back to where it was.
  template <class Archive>
  void keep(Archive& archive) {
    archive(path_, compress_, end_, definitions_, indexes_, channels_, chunk_, chunks_, first_ns_, chunk_first_ns_,
            last_ns_);
    if (archive.restoring()) open(0);
  }

 private:
  struct Channel {
    std::uint16_t id;
    std::uint64_t messages;
    std::string index;  ///< Of the open chunk.

    template <class Archive>
    void keep(Archive& archive) {
      archive(id, messages, index);
    }
  };

  void open(int flags);
  void write(std::string_view bytes, std::uint64_t offset) const;
  void append(std::string_view records, std::string_view ending);

  std::filesystem::path path_;
  Descriptor file_;
  bool compress_ = false;
  std::uint64_t end_ = 0;    ///< Where the ending starts.
  std::string definitions_;  ///< The schema and the channels, for the summary, as are these:
  std::array<std::string, 2> indexes_;
  std::map<std::string, Channel> channels_;
  std::string chunk_;
  std::uint32_t chunks_ = 0;
  std::uint64_t first_ns_ = 0;
  std::uint64_t chunk_first_ns_ = 0;
  std::uint64_t last_ns_ = 0;
};

}  // namespace wakeline::mcap

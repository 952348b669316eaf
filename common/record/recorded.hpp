#pragma once

#include <fstream>
#include <optional>

#include "common/link/bunch.hpp"
#include "common/record/mcap_reader.hpp"
#include "common/record/mcap_writer.hpp"

/// Bunches in MCAP files: a channel for each topic, of wakeline.v1.RecordedBunch.
namespace wakeline {

inline constexpr int recording_version = 1;

class RecordingWriter : public mcap::Writer {
 public:
  RecordingWriter() = default;
  RecordingWriter(const std::filesystem::path& path, bool compress);

  /// Its log time is now, and its publish time is its start.
  void add(const Bunch& bunch);
};

/// Another program's message becomes the body if it is protobuf, and else an array with a ForeignMessage.
/// Throws BadMessage.
Bunch bunch_of(const mcap::Reader::Message& message);

/// Throws InputError.
class RecordingReader {
 public:
  explicit RecordingReader(std::string path);

  /// In place of `next`.
  std::vector<std::string> topics();

  std::optional<mcap::Reader::Message> next();
  bool cut_off() const { return reader_->cut_off(); }

 private:
  template <class Action>
  auto naming_the_file(Action action);

  std::string path_;
  std::ifstream file_;
  std::unique_ptr<mcap::Reader> reader_;
};

}  // namespace wakeline

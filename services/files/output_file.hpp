#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "common/text/descriptor.hpp"

namespace wakeline {

class Archive;

/// A result that is written as NAME.partial, and takes its own name only when it is whole.
/// An earlier result of that name is removed at the start, so that it cannot pass for this one.
class OutputFile {
 public:
  OutputFile() = default;
  explicit OutputFile(std::filesystem::path path);

  /// Unbuffered: what has been written outlives this process.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// For a file that is filled in any order: makes it longer, with zeros, and then writes a part.
  void extend_to(std::uint64_t bytes);
  void write_over(std::uint64_t offset, std::span<const std::byte> bytes);

  /// The next write goes over the start.
  void rewind();
  void commit();

  std::uint64_t bytes() const { return bytes_; }
  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& partial_path() const { return partial_; }

  /// Restoring cuts the file back to what it had, and takes back its commit.
  void keep(Archive& archive);

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path partial_;
  Descriptor file_;
  std::uint64_t bytes_ = 0;
};

/// Creates a folder for results. Throws InputError if it cannot be written.
void make_output_folder(const std::filesystem::path& folder);

}  // namespace wakeline

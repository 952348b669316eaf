#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "services/formats/sigmf/dataset.hpp"

struct archive;
struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib names it.

namespace wakeline {

/// Walks once through a tar or zip archive, which may be compressed. Its functions throw InputError.
class ArchiveReader {
 public:
  struct Member {
    std::string name;
    std::int64_t index;  ///< Folders and links count too.
    std::int64_t bytes;
    std::optional<std::int64_t> offset;  ///< Where its bytes lie in the archive's file, if they lie there unchanged.
  };

  ArchiveReader(const std::string& path, StillWorking still_working);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;

  /// Steps to the next regular file.
  std::optional<Member> next();

  /// Fills `into` with the member's next bytes.
  void read(std::span<std::byte> into);

 private:
  [[noreturn]] void refuse() const;

  /// Reads the next block, and returns its size, 0 at the end, or −1 with the archive's error set.
  std::int64_t read_block();

  OpenFile file_;
  StillWorking still_working_;
  std::vector<std::byte> block_;
  /// libarchive does not verify the checksum of gzip, so zlib unpacks that. This is null for any other file.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> gzip_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::int64_t index_ = -1;
  std::int64_t unread_bytes_ = 0;
};

/// A member's bytes, which are decompressed as they are read. Going back starts again from the start of the archive.
std::shared_ptr<Dataset> archive_dataset(const std::string& path, const ArchiveReader::Member& member,
                                         const StillWorking& still_working);

}  // namespace wakeline

#include "services/formats/sigmf/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <clocale>

#include "common/base/error.hpp"
#include "services/formats/sigmf/signature.hpp"

namespace wakeline {
namespace {

constexpr std::int64_t archive_block_bytes = 1 << 16;

/// libarchive converts names to the thread's locale, and the default one has nothing but ASCII.
int next_header_in_utf8(archive* reader, archive_entry** entry) {
  static auto* const utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = ::uselocale(utf8);
  const int status = archive_read_next_header(reader, entry);
  ::uselocale(before);
  return status;
}

class CompressedMember : public Dataset {
 public:
  CompressedMember(std::string path, ArchiveReader::Member member, StillWorking still_working)
      : path_(std::move(path)), member_(std::move(member)), still_working_(std::move(still_working)) {}

  std::int64_t bytes() const override { return member_.bytes; }
  bool seeks_quickly() const override { return false; }

  void read(std::int64_t offset, std::span<std::byte> into) override {
    if (!reader_ || offset < position_) rewind();
    while (position_ < offset) {
      skipped_.resize(std::min(offset - position_, archive_block_bytes));
      take(skipped_);
    }
    take(into);
  }

 private:
  void rewind() {
    reader_.emplace(path_, still_working_);
    position_ = 0;
    while (const auto member = reader_->next()) {
      if (member->index == member_.index && member->name == member_.name) return;
    }
    throw Failure("{}: cannot be read: it was changed meanwhile", path_);
  }

  void take(std::span<std::byte> into) {
    reader_->read(into);
    position_ += std::ssize(into);
  }

  std::string path_;
  ArchiveReader::Member member_;
  StillWorking still_working_;
  std::optional<ArchiveReader> reader_;
  std::int64_t position_ = 0;
  std::vector<std::byte> skipped_;
};

}  // namespace

ArchiveReader::ArchiveReader(const std::string& path, StillWorking still_working)
    : file_(path),
      still_working_(std::move(still_working)),
      block_(archive_block_bytes),
      gzip_(gzopen(path.c_str(), "rbe"), gzclose),
      archive_(archive_read_new(), archive_read_free) {
  if (gzip_ && gzdirect(gzip_.get()) != 0) gzip_.reset();
  // The filters are named one by one, because some of the others would start external programs.
  for (const auto support :
       {archive_read_support_filter_xz, archive_read_support_filter_zstd, archive_read_support_filter_bzip2,
        archive_read_support_filter_lz4, archive_read_support_format_tar, archive_read_support_format_zip})
    support(archive_.get());
  // libarchive's own callbacks would be silent for as long as it takes to pass over a compressed member.
  archive_read_set_read_callback(archive_.get(), [](archive*, void* data, const void** bytes) -> la_ssize_t {
    ArchiveReader& self = *static_cast<ArchiveReader*>(data);
    *bytes = self.block_.data();
    return self.read_block();
  });
  if (!gzip_) {
    archive_read_set_seek_callback(
        archive_.get(), [](archive*, void* data, la_int64_t offset, int whence) -> la_int64_t {
          const off_t position = ::lseek(static_cast<ArchiveReader*>(data)->file_.descriptor().get(), offset, whence);
          return position < 0 ? ARCHIVE_FATAL : position;
        });
    archive_read_set_skip_callback(archive_.get(), [](archive*, void* data, la_int64_t bytes) -> la_int64_t {
      const OpenFile& file = static_cast<ArchiveReader*>(data)->file_;
      const off_t position = ::lseek(file.descriptor().get(), 0, SEEK_CUR);
      return ::lseek(file.descriptor().get(), std::clamp<off_t>(file.bytes() - position, 0, bytes), SEEK_CUR) -
             position;
    });
  }
  archive_read_set_callback_data(archive_.get(), this);
  if (archive_read_open1(archive_.get()) != ARCHIVE_OK) refuse();
}

std::int64_t ArchiveReader::read_block() {
  still_working_();
  if (!gzip_) {
    const ssize_t count = ::read(file_.descriptor().get(), block_.data(), block_.size());
    if (count < 0) archive_set_error(archive_.get(), errno, "%s", system_cause().c_str());
    return count;
  }
  const int count = gzread(gzip_.get(), block_.data(), block_.size());
  int status = Z_OK;
  gzerror(gzip_.get(), &status);
  if (count > 0 || status == Z_OK) return count;
  archive_set_error(archive_.get(), EIO, "its gzip data ends early, or does not match its checksum");
  return -1;
}

void ArchiveReader::refuse() const {
  const Signature signature = signature_of_file(file_.path());
  const char* const error = archive_error_string(archive_.get());
  const std::string cause = printable(error != nullptr ? error : "it ends early");
  if (index_ >= 0) throw InputError("{}: is cut off or damaged: {}", file_.path(), cause);
  if (signature.name.empty()) throw InputError("{}: is not a SigMF archive: {}", file_.path(), cause);
  throw InputError("{}: is {}, and is no whole SigMF archive ({}); unpack it, and give the files that it holds",
                   file_.path(), signature.name, cause);
}

std::optional<ArchiveReader::Member> ArchiveReader::next() {
  while (true) {
    archive_entry* entry = nullptr;
    const int status = next_header_in_utf8(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) {
      // The checksum comes after the padding of the tar file.
      for (std::int64_t count = 1; gzip_ && count > 0;) {
        count = read_block();
        if (count < 0) refuse();
      }
      return std::nullopt;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) refuse();
    ++index_;
    const char* const name = archive_entry_pathname(entry);
    if (name == nullptr || archive_entry_filetype(entry) != AE_IFREG) continue;
    // A zip file gives no sizes if its directory, which is at its end, is lost.
    if (archive_entry_size_is_set(entry) == 0) refuse();
    unread_bytes_ = archive_entry_size(entry);
    Member member{name, index_, unread_bytes_};
    if ((archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR && !gzip_ &&
        archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE && archive_entry_sparse_count(entry) == 0)
      member.offset = archive_filter_bytes(archive_.get(), 0);
    return member;
  }
}

void ArchiveReader::read(std::span<std::byte> into) {
  while (!into.empty()) {
    const la_ssize_t count = archive_read_data(archive_.get(), into.data(), into.size());
    if (count <= 0) refuse();
    into = into.subspan(count);
    unread_bytes_ -= count;
  }
  // The checksum of a zip file's member is compared only when its end is read.
  if (std::byte beyond{}; unread_bytes_ == 0 && archive_read_data(archive_.get(), &beyond, 1) < 0) refuse();
}

std::shared_ptr<Dataset> archive_dataset(const std::string& path, const ArchiveReader::Member& member,
                                         const StillWorking& still_working) {
  if (member.offset) return join_ranges({{path, *member.offset, member.bytes}});
  return std::make_shared<CompressedMember>(path, member, still_working);
}

}  // namespace wakeline

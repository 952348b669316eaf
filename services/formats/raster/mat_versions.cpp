#include "services/formats/raster/mat_versions.hpp"

#include <matio.h>
#include <sys/mman.h>
#include <zlib.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <future>
#include <map>

#include "common/base/descriptor.hpp"
#include "common/base/error.hpp"

namespace wakeline {
namespace {

using MatioFile = std::shared_ptr<mat_t>;
using MatioVariable = std::shared_ptr<matvar_t>;

/// matio reports a damaged file only through its log.
std::string& last_matio_error() {
  static std::string message;
  return message;
}

[[noreturn]] void refuse_damaged_mat(const std::string& path, std::string_view cause) {
  throw InputError("{}: is damaged or cut off: {}", path, excerpt(cause));
}

constexpr std::uint64_t header_bytes = 128;
constexpr std::uint64_t tag_bytes = 8;

/// Where a variable lies in a file of version 5 to 7.
struct MatElement {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  bool is_compressed = false;
};

/// matio stops inflating before the checksum, so it would give wrong numbers for a damaged variable.
bool matches_checksum(const std::string& path, const MatElement& element) {
  constexpr std::uint64_t block_bytes = 1 << 16;
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(element.offset));
  std::vector<Bytef> packed(block_bytes);
  std::vector<Bytef> plain(block_bytes);
  z_stream stream{};
  int status = inflateInit(&stream);
  for (std::uint64_t left = element.bytes; status == Z_OK;) {
    if (stream.avail_in == 0) {
      file.read(reinterpret_cast<char*>(packed.data()), static_cast<std::streamsize>(std::min(left, block_bytes)));
      stream.next_in = packed.data();
      stream.avail_in = file.gcount();
      left -= stream.avail_in;
    }
    stream.next_out = plain.data();
    stream.avail_out = block_bytes;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END;
}

/// Reads the header and the tags of versions 5 to 7.3, as MathWorks' "MAT-File Format" lays them out.
class MatFraming {
 public:
  explicit MatFraming(const std::string& path) : path_(path), file_(path, std::ios::binary) {
    big_endian_ = number_at(126, 1) == 'M';
  }

  bool is_hdf5() { return has_version(0x0200); }
  bool has_tags() { return has_version(0x0100); }

  /// A `string`, a `datetime` or a `table` keeps its content in a nameless element, which matio cannot pass. That
  /// one is left out. Throws InputError if the file ends within an element.
  std::vector<MatElement> variables() {
    const std::uint64_t subsystem = number_at(116, 8);
    const std::uint64_t size = std::filesystem::file_size(path_);
    std::vector<MatElement> elements;
    for (std::uint64_t at = header_bytes; at < size;) {
      const std::uint64_t start = at;
      at += tag_bytes + number_at(at + 4, 4);
      if (at > size) refuse_damaged_mat(path_, "it ends within a variable");
      if (start != subsystem)
        elements.push_back({start + tag_bytes, at - start - tag_bytes, number_at(start, 4) == MAT_T_COMPRESSED});
    }
    return elements;
  }

 private:
  bool has_version(std::uint64_t version) {
    return number_at(126, 2) == ('M' << 8 | 'I') && number_at(124, 2) == version;
  }

  std::uint64_t number_at(std::uint64_t offset, int bytes) {
    std::array<unsigned char, 8> read{};
    file_.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(read.data()), bytes);
    std::uint64_t number = 0;
    for (int i = 0; i < bytes; ++i) number = number << 8 | read[big_endian_ ? i : bytes - 1 - i];
    return number;
  }

  std::string path_;
  std::ifstream file_;
  bool big_endian_ = false;
};

/// Variables that were appended to a file follow its nameless element. matio then reads a copy without that.
mat_t* open_variables(const std::string& path, const std::vector<MatElement>& elements) {
  std::uint64_t bytes = header_bytes;
  for (const MatElement& element : elements) bytes += tag_bytes + element.bytes;
  if (elements.empty() || bytes == elements.back().offset + elements.back().bytes)
    return Mat_Open(path.c_str(), MAT_ACC_RDONLY);
  const Descriptor copy(::memfd_create("mat", MFD_CLOEXEC));
  std::ifstream file(path, std::ios::binary);
  std::size_t written = 0;
  const auto append = [&](std::uint64_t offset, std::uint64_t count) {
    std::string part(count, '\0');
    file.seekg(static_cast<std::streamoff>(offset)).read(part.data(), std::ssize(part));
    if (!file || !write_at(copy, part, written)) throw InputError("{}: cannot be copied into memory", path);
    written += count;
  };
  append(0, header_bytes);
  for (const MatElement& element : elements) append(element.offset - tag_bytes, tag_bytes + element.bytes);
  return Mat_Open(fmt::format("/proc/self/fd/{}", copy.get()).c_str(), MAT_ACC_RDONLY);
}

MatArray::Values read_matio_values(const std::string& path, const MatioFile& file, const MatioVariable& variable) {
  static const std::map<matio_classes, Scalar> scalars{
      {MAT_C_DOUBLE, Scalar::f64}, {MAT_C_SINGLE, Scalar::f32}, {MAT_C_INT8, Scalar::i8},   {MAT_C_UINT8, Scalar::u8},
      {MAT_C_INT16, Scalar::i16},  {MAT_C_UINT16, Scalar::u16}, {MAT_C_INT32, Scalar::i32}, {MAT_C_UINT32, Scalar::u32},
      {MAT_C_INT64, Scalar::i64},  {MAT_C_UINT64, Scalar::u64}};
  if (variable->rank != 2 || !scalars.contains(variable->class_type)) return {};
  last_matio_error().clear();
  if (Mat_VarReadDataAll(file.get(), variable.get()) != 0 || variable->data == nullptr || !last_matio_error().empty())
    refuse_damaged_mat(path, last_matio_error().empty() ? "a variable cannot be read" : last_matio_error());
  MatArray::Values values{variable->dims[0], variable->dims[1], scalars.at(variable->class_type),
                          variable->data,    nullptr,           variable};
  if (variable->isComplex == 0) return values;
  values.real = static_cast<const mat_complex_split_t*>(variable->data)->Re;
  values.imaginary = static_cast<const mat_complex_split_t*>(variable->data)->Im;
  return values;
}

/// An object has no dimensions, and counts as one element.
std::size_t element_count(const matvar_t& variable) {
  std::size_t count = variable.class_type == MAT_C_EMPTY ? 0 : 1;
  for (int i = 0; i < variable.rank && variable.dims != nullptr; ++i) count *= variable.dims[i];
  return count;
}

/// What matio has logged while it listed a variable matters only if that variable, or a field of it, is asked for.
void list_matio_variable(const std::string& path, const MatioFile& file, const MatioVariable& variable,
                         const MatElement& element, MatDirectory& into) {
  const auto is_checked = std::make_shared<bool>(!element.is_compressed);
  const auto add = [&](const char* name, const MatioVariable& own, std::vector<MatDirectory::Entry>& entries) {
    if (name == nullptr || (own.get() != nullptr && element_count(*own) == 0)) return;
    const auto read = [=, fault = last_matio_error()] {
      if (own.get() == nullptr || !fault.empty()) refuse_damaged_mat(path, fault);
      if (*is_checked) return read_matio_values(path, file, own);
      auto is_whole = std::async(std::launch::async, matches_checksum, path, element);
      MatArray::Values values = read_matio_values(path, file, own);
      if (!is_whole.get()) refuse_damaged_mat(path, "a variable does not match its checksum");
      *is_checked = true;
      return values;
    };
    entries.push_back({name, read});
  };
  add(variable->name, variable, into.variables);
  if (variable->class_type != MAT_C_STRUCT || variable->name == nullptr || variable->data == nullptr) return;
  if (element_count(*variable) > 1) into.struct_array_name = variable->name;
  char* const* const names = Mat_VarGetStructFieldnames(variable.get());
  if (element_count(*variable) != 1 || names == nullptr) return;
  for (std::size_t i = 0; i < Mat_VarGetNumberOfFields(variable.get()); ++i)
    add(names[i], {variable, Mat_VarGetStructFieldByIndex(variable.get(), i, 0)}, into.fields);
}

}  // namespace

MatDirectory list_mat_file(const std::string& path) {
  MatFraming framing(path);
  if (framing.is_hdf5()) return list_hdf5_mat_file(path);
  Mat_LogInitFunc("wakeline", [](int level, char* text) {  // NOLINT(readability-non-const-parameter)
    if (level <= MATIO_LOG_LEVEL_WARNING) last_matio_error() = text;
  });
  // Version 4 has no tags, and is read until matio finds no more.
  const bool is_counted = framing.has_tags();
  const std::vector<MatElement> elements = is_counted ? framing.variables() : std::vector<MatElement>{};
  mat_t* const opened = open_variables(path, elements);
  if (opened == nullptr) throw InputError("{}: is neither CPHD nor a MAT file", path);
  const MatioFile file(opened, &Mat_Close);
  MatDirectory directory;
  for (std::size_t i = 0; !is_counted || i < elements.size(); ++i) {
    last_matio_error().clear();
    matvar_t* const next = Mat_VarReadNextInfo(opened);
    if (next == nullptr && !is_counted && last_matio_error().empty()) break;
    if (next == nullptr) refuse_damaged_mat(path, fmt::format("variable {}: {}", i + 1, last_matio_error()));
    list_matio_variable(path, file, {next, &Mat_VarFree}, is_counted ? elements[i] : MatElement{}, directory);
  }
  return directory;
}

}  // namespace wakeline

#include "services/files/npy.hpp"

#include <type_traits>

#include "services/files/output_file.hpp"

namespace wakeline {

std::string npy_header(std::string_view type, std::string_view shape) {
  using namespace std::string_view_literals;
  std::string facts = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({},)}}", type, shape);
  // The magic text, two bytes of length and the facts end in a newline, on a multiple of 64 bytes.
  constexpr std::string_view magic = "\x93NUMPY\x01\x00"sv;
  facts.append(63 - (magic.size() + 2 + facts.size()) % 64, ' ').push_back('\n');
  return std::string(magic) + static_cast<char>(facts.size() % 256) + static_cast<char>(facts.size() / 256) + facts;
}

void write_npy(const std::filesystem::path& path, const Bunch& bunch, int array) {
  const Element element = bunch.element(array);
  const char kind = visit_scalar(element.scalar, [&]<class T>(T) {
    if (std::is_floating_point_v<T>) return element.complex ? 'c' : 'f';
    return std::is_signed_v<T> ? 'i' : 'u';
  });
  OutputFile file(path);
  file.write(npy_header(fmt::format("'<{}{}'", kind, element.bytes()),
                        fmt::to_string(fmt::join(bunch.header.arrays(array).shape(), ", "))));
  file.write(bunch.arrays[array].bytes);
  file.commit();
}

}  // namespace wakeline

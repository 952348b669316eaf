// A libFuzzer target for the parsers of bunches and of MCAP. Any outcome but a result or BadMessage is a fault.
#include <sstream>

#include "common/link/array_view.hpp"
#include "common/link/wire.hpp"
#include "common/record/recorded.hpp"

namespace wakeline {
namespace {

void read_arrays(const Bunch& bunch) {
  for (const v1::Array& array : bunch.header.arrays()) {
    const ArrayView view(bunch, array.name());
    view.bytes<std::uint8_t>(view.size());
    view.values<double>(view.size());
  }
}

void as_recording(const std::string& bytes) {
  std::istringstream file(bytes);
  mcap::Reader reader(file);
  while (const auto message = reader.next()) {
    try {
      read_arrays(bunch_of(*message));
    } catch (const BadMessage&) {
      continue;
    }
  }
  std::istringstream again(bytes);
  mcap::Reader(again).find_channels();
}

/// Each frame follows a byte with its length.
void as_bunch(const std::string& bytes) {
  wire::Message message;
  for (mcap::Cursor frames(bytes); !frames.empty();) message.emplace_back(frames.bytes(frames.number<std::uint8_t>()));
  read_arrays(wire::decode(std::move(message), 1 << 20));
}

}  // namespace
}  // namespace wakeline

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer gives the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  try {
    bytes.starts_with(wakeline::mcap::magic) ? wakeline::as_recording(bytes) : wakeline::as_bunch(bytes);
  } catch (const wakeline::BadMessage&) {
    return 0;
  }
  return 0;
}

#include "services/image/input/cphd_acquisition.hpp"

#include "common/base/strings.hpp"
#include "common/base/time.hpp"

namespace wakeline::image {
namespace {

std::string text_at(const pugi::xml_node& parent, const char* path) {
  return std::string(trimmed(parent.first_element_by_path(path).child_value()));
}

/// A message takes only UTF-8 and a NITF header only ASCII, and a file may have any bytes.
std::string in_ascii(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return plain;
}

std::vector<std::string> channels_in(const CphdFile& file) {
  std::vector<std::string> names;
  for (const pugi::xml_node& channel : file.root().child("Data").children("Channel"))
    names.emplace_back(file.text(channel, "Identifier"));
  return names;
}

}  // namespace

std::vector<std::string> channels_of(const std::string& path) {
  if (!is_cphd(path)) throw InputError("{}: is not CPHD, and has no `channel`", path);
  std::vector<std::string> names = channels_in(CphdFile(path));
  if (names.empty()) throw InputError("{}: has no channels", path);
  return names;
}

void describe_channel(const CphdFile& file, std::string_view channel, bool was_named, PulseReader& reader) {
  if (const std::vector<std::string> names = channels_in(file); names.size() > 1) {
    reader.info.set_channel(in_ascii(channel));
    reader.notes.push_back(was_named ? "channel " + excerpt(channel)
                                     : fmt::format("only channel {} of {} ({}), and --channel all takes each",
                                                   excerpt(channel), names.size(),
                                                   excerpt(fmt::to_string(fmt::join(names, ", ")))));
  }
  const pugi::xml_node root = file.root();
  const pugi::xml_node parameters = file.channel_parameters(channel);
  v1::Acquisition& acquisition = *reader.info.mutable_acquisition();
  acquisition.set_collector(in_ascii(text_at(root, "CollectionID/CollectorName")));
  acquisition.set_core_name(in_ascii(text_at(root, "CollectionID/CoreName")));
  acquisition.set_classification(in_ascii(text_at(root, "CollectionID/Classification")));
  acquisition.set_mode(in_ascii(text_at(root, "CollectionID/RadarMode/ModeType")));
  acquisition.set_transmit_polarisation(in_ascii(text_at(parameters, "Polarization/TxPol")));
  acquisition.set_receive_polarisation(in_ascii(text_at(parameters, "Polarization/RcvPol")));
  acquisition.set_start_ns(parse_time(text_at(root, "Global/Timeline/CollectionStart")).value_or(Timestamp{}).ns);
}

}  // namespace wakeline::image

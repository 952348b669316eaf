#include "services/image/input/collection.hpp"

#include <numeric>

#include "common/base/strings.hpp"
#include "services/image/analysis/pulse_weights.hpp"
#include "services/image/analysis/repeat_passes.hpp"
#include "services/image/input/acquisition.hpp"
#include "services/image/input/cphd_file.hpp"
#include "services/image/input/grid_choice.hpp"
#include "services/image/input/mixer_sign.hpp"
#include "services/image/terrain/height_map.hpp"

namespace wakeline::image {
namespace {

/// A height that is not given is NaN.
std::optional<v1::GeodeticPoint> parse_origin(const std::string& text) {
  if (text.empty()) return std::nullopt;
  std::vector<double> parts;
  for (const std::string_view word : split(text, ", ")) parts.push_back(parse_number(word).value_or(NAN));
  const bool has_height = parts.size() == 3;
  if (parts.size() == 2) parts.push_back(0);
  if (parts.size() != 3 || !(std::abs(parts[0]) <= 90 && std::abs(parts[1]) <= 360 && std::abs(parts[2]) <= 1e5))
    throw InputError("the origin '{}' must be LATITUDE,LONGITUDE[,HEIGHT], in degrees and metres", excerpt(text));
  return point_of({parts[0], parts[1], has_height ? parts[2] : NAN});
}

/// Returns the height above the pulses' origin at which to look for what they see. A file that names its scene needs
/// none.
double ground_height_m(const std::string& height_map, const PulseReader& reader) {
  if (height_map.empty() || !reader.scene.empty()) return 0;
  const Raster map = read_height_map(height_map);
  const bool is_above_ellipsoid = map.georeference && map.georeference->epsg != 0 && reader.info.has_origin();
  return typical_height_m(map) - (is_above_ellipsoid ? reader.info.origin().height_m() : 0);
}

Troposphere troposphere_named(const std::string& name) {
  if (name == "auto") return Troposphere::by_vendor;
  return name == "removed" ? Troposphere::removed : Troposphere::present;
}

}  // namespace

void PulseFileSettings::declare(SettingList& list) {
  list.add(path, {.key = "path", .help = "CPHD, Gotcha or pulse files, whose pulses follow one another", .path = true});
  list.add(
      channel,
      {"channel",
       "Of a CPHD file; by default its reference channel. The command also takes all, for a folder of results each"});
  list.add(phase_sign, {.key = "phase_sign",
                        .help = "A delay t gives an echo exp(sign 2 pi i f t); auto is what a CPHD file says, unless "
                                "it is Capella's, for complex FMCW what its echoes show, and else -1",
                        .choices = {"auto", "-1", "+1", "1"}});
  list.add(origin,
           {"origin", "LATITUDE,LONGITUDE[,HEIGHT] that x, y and z are east, north and up from; CPHD has its own"});
  list.add(pulse_rate, {"pulse_rate", "Gives times to the pulses of a file that has none", "Hz", 1e-3, 1e9});
  list.add(height, {"height", "Of the plane for which it chooses a grid", "m", -1e5, 1e5});
  list.add(height_map, {.key = "height_map", .help = "Its median is added to that height", .path = true});
  list.add(troposphere, {.key = "troposphere",
                         .help = "Whether a CPHD file's echoes still have the delay TDTropoSRP; auto takes it as "
                                 "present in Capella's and Umbra's",
                         .choices = {"auto", "removed", "present"}});
  list.add(weights,
           {.key = "weights",
            .help = "With distance, pulses count by the distance moved if the antennas stand or slow down; with "
                    "auto, repeat passes also share their weight",
            .choices = {"auto", "distance", "equal"}});
}

void PulseFileSettings::check() const {
  if (path.empty()) throw InputError("has no `path`; name a file of pulses");
  parse_origin(origin);
}

Collection::Collection(const PulseFileSettings& settings) : pulse_rate_hz_(settings.pulse_rate) {
  std::optional<v1::GeodeticPoint> origin = parse_origin(settings.origin);
  for (const std::string& path : settings.path) {
    const bool cphd = is_cphd(path);
    if (cphd != is_cphd(settings.path[0]) && settings.origin.empty())
      throw InputError("{} and {} are not of one kind, and need an `origin` to have the same coordinates",
                       settings.path[0], path);
    std::unique_ptr<PulseReader> reader =
        cphd ? open_cphd(path, settings.channel, origin ? &*origin : nullptr, troposphere_named(settings.troposphere))
             : open_mat_pulses(MatFile(path));
    if (!cphd && !settings.channel.empty()) throw InputError("{}: is not CPHD, and has no `channel`", path);
    if (cphd) origin = reader->info.origin();
    if (origin && std::isnan(origin->height_m())) origin->set_height_m(0);
    if (origin) *reader->info.mutable_origin() = *origin;
    settings.set_sign(reader->signal);
    if (settings.phase_sign == "auto") reader->notes.push_back(reader->sign_note);
    add(std::move(reader));
  }
  if (size() == 0) throw InputError("{}: every pulse is marked as missing", settings.path[0]);
  const double height_m = settings.height + ground_height_m(settings.height_map, *readers_[0]);
  for (const auto& reader : readers_) {
    if (settings.phase_sign == "auto" && reader->has_unknown_sign) note(choose_mixer_sign(*reader, height_m));
  }
  if (settings.weights != "equal") weigh_pulses();
  const std::optional<GridChoice> choice = choose_grid(*this, height_m);
  if (choice && choice->looks_from_aside && choice->turn_rad <= imaging::max_tapered_turn_rad &&
      !illumination_of(readers_[0]->info).beam.exists())
    join_passes(choice->scene_middle, settings.weights == "auto");
  complete_info(choice);
}

Collection::Collection(std::unique_ptr<PulseReader> reader) {
  add(std::move(reader));
  complete_info(choose_grid(*this, 0));
}

void Collection::note(const std::string& text) {
  if (!text.empty() && std::ranges::count(notes_, text) == 0) notes_.push_back(text);
}

void Collection::add(std::unique_ptr<PulseReader> reader) {
  // A simulation may be endless, and its first pulses stand for the rest.
  constexpr std::int64_t max_checked_pulses = 1 << 20;
  const std::int64_t checked = reader->scene.empty() ? reader->size() : std::min(reader->size(), max_checked_pulses);
  for (std::int64_t i = 0; i < checked; ++i) {
    if (const auto fault = fault_of(reader->pulse(i), reader->info); !fault.empty())
      throw InputError("{}: pulse {}: {}", reader->name, i, fault);
  }
  for (const std::string& text : reader->notes) note(text);
  skipped_ += reader->skipped;
  if (reader->size() == 0) return;
  starts_.push_back(size() + reader->size());
  readers_.push_back(std::move(reader));
}

void Collection::weigh_pulses() {
  weights_ = weights_by_distance(size(), [&](std::int64_t number) { return pulse(number).antennas; });
  if (weights_.empty()) return;
  std::vector<std::size_t> order(weights_.size());
  std::iota(order.begin(), order.end(), 0);
  set_leads(order);
  note("the antennas stand or slow down, so pulses count by the distance moved");
}

void Collection::join_passes(const geometry::Vec3& scene_middle, bool shares_weights) {
  std::vector<double> azimuths_rad(size());
  for (std::int64_t number = 0; number < size(); ++number)
    azimuths_rad[number] = azimuth_rad(pulse(number).antennas, scene_middle, number > 0 ? azimuths_rad[number - 1] : 0);
  const std::vector<int> passes = count_passes(azimuths_rad);
  if (passes.empty()) return;
  weights_.resize(passes.size(), 1);
  if (shares_weights) {
    std::ranges::transform(weights_, passes, weights_.begin(), std::divides());
    const double mean = std::reduce(weights_.begin(), weights_.end()) / static_cast<double>(size());
    for (double& weight : weights_) weight /= mean;
    note("the track comes back, so passes that see the scene from one azimuth share a weight");
  }
  std::vector<std::size_t> order(passes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t number) { return azimuths_rad[number]; });
  set_leads(order);
}

/// `order` has the pulses' numbers from one end of the aperture to the other.
void Collection::set_leads(std::span<const std::size_t> order) {
  leads_.resize(order.size());
  for (double before = 0; const std::size_t number : order) {
    leads_[number] = before + (weights_[number] - 1) / 2 - static_cast<double>(number);
    before += weights_[number];
  }
}

imaging::Pulse Collection::pulse(std::int64_t number) const {
  imaging::Pulse own = reader_of(number).pulse(number - starts_[index_of(number)]);
  if (!weights_.empty()) own.weight = weights_[number], own.lead = leads_[number];
  if (!path_errors_m_.empty()) own.path_error_m = path_errors_m_[number];
  return own;
}

void Collection::set_path_errors(std::vector<double> errors_m) {
  path_errors_m_ = std::move(errors_m);
  for (const auto& reader : readers_) reader->info.set_autofocused(true);
}

void Collection::complete_info(const std::optional<GridChoice>& choice) {
  const std::optional<v1::Acquisition> acquisition = acquisition_of(*this);
  for (const auto& reader : readers_) {
    v1::Pulses& info = reader->info;
    if (acquisition) *info.mutable_acquisition() = *acquisition;
    info.set_domain(reader->signal.domain == imaging::Domain::frequency ? v1::Pulses::FREQUENCY : v1::Pulses::TIME);
    info.set_wave_speed_mps(reader->signal.wave_speed_mps);
    info.set_positive_phase(reader->signal.phase_sign > 0);
    info.set_beam_width_rad(std::min(info.beam_width_rad(), 2 * geometry::pi));
    info.set_total_pulses(size());
    if (!choice) continue;
    *info.mutable_grid() = choice->grid;
    info.set_scene_east_m(choice->scene_size_m.x);
    info.set_scene_north_m(choice->scene_size_m.y);
    info.set_turn_per_pulse_rad(choice->turn_rad / static_cast<double>(size()));
  }
}

std::size_t Collection::index_of(std::int64_t number) const {
  return std::ranges::upper_bound(starts_, number) - starts_.begin() - 1;
}

std::int64_t Collection::time_ns(std::int64_t number) const {
  return reader_of(number)
      .time_ns(number - starts_[index_of(number)])
      .value_or(std::llround(static_cast<double>(number) / pulse_rate_hz_ * 1e9));
}

std::int64_t Collection::block_end(std::int64_t first) const {
  return std::min(starts_[index_of(first) + 1], first + imaging::max_block_pulses(reader_of(first).signal));
}

PulseBlock Collection::read(std::int64_t first, std::int64_t end, FramePool& frames) {
  const std::size_t index = index_of(first);
  PulseReader& reader = *readers_[index];
  PulseBlock block{reader.info, reader.signal, {}, {}, frames.take((end - first) * row_bytes(reader.signal))};
  std::vector<std::int64_t> indices;
  for (std::int64_t number = first; number < end; ++number) {
    block.numbers.push_back(number);
    block.pulses.push_back(pulse(number));
    indices.push_back(number - starts_[index]);
  }
  reader.read(indices, reinterpret_cast<float*>(block.samples.bytes.data()));
  return block;
}

std::string Collection::summary() const {
  std::int64_t lost = 0;
  for (const auto& reader : readers_) lost += reader->lost.total();
  return fmt::format("{} of {} samples from {}{}{}{}", counted(size(), "pulse"), readers_[0]->signal.samples,
                     readers_.size() == 1 ? readers_[0]->name : counted(std::ssize(readers_), "file"),
                     skipped_ > 0 ? fmt::format("; skipped {} that are marked as missing", skipped_) : "",
                     lost > 0 ? fmt::format("; took {} as 0, for not being finite", counted(lost, "sample")) : "",
                     notes_.empty() ? "" : fmt::format("; {}", fmt::join(notes_, "; ")));
}

}  // namespace wakeline::image

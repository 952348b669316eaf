#include <complex>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "common/compute/threads.hpp"
#include "kernels/geometry/constants.hpp"
#include "kernels/geometry/earth.hpp"
#include "services/image/input/cphd_acquisition.hpp"
#include "services/image/input/cphd_dwell.hpp"
#include "services/image/input/cphd_motion.hpp"
#include "services/image/input/pulse_reader.hpp"
#include "services/payloads/dwell.hpp"

namespace wakeline::image {
namespace {

using geometry::Vec3;

constexpr std::int64_t max_vectors = 1 << 24;

/// The parameters of one vector. Its samples lie at `first` + n · `step`, in hertz or in seconds.
struct Vector {
  imaging::Antennas antennas;
  Vec3 srp;  ///< The stabilisation point.
  VectorMotion motion;
  double reference_s;  ///< The delay of the stabilisation point, from which the vector's own delays count.
  double troposphere_s;
  double first, step;
  double low_hz, high_hz;
  double middle_s;           ///< The middle of the delays that it holds.
  double doppler_scale = 1;  ///< The antennas' motion makes all delays from the stabilisation point's so much longer.
  double coupled_s = 0;  ///< The antennas' coupling would make that point's echo peak so much earlier, and it does not.
  std::int64_t row;
  std::int64_t time_ns;
  float scale;
};

/// Reads compensated phase history data, as NGA.STND.0068-1 defines it. It gives pulses in frequency from either
/// domain, with the middle of their swath as the reference delay.
class Cphd final : public PulseReader {
 public:
  Cphd(const std::string& path, const std::string& channel_name, const v1::GeodeticPoint* origin,
       Troposphere troposphere)
      : file_(path) {
    name = path;
    const pugi::xml_node root = file_.root();
    const std::string_view domain = file_.text(root, "Global/DomainType");
    if (domain != "FX" && domain != "TOA") throw InputError("{}: has the unknown domain '{}'", name, excerpt(domain));
    is_in_time_ = domain == "TOA";
    if (!root.first_element_by_path("Data/SignalCompressionID").empty())
      throw InputError("{}: has a compressed signal, which cannot be read", name);
    const std::string_view format = file_.text(root, "Data/SignalArrayFormat");
    if (format != "CI2" && format != "CI4" && format != "CF8")
      throw InputError("{}: has the unknown sample format '{}'", name, excerpt(format));
    sample_bytes_ = format.back() - '0';
    signal = {.domain = imaging::Domain::frequency, .wave_speed_mps = geometry::light_speed_mps};
    read_sign(root);

    read_ground(root.child("SceneCoordinates"), origin);
    const pugi::xml_node channel =
        find_channel(root, channel_name.empty() ? file_.text(root, "Channel/RefChId") : channel_name);
    const std::string_view identifier = file_.text(channel, "Identifier");
    read_scene(root.child("SceneCoordinates"), identifier);
    stored_samples_ = static_cast<int>(file_.number(channel, "NumSamples", 2, max_pulse_samples));
    signal_offset_ = file_.block("SIGNAL_BLOCK_BYTE_OFFSET") + file_.integer(channel, "SignalArrayByteOffset");
    read_vectors(root, channel);
    remove_troposphere(troposphere);
    describe_channel(file_, identifier, !channel_name.empty(), *this);
    looks_at_origin = true;
    if (const auto dwell = read_dwell(file_, identifier, local_, scene)) apply_dwell(*dwell);
    is_in_time_ ? choose_transform() : choose_samples();
    follow_chirps();
  }

  std::int64_t size() const override { return std::ssize(vectors_); }
  std::optional<std::int64_t> time_ns(std::int64_t index) const override { return vectors_[index].time_ns; }

  imaging::Pulse pulse(std::int64_t index) const override {
    const Vector& vector = vectors_[index];
    const double step_hz = is_in_time_ ? 1 / (vector.step * transform_size_) : vector.step;
    const double first_hz = is_in_time_ ? (vector.low_hz + vector.high_hz) / 2 : vector.first;
    // A longer delay turns the phase as a higher frequency does.
    return {vector.antennas, (first_hz + first_sample_ * step_hz) * vector.doppler_scale,
            step_hz * vector.doppler_scale, vector.reference_s + vector.middle_s - vector.coupled_s};
  }

  void read(std::span<const std::int64_t> indices, float* samples) override {
    in_parallel(indices.size(), [&](std::size_t i) {
      const std::span row(reinterpret_cast<Complex*>(samples) + i * signal.samples, signal.samples);
      const Vector& vector = vectors_[indices[i]];
      is_in_time_ ? read_and_transform(vector, row) : read_stored(vector, first_sample_, row);
      // A transform counts the delays from the first sample's.
      const imaging::Pulse own = pulse(indices[i]);
      const double start_s = is_in_time_ ? vector.first / vector.doppler_scale : 0;
      turn(row, start_s * first_sample_ * own.step - vector.middle_s * own.first + vector.coupled_s * middle_hz(own),
           (start_s - vector.middle_s) * own.step);
    });
  }

 private:
  /// A range profile has the phase of this line at its peak.
  double middle_hz(const imaging::Pulse& own) const {
    const int line = signal.samples / 2;
    return own.first + line * own.step;
  }

  void follow_chirps() {
    for (std::int64_t index = 0; Vector & vector : vectors_) {
      const imaging::Pulse own = pulse(index++);
      vector.antennas = vector.motion.during_chirp(own.antennas, vector.srp, {vector.low_hz, vector.high_hz},
                                                   middle_hz(own) / vector.doppler_scale);
      vector.reference_s +=
          (vector.antennas.path_m(vector.srp) - own.antennas.path_m(vector.srp)) / geometry::light_speed_mps;
      if (vector.antennas.coupling_m != Vec3{})
        vector.coupled_s =
            dot(vector.antennas.coupling_m, unit(vector.srp - vector.antennas.tx)) / geometry::light_speed_mps;
    }
  }

  void read_stored(const Vector& vector, int first, std::span<Complex> into) const {
    const std::span row(reinterpret_cast<char*>(thread_scratch(into.size())), into.size() * sample_bytes_);
    file_.read(signal_offset_ + (vector.row * stored_samples_ + first) * sample_bytes_, row);
    const auto convert = [&]<class T>(T) {
      for (const char* next = row.data(); Complex & value : into) {
        value = Complex{static_cast<float>(big_endian<T>(next)), static_cast<float>(big_endian<T>(next + sizeof(T)))} *
                vector.scale;
        next += 2 * sizeof(T);
      }
    };
    if (sample_bytes_ == 2) convert(std::int8_t{});
    if (sample_bytes_ == 4) convert(std::int16_t{});
    if (sample_bytes_ != 8) return;
    convert(float{});
    lost.count(vector.row, {reinterpret_cast<const float*>(into.data()), 2 * into.size()}, 2);
  }

  /// Gives the lines within the band, scaled so that a point whose echo peaks at 1 has lines of 1.
  void read_and_transform(const Vector& vector, std::span<Complex> into) const {
    std::vector<Complex> values(transform_size_);
    read_stored(vector, 0, std::span(values).first(stored_samples_));
    for (Complex& value : values) value = std::isfinite(value.re + value.im) ? value : Complex{};
    Stream host(Backend::cpu);
    Fft(Backend::cpu, transform_size_, 1, Fft::Along::rows)(values.data(), host);
    const float scale = static_cast<float>(signal.samples) / static_cast<float>(transform_size_);
    for (int line = first_sample_; Complex & value : into)
      value = values[(transform_size_ - signal.phase_sign * line++) % transform_size_] * scale;
  }

  /// Turns the samples by a phase that grows evenly, in the sense of a delay.
  void turn(std::span<Complex> row, double first_turns, double turns_per_sample) const {
    if (first_turns == 0 && turns_per_sample == 0) return;
    const auto phasor = [&](double turns) {
      return std::polar(1.0, signal.phase_sign * 2 * geometry::pi * std::remainder(turns, 1.0));
    };
    const std::complex step = phasor(turns_per_sample);
    for (std::complex phase = phasor(first_turns); Complex & value : row) {
      value = value * Complex{static_cast<float>(phase.real()), static_cast<float>(phase.imag())};
      phase *= step;
    }
  }

  /// FastSAR's authors compared Capella's files with its own images, and found the opposite of the sign that they
  /// declare.
  void read_sign(const pugi::xml_node& root) {
    signal.phase_sign = file_.number(root, "Global/SGN", -1, 1) > 0 ? 1 : -1;
    if (signal.phase_sign < 0 || !is_from("capella")) return;
    signal.phase_sign = -1;
    sign_note =
        "its phase sign is taken as -1, since Capella's files declare +1 and follow -1 (--phase-sign=+1 overrules "
        "that)";
  }

  bool is_from(std::string_view vendor) const {
    return lower_case(trimmed(file_.root().first_element_by_path("CollectionID/CollectorName").child_value()))
        .starts_with(vendor);
  }

  /// By the standard, the troposphere's delay is taken out with the stabilisation point's. FastSAR's authors found that
  /// Capella's and Umbra's echoes still have it.
  void remove_troposphere(Troposphere troposphere) {
    if (troposphere == Troposphere::removed ||
        (troposphere == Troposphere::by_vendor && !is_from("capella") && !is_from("umbra")))
      return;
    double max_delay_s = 0;
    for (Vector& vector : vectors_) {
      if (!std::isfinite(vector.troposphere_s)) continue;
      vector.reference_s -= vector.troposphere_s;
      max_delay_s = std::max(max_delay_s, vector.troposphere_s);
    }
    if (max_delay_s == 0) return;
    notes.push_back(fmt::format("removed {:.2f} m of range for the troposphere (--troposphere=removed leaves it)",
                                max_delay_s * geometry::light_speed_mps / 2));
  }

  pugi::xml_node find_channel(const pugi::xml_node& root, std::string_view wanted) const {
    std::vector<std::string_view> known;
    for (const pugi::xml_node& channel : root.child("Data").children("Channel")) {
      if (known.emplace_back(file_.text(channel, "Identifier")) == wanted) return channel;
    }
    throw InputError("{}: has no channel '{}'; its channels are {}", name, excerpt(wanted),
                     excerpt(fmt::to_string(fmt::join(known, ", "))));
  }

  Vec3 vector_at(const pugi::xml_node& parent, const std::string& path) const {
    const auto part = [&](const char* axis) { return file_.number(parent, path + axis, -1e8, 1e8); };
    return {part("/X"), part("/Y"), part("/Z")};
  }

  /// Returns the normal of a plane reference surface in ECEF. A steep plane is a slant plane, and no ground.
  std::optional<Vec3> ground_normal(const pugi::xml_node& plane, const Vec3& up) const {
    constexpr double max_slope = 0.2;
    if (plane.empty()) return std::nullopt;
    const Vec3 normal = cross(vector_at(plane, "uIAX"), vector_at(plane, "uIAY"));
    if (!(length(across(normal, up)) < max_slope * std::abs(dot(normal, up)))) return std::nullopt;
    return normal;
  }

  /// An origin with no height is put on the reference surface, since the image's ground runs through it.
  void read_ground(const pugi::xml_node& coordinates, const v1::GeodeticPoint* given) {
    const Vec3 middle = vector_at(coordinates, "IARP/ECF");
    const geometry::Geodetic reference = to_geodetic(geometry::n_vector_of(middle));
    geometry::Geodetic origin = given != nullptr ? geodetic_of(*given) : reference;
    const bool has_height = !std::isnan(origin.height_m);
    if (!has_height) origin.height_m = reference.height_m;
    const pugi::xml_node surface = coordinates.child("ReferenceSurface");
    if (!surface.child("HAE").empty()) info.mutable_surface()->set_follows_ellipsoid(true);
    const geometry::Axes axes = geometry::axes_at(origin);
    if (const std::optional<Vec3> normal = ground_normal(surface.child("Planar"), axes.up)) {
      const Vec3 own = axes.inward(*normal);
      info.mutable_surface()->set_east_slope(-own.x / own.z);
      info.mutable_surface()->set_north_slope(-own.y / own.z);
      if (!has_height) origin.height_m += dot(middle - to_ecef(origin), *normal) / own.z;
    }
    *info.mutable_origin() = point_of(origin);
    local_ = geometry::Coordinates::local(origin);
  }

  void read_scene(const pugi::xml_node& coordinates, std::string_view channel) {
    scene = read_image_area(file_, channel, local_);
    if (!scene.empty()) return;
    const double height_m = geometry::n_vector_of(vector_at(coordinates, "IARP/ECF")).height_m;
    for (const pugi::xml_node& corner : coordinates.child("ImageAreaCornerPoints").children("IACP"))
      scene.cover(local_.from_ecef(to_ecef(
          geometry::Geodetic{file_.number(corner, "Lat", -90, 90), file_.number(corner, "Lon", -360, 360), height_m})));
  }

  void read_vectors(const pugi::xml_node& root, const pugi::xml_node& channel) {
    const std::int64_t count = file_.integer(channel, "NumVectors", 1, max_vectors);
    const std::int64_t size = file_.integer(root, "Data/NumBytesPVP", 24, 1 << 16);
    const std::int64_t start = file_.block("PVP_BLOCK_BYTE_OFFSET") + file_.integer(channel, "PVPArrayByteOffset");
    file_.require_bytes(signal_offset_ + count * stored_samples_ * sample_bytes_);
    std::map<std::string_view, std::int64_t> offsets;
    const auto find = [&](std::string_view key) {
      offsets[key] =
          8 * file_.integer(root, fmt::format("PVP/{}/Offset", key), 0,
                            static_cast<double>(size) / 8 - (key.ends_with("Pos") || key.ends_with("Vel") ? 3 : 1));
    };
    for (const char* key : {"TxTime", "TxPos", "RcvPos", "SRPPos", "SC0", "SCSS", "FX1", "FX2"}) find(key);
    for (const char* key :
         {"AmpSF", "SIGNAL", "TOA1", "TOA2", "TDTropoSRP", "aFDOP", "aFRR1", "aFRR2", "TxVel", "RcvVel"}) {
      if (!root.child("PVP").child(key).empty()) find(key);
    }
    const std::int64_t start_ns =
        parse_time(file_.text(root, "Global/Timeline/CollectionStart")).value_or(Timestamp{}).ns;
    for (std::int64_t row = 0; row < count; ++row) {
      const std::vector<char> record = file_.bytes(start + row * size, size);
      const auto value = [&](std::string_view key, int part = 0) {
        return big_endian<double>(&record[offsets[key] + std::int64_t{8} * part]);
      };
      const auto value_or = [&](std::string_view key, double absent) {
        return offsets.contains(key) ? value(key) : absent;
      };
      const auto position = [&](std::string_view key) {
        return local_.from_ecef({value(key), value(key, 1), value(key, 2)});
      };
      Vector vector{.antennas = {position("TxPos"), position("RcvPos")},
                    .srp = position("SRPPos"),
                    .troposphere_s = value_or("TDTropoSRP", 0),
                    .first = value("SC0"),
                    .step = value("SCSS"),
                    .low_hz = value("FX1"),
                    .high_hz = value("FX2"),
                    .row = row,
                    .scale = static_cast<float>(value_or("AmpSF", 1))};
      const auto velocity = [&](std::string_view key) {
        return offsets.contains(key) ? local_.axes.inward({value(key), value(key, 1), value(key, 2)}) : Vec3{};
      };
      vector.motion = {velocity("TxVel"), velocity("RcvVel"), value_or("aFDOP", 0), value_or("aFRR1", 0),
                       value_or("aFRR2", 0)};
      vector.doppler_scale = vector.motion.delay_scale(vector.antennas, vector.srp);
      vector.reference_s = vector.antennas.path_m(vector.srp) / geometry::light_speed_mps;
      vector.middle_s = is_in_time_ ? vector.first + vector.step * (stored_samples_ - 1) / 2
                                    : (value_or("TOA1", 0) + value_or("TOA2", 0)) / 2;
      const bool silent = offsets.contains("SIGNAL") && big_endian<std::int64_t>(&record[offsets["SIGNAL"]]) == 0;
      if (silent || std::isnan(vector.reference_s + vector.first + vector.step + vector.scale + value("TxTime") +
                               vector.low_hz + vector.high_hz + vector.middle_s)) {
        ++skipped;
        continue;
      }
      // A dwell counts the time at which the pulse reaches the stabilisation point.
      vector.antennas.time_s = value("TxTime") + length(vector.srp - vector.antennas.tx) / geometry::light_speed_mps;
      vector.time_ns = start_ns + std::llround(std::clamp(value("TxTime"), 0.0, 1e8) * 1e9);
      vectors_.push_back(vector);
    }
  }

  /// A spotlight has one dwell for the whole scene. It only chooses the vectors, which are then tapered as one
  /// aperture.
  void apply_dwell(const imaging::Dwell& dwell) {
    if (vectors_.size() < 2) return;
    const auto time_of = [](const Vector& vector) { return vector.antennas.time_s; };
    const auto [first_s, last_s] = std::ranges::minmax(vectors_ | std::views::transform(time_of));
    // Writers differ in whether a dwell counts from the transmission, and in how they round its ends.
    const double slack_s = (last_s - first_s) / static_cast<double>(vectors_.size() - 1) + vectors_[0].reference_s;
    const DwellSpans spans(dwell);
    const auto is_outside = [&](const Vector& vector) {
      return !(time_of(vector) > spans.begins_s[0] - slack_s && time_of(vector) < spans.ends_s[1] + slack_s);
    };
    if (std::ranges::all_of(vectors_, is_outside) || spans.ends_s[1] - spans.begins_s[0] < slack_s) {
      notes.emplace_back("its Dwell holds none of its vectors, and is not used");
    } else if (spans.begins_s[1] > std::max(first_s, spans.begins_s[0]) + slack_s ||
               spans.ends_s[0] < std::min(last_s, spans.ends_s[1]) - slack_s) {
      *info.mutable_dwell() = message_of(dwell);
    } else if (const std::size_t outside = std::erase_if(vectors_, is_outside); outside > 0) {
      notes.push_back(
          fmt::format("left out {} outside its Dwell", counted(static_cast<std::int64_t>(outside), "vector")));
    }
  }

  /// Samples outside every vector's band are left out, so that a taper spans the band.
  void choose_samples() {
    std::array<double, 2> filled{geometry::unlimited, 0};
    for (const Vector& vector : vectors_)
      filled = {std::min(filled[0], (vector.low_hz - vector.first) / vector.step),
                std::max(filled[1], (vector.high_hz - vector.first) / vector.step)};
    first_sample_ = static_cast<int>(std::clamp(std::floor(filled[0] + 1e-3), 0.0, stored_samples_ - 2.0));
    signal.samples =
        static_cast<int>(std::clamp(std::ceil(filled[1] - 1e-3), first_sample_ + 1.0, stored_samples_ - 1.0)) + 1 -
        first_sample_;
  }

  /// The transform is padded, so that an echo at one end of the swath does not show at the other.
  void choose_transform() {
    transform_size_ = std::min(max_pulse_samples, (stored_samples_ + stored_samples_ / 8) / 64 * 64 + 64);
    double widest = 0;
    for (const Vector& vector : vectors_) widest = std::max(widest, (vector.high_hz - vector.low_hz) * vector.step);
    const int half =
        static_cast<int>(std::clamp(std::round(widest * transform_size_ / 2), 1.0, transform_size_ / 2.0 - 1));
    first_sample_ = -half;
    signal.samples = 2 * half + 1;
  }

  CphdFile file_;
  geometry::Coordinates local_;
  std::vector<Vector> vectors_;
  bool is_in_time_ = false;
  std::int64_t signal_offset_ = 0;
  std::int64_t sample_bytes_ = 0;
  int stored_samples_ = 0;
  int first_sample_ = 0;  ///< In time, this is the first line of the transform that is kept.
  int transform_size_ = 0;
};

}  // namespace

std::unique_ptr<PulseReader> open_cphd(const std::string& path, const std::string& channel,
                                       const v1::GeodeticPoint* origin, Troposphere troposphere) {
  return std::make_unique<Cphd>(path, channel, origin, troposphere);
}

}  // namespace wakeline::image

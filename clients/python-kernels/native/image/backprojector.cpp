#include <algorithm>
#include <array>
#include <numeric>

#include "clients/python-kernels/native/bindings.hpp"
#include "clients/python-kernels/native/image/image_grid.hpp"
#include "clients/python-kernels/native/image/pulse_table.hpp"
#include "clients/python-kernels/native/options.hpp"
#include "clients/python-kernels/native/plans.hpp"

namespace wakeline::python {
namespace {

struct ImageSettings {
  ImageSettings(ImageGrid pixels, const nb::dict& keywords) : grid(std::move(pixels)) {
    using imaging::Taper;
    const std::array tapers{Taper{}, Taper::taylor(), Taper::hann(), Taper::hamming()};
    Options options(keywords);
    std::string window = "none";
    std::string aperture_window = "same";
    imager.range_taper = tapers[options.read(window, "window", {"none", "taylor", "hann", "hamming"})];
    const std::size_t own =
        options.read(aperture_window, "aperture_window", {"none", "taylor", "hann", "hamming", "same"});
    imager.aperture_taper = own < tapers.size() ? tapers[own] : imager.range_taper;
    if (aperture_window == "same") imager.max_tapered_turn_rad = max_tapered_turn_rad;
    options.read(imager.upsampling, "upsample", 1, 64);
    options.read(imager.accuracy_db, "accuracy_db", 20, imaging::direct_accuracy_db);
    options.read(weights, "weights", {"auto", "distance", "equal"});
    options.refuse_others();
  }

  ImageGrid grid;
  imaging::ImagerSettings imager;
  std::string weights = "auto";
};

class ImagePlan {
 public:
  ImagePlan(Backend backend, const ImageSettings& settings)
      : settings_(settings),
        strips_(settings.grid.strips(settings.imager.patch_multiple())),
        imager_(backend, settings.imager, [this](const imaging::Patch& patch) { return surface(patch); }, [] {}) {}

  /// Returns whether any pulse sees the grid.
  bool form(PulseTable& table, Complex* image, Stream& stream) {
    if (settings_.weights != "equal") table.weigh();
    table.join_passes(settings_.grid.middle(), settings_.weights == "auto");
    if (!settings_.imager.range_taper.is_flat()) table.find_band(stream);
    table.convert_sweeps(stream);
    imager_.begin(strips_);
    // The imager has two streams of its own.
    stream.wait();
    const std::vector<bool> seen = seen_pulses(table);
    add(table, seen);
    for (std::size_t i = 0; i < strips_.size(); ++i)
      imager_.copy_pixels(i, 0, strips_[i].rows, image + std::size_t{1} * strips_[i].row * strips_[i].columns);
    return std::ranges::count(seen, true) > 0;
  }

 private:
  imaging::Surface surface(const imaging::Patch& patch) {
    imaging::Surface made = settings_.grid.surface(patch);
    footprints_[patch.row] = made.footprint;
    return made;
  }

  std::vector<bool> seen_pulses(const PulseTable& table) const {
    const imaging::RangeAxis axis(table.signal, settings_.imager.upsampling);
    std::vector<bool> seen;
    for (const imaging::Pulse& pulse : table.pulses) {
      seen.push_back(std::ranges::any_of(footprints_, [&, compressed = axis.compressed(pulse)](const auto& entry) {
        return entry.second.is_seen_by(compressed, axis.segments, table.illumination);
      }));
    }
    return seen;
  }

  /// The imager would gather scattered rows on the host, which cannot read a GPU's samples. So each view is an unbroken
  /// run of rows, of which it takes all.
  void add(const PulseTable& table, const std::vector<bool>& seen) {
    // These are the sizes of the bunches of `wakeline image`, whose pulses are merged in the same groups.
    constexpr std::size_t max_block_bytes = 16 << 20;
    constexpr std::size_t max_block_pulses = 256;
    const std::size_t size = row_bytes(table.signal);
    const std::size_t block = std::clamp<std::size_t>(max_block_bytes / size, 1, max_block_pulses);
    const std::size_t count = table.pulses.size();
    std::vector<std::int64_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    const double turn_rad = table.turn_per_pulse_rad(settings_.grid.middle());
    // With an owner, the imager leaves the samples to the stream. The call outlasts their use.
    const std::shared_ptr<void> owner = table.samples_are_on_host ? nullptr : std::make_shared<bool>();
    const auto is_taken = [&](std::size_t i) { return settings_.imager.may_factorise() || seen[i]; };
    for (std::size_t first = 0, end = 1; first < count; first = end++) {
      if (!is_taken(first)) continue;
      while (end < count && end % block != 0 && is_taken(end) && table.rows[end] == table.rows[end - 1] + 1) ++end;
      imager_.add({table.signal,
                   table.illumination,
                   {&table.pulses[first], end - first},
                   {&numbers[first], end - first},
                   {table.samples + table.rows[first] * size, (end - first) * size},
                   owner,
                   turn_rad},
                  imaging::Aperture::whole(count));
    }
  }

  const ImageSettings& settings_;
  std::vector<imaging::Patch> strips_;
  std::map<int, imaging::Footprint> footprints_;  ///< The key is a strip's first row.
  imaging::Imager imager_;
};

class Backprojector {
 public:
  /// An axis is its first position, its step and its count.
  Backprojector(const nb::tuple& x, const nb::tuple& y, const HostArray<double>& heights_m, const nb::dict& keywords)
      : plans_({{axis_of(x), axis_of(y), {heights_m.data(), heights_m.data() + heights_m.size()}}, keywords}) {}

  /// `describe` checks the pulses against the shape and type of their samples. Returns whether any pulse sees the grid.
  bool apply(nb::handle python_call, nb::handle array, nb::handle describe) {
    Call call(python_call);
    const Rows samples = call.input(array, "samples", {real_float, complex_float}, 2, 2);
    PulseTable table(describe(samples.count, samples.length, samples.element.complex), samples);
    const ImageGrid& grid = plans_.settings().grid;
    auto* const image = static_cast<Complex*>(
        call.output({static_cast<std::size_t>(grid.y.count), static_cast<std::size_t>(grid.x.count)}, complex_float));
    return plans_.run(call, [&](ImagePlan& plan, Stream& stream) { return plan.form(table, image, stream); });
  }

 private:
  static GridAxis axis_of(const nb::tuple& axis) {
    return {nb::cast<double>(axis[0]), nb::cast<double>(axis[1]), nb::cast<int>(axis[2])};
  }

  Plans<ImagePlan, ImageSettings> plans_;
};

}  // namespace

void bind_backprojector(nb::module_& module) {
  nb::class_<Backprojector>(module, "Backprojector")
      .def(nb::init<const nb::tuple&, const nb::tuple&, const HostArray<double>&, const nb::dict&>())
      .def("apply", &Backprojector::apply);
}

}  // namespace wakeline::python

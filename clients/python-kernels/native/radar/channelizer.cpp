#include "kernels/radar/band/channelizer.hpp"

#include <algorithm>
#include <bit>

#include "clients/python-kernels/native/bindings.hpp"
#include "clients/python-kernels/native/options.hpp"
#include "clients/python-kernels/native/padding.hpp"
#include "clients/python-kernels/native/plans.hpp"
#include "kernels/radar/design/fir_design.hpp"

namespace wakeline::python {
namespace {

/// The filter that `wakeline fir --bandwidth` designs, and the stations. Frequencies are in cycles a sample.
struct BandSettings {
  explicit BandSettings(const nb::dict& keywords) {
    constexpr std::size_t max_stations = 512;
    Options options(keywords);
    rate_hz = options.require("rate_hz", 1, 1e12);
    options.read(shifts, "shifts_hz", -rate_hz / 2, rate_hz / 2);
    if (shifts.empty() || shifts.size() > max_stations) throw nb::value_error("shifts_hz must have 1 to 512 stations");
    for (double& shift : shifts) shift /= rate_hz;
    radar::LowPassOptions filter;
    filter.bandwidth = options.require("bandwidth_hz", radar::min_filter_width_hz, rate_hz);
    options.read(filter.transition, "transition_hz", radar::min_filter_width_hz, radar::max_filter_width_hz);
    options.read(filter.decimate, "decimate", 1, radar::max_decimation);
    design = filter.low_pass(rate_hz, "transition_hz");
    radar::ChannelizerBlocks::for_filter(design.taps.size(), design.decimation);
  }

  double rate_hz;
  std::vector<double> shifts;
  radar::FirDesign design;
};

class BandPlan {
 public:
  BandPlan(Backend backend, const BandSettings& settings)
      : bank_(backend, settings.design.taps, settings.design.decimation, settings.design.stop_band, settings.shifts) {}

  /// `stations` is [station][sample], with rows of `pitch`.
  void apply(const Rows& row, Complex* stations, std::int64_t pitch, Stream& stream) {
    const std::int64_t advance = bank_.blocks.advance();
    for (std::int64_t first = 0, end = 0; first < row.length; first = end) {
      // Only the first block is copied, to get zeros before it.
      const auto left = static_cast<std::uint64_t>((row.length - first + advance - 1) / advance);
      const auto blocks = static_cast<int>(first == 0 ? 1 : std::min(std::bit_ceil(left), max_blocks()));
      end = std::min(row.length, first + blocks * advance);
      radar::Channelizer& channelizer = by_blocks_.try_emplace(blocks, stream.backend(), bank_, blocks).first->second;
      const std::size_t columns = channelizer.output_size(end - first);
      const std::size_t values = columns * bank_.stations.size();
      const std::span packed(packed_.at_least(working_memory(stream.backend()), values), values);
      channelizer.apply(window_of<Complex>(row, first - bank_.blocks.history(), end, scratch_, stream), first, packed,
                        stream);
      stream.run(Each<SpreadStep>{
          {packed.data(), static_cast<int>(columns), stations + first / bank_.blocks.decimation, pitch},
          static_cast<int>(values)});
    }
  }

 private:
  /// A window's spectra stay in a GPU's cache.
  std::uint64_t max_blocks() const {
    constexpr std::uint64_t max_values = 1 << 21;
    const std::uint64_t block_values =
        std::max<std::uint64_t>(bank_.blocks.size(), bank_.stations.size() * bank_.blocks.outputs);
    return std::max<std::uint64_t>(1, std::bit_floor(max_values / block_values));
  }

  radar::FilterBank bank_;
  std::map<int, radar::Channelizer> by_blocks_;
  Buffer<Complex> scratch_;
  Buffer<Complex> packed_;
};

class Channelizer {
 public:
  explicit Channelizer(const nb::dict& keywords) : plans_(BandSettings(keywords)) {}

  double rate_hz() const { return plans_.settings().rate_hz / plans_.settings().design.decimation; }

  nb::list taps() const {
    nb::list values;
    for (const Complex& tap : plans_.settings().design.taps) values.append(tap.re);
    return values;
  }

  void apply(nb::handle python_call, nb::handle array) {
    Call call(python_call);
    const BandSettings& settings = plans_.settings();
    const Rows samples = call.input(array, "samples", {real_float, complex_float}, 1, 2);
    const std::int64_t length = (samples.length + settings.design.decimation - 1) / settings.design.decimation;
    std::vector shape = samples.shape;
    shape.back() = length;
    shape.insert(shape.begin(), settings.shifts.size());
    auto* const stations = static_cast<Complex*>(call.output(shape, complex_float));
    plans_.run(call, [&](BandPlan& plan, Stream& stream) {
      for (std::int64_t row = 0; row < samples.count; ++row)
        plan.apply(samples[row], stations + row * length, samples.count * length, stream);
    });
  }

 private:
  Plans<BandPlan, BandSettings> plans_;
};

}  // namespace

void bind_channelizer(nb::module_& module) {
  nb::class_<Channelizer>(module, "Channelizer")
      .def(nb::init<const nb::dict&>())
      .def("rate_hz", &Channelizer::rate_hz)
      .def("taps", &Channelizer::taps)
      .def("apply", &Channelizer::apply);
}

}  // namespace wakeline::python

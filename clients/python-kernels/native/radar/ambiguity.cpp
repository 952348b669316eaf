#include "clients/python-kernels/native/bindings.hpp"
#include "clients/python-kernels/native/options.hpp"
#include "clients/python-kernels/native/plans.hpp"
#include "clients/python-kernels/native/radar/map_axes.hpp"
#include "kernels/radar/intervals/radar_options.hpp"

namespace wakeline::python {
namespace {

struct MapSettings {
  explicit MapSettings(const nb::dict& keywords) {
    using namespace radar::intervals;
    Options options(keywords);
    RadarOptions given{.window = "none"};
    rate_hz = options.require("rate_hz", 1e-9, 1e12);
    options.read(map.samples, "samples", 1, max_interval_samples);
    options.read(given.delays, "delays", 1, max_delays);
    options.read(given.max_doppler, "max_doppler", 0, 1e12);
    map.window = static_cast<radar::WindowKind>(options.read(given.window, "window", {"none", "hann"}));
    if (map.samples == 0) throw nb::type_error("samples must be the length of the surveillance channel");
    map.shape = given.map_shape({rate_hz}, map.samples);
  }

  double rate_hz;
  radar::AmbiguitySettings map{};
};

struct MapPlan : radar::Ambiguity {
  MapPlan(Backend backend, const MapSettings& settings) : radar::Ambiguity(backend, settings.map) {}
};

class Ambiguity {
 public:
  explicit Ambiguity(const nb::dict& keywords) : plans_(MapSettings(keywords)) {}

  void apply(nb::handle python_call, nb::handle reference_array, nb::handle surveillance_array) {
    Call call(python_call);
    const auto [samples, shape] = std::pair(plans_.settings().map.samples, plans_.settings().map.shape);
    const Rows reference = call.input(reference_array, "reference", {complex_float}, 1, 1);
    const Rows surveillance = call.input(surveillance_array, "surveillance", {complex_float}, 1, 1);
    if (surveillance.length != samples) {
      throw nb::value_error(
          nb::str("surveillance must have {} samples, and has {}").format(samples, surveillance.length).c_str());
    }
    if (const int longer = samples + shape.delays - 1; reference.length != samples && reference.length != longer) {
      throw nb::value_error(nb::str("reference must have {} samples as surveillance does, or {} with its history, and "
                                    "has {}")
                                .format(samples, longer, reference.length)
                                .c_str());
    }
    const std::vector<std::size_t> size{static_cast<std::size_t>(shape.lines()),
                                        static_cast<std::size_t>(shape.delays)};
    const std::span map(static_cast<Complex*>(call.output(size, complex_float)), shape.cells());
    plans_.run(call, [&](MapPlan& plan, Stream& stream) {
      plan.compute({static_cast<const Complex*>(reference.data), reference.shape[0]},
                   {static_cast<const Complex*>(surveillance.data), surveillance.shape[0]}, map, stream);
    });
    add_map_axes(call, shape, plans_.settings().rate_hz, samples);
  }

 private:
  Plans<MapPlan, MapSettings> plans_;
};

}  // namespace

void bind_ambiguity(nb::module_& module) {
  nb::class_<Ambiguity>(module, "Ambiguity").def(nb::init<const nb::dict&>()).def("apply", &Ambiguity::apply);
}

}  // namespace wakeline::python

#include <random>

#include "tests/bench/cases.hpp"
#include "tests/reference/imaging.hpp"
#include "tests/reference/point_scene.hpp"

namespace wakeline::bench {
namespace {

using reference::ImagingCase;

/// The case adds 256 pulses at a time, as the imager does.
void image_case(benchmark::State& state, Backend backend, ImagingCase described) {
  if (backend == Backend::cpu) {
    described.columns = described.rows = 1024;
    described.pulses = 256;
  }
  reference::ImagingScene scene(described, backend);
  Stream stream(backend);
  const auto run = [&] {
    for (int first = 0; first < described.pulses; first += 256) scene.add(first, 256, stream);
    stream.wait();
  };
  run();
  const double accuracy_db = scene.accuracy_db(scene.image(stream), described.columns * described.rows / 500 | 1);
  for ([[maybe_unused]] auto iteration : state) run();
  state.counters["accuracy_db"] = accuracy_db;
  state.SetItemsProcessed(state.iterations() * described.columns * described.rows * described.pulses);
  if (!(accuracy_db >= 80)) state.SkipWithError("the error is not 80 dB under the signal");
}

/// A satellite's spotlight, from pinned memory to pinned memory. It has as many pulses and frequencies as pixels a
/// side.
void factorised_case(benchmark::State& state, Backend backend, double wanted_db) {
  const int side = backend == Backend::cuda ? 8192 : 1024;
  const double half_m = side / 4.0;
  // The CPU's case takes some of the same pulses, so that its blocks merge as many of them.
  const int pulses = backend == Backend::cuda ? side : 512;
  const double half_track_m = 7500.0 * pulses / 8192;
  reference::PointScene scene(
      {{-340e3, -half_track_m, 540e3}, {-340e3, half_track_m, 540e3}, pulses, side, 400e6, side, side, 0.5}, backend);
  std::minstd_rand random(1);
  std::uniform_real_distribution<double> place(-0.6 * half_m, 0.6 * half_m);
  std::vector<geometry::Vec3> points(20);
  for (geometry::Vec3& point : points) point = {place(random), place(random), 0};
  scene.add_points(points);

  imaging::Imager direct = scene.imager({});
  const std::span<const Complex> formed = scene.form(direct);
  const std::vector<Complex> wanted(formed.begin(), formed.end());
  imaging::Imager factorised = scene.imager({.accuracy_db = wanted_db});
  const double accuracy_db = reference::agreement_db(wanted, scene.form(factorised));
  for ([[maybe_unused]] auto iteration : state) scene.form(factorised);
  state.counters["accuracy_db"] = accuracy_db;
  state.SetItemsProcessed(state.iterations() * side * side * pulses);
  if (factorised.factorised_fraction() < 1) state.SkipWithError("not all of the sum was factorised");
  if (!(accuracy_db >= wanted_db)) state.SkipWithError("the error is over its bound");
}

}  // namespace

void add_image_cases() {
  for (const auto& [name, accuracy_db] : {std::pair{"image/factorised", 60}, {"image/factorised-50-db", 50}})
    add(name, [db = accuracy_db](benchmark::State& state, Backend backend) { factorised_case(state, backend, db); });
  const ImagingCase radar{4096, 4096, 0.1, 2048, 8192, 0.125, 0.031, {-8000, -700, 6000}, {-8000, 700, 6000}};
  const ImagingCase sonar{4096,           4096,        0.02,          2048, 8192, 0.03, 0.015, {-100, -10, 15},
                          {-100, 10, 15}, {0, 0.5, 0}, {0, 0.002, 0}, 1.6};
  ImagingCase terrain = radar;
  terrain.height_m = [](int column, int row) {
    return static_cast<float>(20 * std::sin(column / 500.0) * std::cos(row / 300.0));
  };
  ImagingCase seabed = sonar;
  seabed.height_m = [&](int column, int row) {
    return static_cast<float>(std::sin(column / 500.0) * std::cos(row / 300.0));
  };
  for (const auto& [name, described] :
       {std::pair{"radar", radar}, {"sonar", sonar}, {"terrain", terrain}, {"seabed", seabed}}) {
    add(std::string("image/") + name,
        [one = described](benchmark::State& state, Backend backend) { image_case(state, backend, one); });
  }
}

}  // namespace wakeline::bench

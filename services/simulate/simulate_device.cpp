#include <algorithm>

#include "common/base/strings.hpp"
#include "common/device/archive.hpp"
#include "common/device/slot.hpp"
#include "kernels/motion/simulator.hpp"
#include "services/payloads/geodetic.hpp"
#include "services/payloads/truth.hpp"
#include "services/simulate/devices.hpp"
#include "services/simulate/scenario/loaded_scenario.hpp"
#include "services/simulate/scenery.hpp"

namespace wakeline::simulate {
namespace {

/// These bound the memory of a bunch.
constexpr std::int64_t max_bunch_states = 1 << 18;
constexpr int max_bunch_steps = 1 << 16;

/// A paced run emits 20 bunches a second, so that a viewer moves smoothly.
constexpr double paced_bunch_s = 0.05;

/// The topic `states` puts every run of every target into one message, which must stay small.
constexpr std::int64_t max_plain_tracks = 1 << 20;

class SimulateDevice : public Device {
 public:
  SimulateDevice(const SimulateSettings& settings, Context& context) : context_(context), slot_(context.backend()) {
    const ScenarioFile file = read_scenario(settings);
    LoadedScenario loaded = load_scenario(file);
    const motion::Scenario& scenario = loaded.scenario;
    using motion::Parallel;
    try {
      simulator_ = std::make_unique<motion::Simulator>(
          context.backend(), scenario,
          settings.parallel == "auto" ? Parallel::automatic
                                      : (settings.parallel == "time" ? Parallel::time : Parallel::targets));
    } catch (const std::invalid_argument& error) {
      throw InputError("{}: {}", file.name, error.what());
    }
    for (const std::string& note : loaded.notes) context.summarise(note);
    for (const motion::Targets& targets : scenario.targets) targets_ += targets.count;
    if (context.wanted("states") && targets_ * scenario.runs > max_plain_tracks)
      throw InputError("{}: the topic `states` holds up to {} runs times targets; take `truth`", file.name,
                       max_plain_tracks);
    start_ns_ = loaded.start_ns;
    names_ = std::move(loaded.names);
    describe(file, scenario);
    scenery_.gather(file, context);
    if (time_of_step(simulator_->total_steps(), scenario.step_s) > 2e9)
      throw InputError("{}: lasts for over 2e9 s", file.name);

    std::int64_t steps = max_bunch_steps;
    if (context.pace() > 0)
      steps = std::min<std::int64_t>(steps, std::llround(paced_bunch_s * context.pace() / scenario.step_s));
    if (settings.bunch_steps > 0) steps = std::min<std::int64_t>(steps, settings.bunch_steps);
    bunch_steps_ = static_cast<int>(std::max<std::int64_t>(1, steps));
  }

  bool produce() override {
    const int first = simulator_->next_step();
    if (first == simulator_->total_steps()) return false;
    if (first == 0) scenery_.emit(context_, start_ns_);
    const motion::Simulator::StepPlan& plan = simulator_->plan_steps(bunch_steps_, max_bunch_states);
    Bunch truth = compute(plan);
    body_.set_step_count(plan.steps);
    body_.clear_names();
    for (const std::uint32_t id : names_.empty() ? std::span<const std::uint32_t>{} : plan.ids) {
      if (names_.contains(id)) (*body_.mutable_names())[id] = names_[id];
    }
    emit_truth(context_, std::move(truth), body_, first, start_ns_);
    context_.show_progress(fmt::format("step {} of {}", simulator_->next_step(), simulator_->total_steps()));
    return true;
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    context_.summarise(
        fmt::format("{} of {} for {} s, in steps of {} s", counted(body_.runs(), "run"), counted(targets_, "target"),
                    time_of_step(std::max(0, simulator_->next_step() - 1), body_.step_s()), body_.step_s()));
    const motion::HeldCars held = simulator_->held_cars(slot_.stream());
    if (held.delayed > 0) context_.summarise(counted(held.delayed, "car") + " had to wait for a free place to start");
    if (held.gridlocked > 0) context_.summarise(counted(held.gridlocked, "car") + " removed from a gridlock");
  }

  void keep(Archive& archive) override {
    archive(start_ns_);
    simulator_->keep(archive, slot_.stream());
  }

 private:
  void describe(const ScenarioFile& file, const motion::Scenario& scenario) {
    v1::CoordinateFrame& frame = *body_.mutable_frame();
    frame.set_dimensions(dimensions(scenario.space));
    if (scenario.space == motion::Space::globe)
      frame.set_kind(file.local ? v1::CoordinateFrame::LOCAL : v1::CoordinateFrame::ECEF);
    if (file.local && file.origin) *frame.mutable_origin() = point_of(*file.origin);
    body_.set_step_s(scenario.step_s);
    body_.set_runs(scenario.runs);
    body_.set_seed(scenario.seed);
    body_.set_total_steps(simulator_->total_steps());
    body_.set_total_states(simulator_->expected_states());
  }

  Bunch compute(const motion::Simulator::StepPlan& plan) {
    const std::size_t steps = plan.steps;
    const std::size_t runs = body_.runs();
    const std::size_t columns = plan.ids.size();
    const std::size_t parts = body_.frame().dimensions();
    const std::size_t row = runs * columns * parts;
    const bool with_ends = plan.may_end_between_steps;

    slot_.reset();
    std::array<std::span<double>, state_arrays.size()> arrays;
    const std::size_t array_count = body_.frame().kind() == v1::CoordinateFrame::PLANE ? 3 : 4;
    for (std::size_t i = 0; i < array_count; ++i)
      arrays[i] = slot_.scratch<double>((steps + (with_ends ? 1 : 0)) * row);
    const std::span<double> ends = with_ends ? slot_.scratch<double>(runs * columns) : std::span<double>{};
    if (with_ends)
      std::ranges::for_each(arrays, [&](std::span<double> array) {
        if (!array.empty()) slot_.stream().zero(array.last(row).data(), row * sizeof(double));
      });
    simulator_->advance({arrays[0].data(), arrays[1].data(), arrays[2].data(), arrays[3].data(), ends.data()},
                        slot_.stream());

    constexpr Element doubles{Scalar::f64};
    Bunch bunch;
    add_column<std::uint32_t>(bunch, "targets", frames_, plan.ids);
    for (std::size_t i = 0; i < array_count; ++i) {
      bunch.add_array(state_arrays[i], doubles, {steps, runs, columns, parts},
                      slot_.download(arrays[i].first(steps * row)));
      if (with_ends)
        bunch.add_array(std::string("end_") + state_arrays[i], doubles, {runs, columns, parts},
                        slot_.download(arrays[i].last(row)));
    }
    if (with_ends) bunch.add_array("end_time_s", doubles, {runs, columns}, slot_.download(ends));
    slot_.stream().wait();
    return bunch;
  }

  Context& context_;
  Slot slot_;
  FramePool frames_;
  std::unique_ptr<motion::Simulator> simulator_;
  v1::Truth body_;
  Scenery scenery_;
  std::map<std::uint32_t, std::string> names_;
  std::int64_t start_ns_ = 0;
  std::int64_t targets_ = 0;
  int bunch_steps_ = 1;
};

}  // namespace

DeviceType simulate_type() {
  return define<SimulateSettings, SimulateDevice>(
      {.name = "simulate",
       .help = "Moves the targets of a scenario, or replays real traffic, and gives their states in time order.",
       .topics = {{"truth", "Truth", "Position, velocity and acceleration, as arrays"},
                  {"states", "TargetStates", "The same as plain messages, for small scenarios"},
                  {"scenery", "Scenery", "The scenario's roads, once, for a map"}},
       .computes = true,
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline::simulate

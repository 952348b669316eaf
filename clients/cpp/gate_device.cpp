// The whole program, with one more type of device: `gate` passes on the detections that are strong enough.
#include "services/catalogue.hpp"
#include "services/cli/command_line.hpp"
#include "wakeline/v1/radar.pb.h"

using namespace wakeline;

struct GateSettings {
  double least_snr = 20;

  void declare(SettingList& list) {
    list.add(least_snr, {"least_snr", "Weaker detections are left out", "dB", 0, 200});
  }
  void check() const {}
};

class SnrGate : public Device {
 public:
  SnrGate(const GateSettings& settings, Context& context) : settings_(settings), context_(context) {}

  void process(const Bunch& input) override {
    auto found = input.body<v1::Detections>();
    const auto is_weak = [&](const v1::Detection& target) { return target.snr_db() < settings_.least_snr; };
    auto& targets = *found.mutable_detections();
    targets.erase(std::ranges::remove_if(targets, is_weak).begin(), targets.end());
    Bunch output = input.successor();
    output.set_body(found);
    context_.emit("detections", std::move(output));
  }

 private:
  GateSettings settings_;
  Context& context_;
};

int main(int count, char** words) {
  device_types().push_back(define<GateSettings, SnrGate>({.name = "gate",
                                                          .help = "Passes on the strong detections.",
                                                          .most_inputs = 1,
                                                          .accepts = {"Detections"},
                                                          .topics = {{"detections", "Detections", "Those that pass"}},
                                                          .recovery = always(Recovery::stateless)}));
  return run_command_line(count, words);
}

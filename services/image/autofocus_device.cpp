#include "services/image/autofocus/path_errors.hpp"
#include "services/image/devices.hpp"
#include "services/image/pulse_intake.hpp"
#include "services/image/spool.hpp"

namespace wakeline::image {
namespace {

/// Spools the pulses until their stream ends, and then passes them on with the errors of their paths.
class AutofocusDevice : public Device {
 public:
  AutofocusDevice(AutofocusSettings settings, Context& context)
      : settings_(std::move(settings)), context_(context), spool_(context.scratch_file()) {
    context.backend();
  }

  void process(const Bunch& input) override {
    const PulseBlock block = intake_.unpack(input);
    if (block.pulses.empty()) return;
    spool_.add(block);
    stamps_.push_back({input.header.start_ns(), input.header.duration_ns(), intake_.follows_gap() ? 1 : 0});
    intake_.accept(block);
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    if (stamps_.empty()) return;
    context_.show_progress("focusing");
    const imaging::PathErrors found =
        find_path_errors(settings_, intake_.info(), context_.backend(), std::bind_front(&Spool::for_each, &spool_),
                         [&] { context_.still_working(); });
    FramePool frames;
    std::vector<std::int64_t> numbers;
    spool_.for_each([&, stamp = stamps_.begin()](PulseBlock block) mutable {
      for (std::size_t i = 0; i < block.pulses.size(); ++i) {
        block.pulses[i].path_error_m += found.errors_m[numbers.size()];
        numbers.push_back(block.numbers[i]);
      }
      block.info.set_autofocused(block.info.autofocused() || found.points > 0);
      Bunch bunch = block.bunch(frames);
      bunch.header.set_start_ns(stamp->start_ns);
      bunch.header.set_duration_ns(stamp->duration_ns);
      bunch.header.set_gap(stamp++->gaps > 0);
      context_.emit("pulses", std::move(bunch));
    });
    Bunch errors = bunch_of(found, numbers, frames);
    errors.header.set_start_ns(stamps_[0].start_ns);
    context_.emit("errors", std::move(errors));
    context_.summarise(describe(found));
  }

  void keep(Archive& archive) override { archive(spool_, intake_, stamps_); }

 private:
  /// What the header of a spooled block had.
  struct Stamp {
    std::int64_t start_ns;
    std::int64_t duration_ns;
    std::int64_t gaps;
  };

  AutofocusSettings settings_;
  Context& context_;
  Spool spool_;
  PulseIntake intake_;
  std::vector<Stamp> stamps_;
};

}  // namespace

DeviceType autofocus_type() {
  return define<AutofocusSettings, AutofocusDevice>(
      {.name = "autofocus",
       .help = "Finds the error of a radar's or a sonar's path from its pulses, and passes them on corrected once "
               "their stream has ended.",
       .most_inputs = 1,
       .accepts = {"Pulses"},
       .topics = {{"pulses", "Pulses", "The pulses, each with the error of its path"},
                  {"errors", "PathErrors", "Those errors alone"}},
       .computes = true,
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline::image

#include <deque>

#include "common/base/strings.hpp"
#include "kernels/geometry/box.hpp"
#include "services/image/devices.hpp"
#include "services/image/patch_imager.hpp"
#include "services/image/pulse_intake.hpp"
#include "services/image/spool.hpp"

namespace wakeline::image {
namespace {

/// Factorising takes memory of its own, for virtual echoes.
std::size_t spare_for_pixels(const ImageSettings& settings, Backend backend) {
  const std::size_t bytes = spare_bytes(backend) / settings.parts / settings.images;
  return settings.imager().may_factorise() ? bytes - std::min(bytes / 2, imaging::max_factoriser_bytes) : bytes;
}

/// A collection up to this size fits in its source's shared memory, beside the bunches in flight.
constexpr std::size_t max_held_bytes = 1 << 30;

/// With more pulses than this, a CPU takes over ten times as long to form a pixel as to write it.
constexpr std::uint64_t max_overlapped_cpu_pulses = 512;

/// CUDA has usually started after this time. Until then, an image that holds its bunches has no previews.
constexpr std::chrono::milliseconds backend_start_time{600};

/// For a single image, this sums the first pass as the pulses come, and keeps them for the later passes. It holds the
/// bunches of a large image if they fit in memory, and else spools them. For a video, it holds those of one aperture.
class ImageDevice : public Device {
 public:
  ImageDevice(ImageSettings settings, Context& context)
      : settings_(std::move(settings)), context_(context), backend_(context), spool_(context.scratch_file()) {
    if (!is_batch()) take_backend();
  }

  void idle() override {
    if (!has_backend_ && backend_.is_done()) take_backend();
    if (has_backend_ && holds_all_) catch_up();
  }

  void input_ended(const std::string& /*topic*/) override { take_backend(); }

  void process(const Bunch& input) override {
    PulseBlock block = numbered(intake_.unpack(input));
    if (block.pulses.empty()) return;
    if (block.numbers[0] < end_pulse_ && !intake_.follows_gap())
      throw BadMessage("its pulses start at {}, and those up to {} have come", block.numbers[0], end_pulse_);
    intake_.accept(block);
    if (end_pulse_ == 0) {
      plan(block.signal);
      start_ns_ = input.header.start_ns();
      joined_late_ = input.header.sequence() > 0;
      if (joined_late_ && settings_.aperture > 0) skip_frames_before(block.numbers[0]);
    }
    if (!holds_all_) imager();
    if (block.numbers[0] < end_pulse_ && settings_.aperture > 0) {
      // Frames keep their numbers apart, and none mixes pulses from before and after the count began again.
      skip_frames_before(end_pulse_);
      number_shift_ += next_frame_ * hop() - block.numbers[0];
      held_.clear();
      block = numbered(PulseBlock::of(input));
    }
    end_pulse_ = block.numbers.back() + 1;
    end_ns_ = std::max(start_ns_, input.header.start_ns() + input.header.duration_ns());
    settings_.aperture > 0 ? add_to_video(input, block) : add_to_image(input, block);
    context_.show_progress(info().total_pulses() > 0 ? fmt::format("pulse {} of {}", end_pulse_, info().total_pulses())
                                                     : fmt::format("pulse {}", end_pulse_));
  }

  void recall(const Bunch& input) override {
    if (input.header.has_body()) hold(input, numbered(PulseBlock::of(input)));
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    if (end_pulse_ == 0) return;
    if (settings_.aperture > 0 && frames_ == 0 && !joined_late_ && !context_.draining())
      throw InputError("there are only {}, and a frame needs {}; lower --aperture", counted(end_pulse_, "pulse"),
                       settings_.aperture);
    if (settings_.aperture == 0) {
      catch_up();
      imager().finish(stamp(start_ns_, 0), about({0, end_pulse_}), [&] { add_kept_pulses(); });
    }
    if (settings_.part > 0) return;
    context_.summarise(ground().summary());
    for (const std::string& line : settings_.describe_method(info(), imager().factorised_fraction()))
      context_.summarise(line);
    if (imager().passes() > 1) context_.summarise(fmt::format("formed in {} passes", imager().passes()));
  }

  void keep(Archive& archive) override {
    archive(memory_bytes_, spool_, intake_, end_pulse_, start_ns_, end_ns_, next_frame_, frames_, last_preview_,
            number_shift_, joined_late_, overlapped_pixels_, holds_all_);
  }

 private:
  struct HeldBunch {
    PulseBlock block;
    std::int64_t start_ns;
    std::int64_t duration_ns;
    std::vector<Lease> leases;
  };

  std::int64_t hop() const { return settings_.hop > 0 ? settings_.hop : (settings_.aperture + 1) / 2; }
  void skip_frames_before(std::int64_t pulse) { next_frame_ = (pulse + hop() - 1) / hop(); }

  const v1::Pulses& info() const { return intake_.info(); }

  /// Whether it forms one image from pulses that come as fast as they can be read.
  bool is_batch() const { return settings_.aperture == 0 && !context_.real_time() && !context_.from_live_stream(); }

  PulseBlock numbered(PulseBlock block) const {
    for (std::int64_t& number : block.numbers) number += number_shift_;
    return block;
  }

  const Ground& ground() { return ground_ ? *ground_ : ground_.emplace(settings_, info()); }

  void plan(const imaging::Signal& signal) {
    if (!is_batch() || info().total_pulses() == 0) return;
    overlapped_pixels_ = overlapped_pass_pixels(settings_, signal);
    holds_all_ = ground().pixels() / settings_.parts > overlapped_pixels_ &&
                 info().total_pulses() <= max_held() / row_bytes(signal);
    last_preview_ = holds_all_ ? context_.now() + backend_start_time : context_.now();
  }

  std::size_t max_held() const { return std::min(max_held_bytes, spare_bytes(Backend::cpu) / settings_.images); }

  /// The patches follow from the memory, so a restart must find that in its checkpoint.
  void take_backend() {
    if (std::exchange(has_backend_, true)) return;
    const Backend backend = backend_.get();
    if (memory_bytes_ > 0) return;
    memory_bytes_ =
        settings_.memory_mib > 0 ? std::size_t{1} * settings_.memory_mib << 20 : spare_for_pixels(settings_, backend);
    context_.checkpoint_soon();
  }

  /// After a restart this sums the spooled pulses again.
  PatchImager& imager() {
    if (imager_) return *imager_;
    take_backend();
    const bool overlaps = context_.backend() == Backend::cuda || info().total_pulses() <= max_overlapped_cpu_pulses;
    imager_.emplace(settings_, ground(),
                    plan_passes(settings_, ground(), memory_bytes_, overlaps ? overlapped_pixels_ : 0), context_);
    if (settings_.aperture > 0) return *imager_;
    imager_->begin(0);
    if (!holds_all_) add_kept_pulses();
    return *imager_;
  }

  /// A held bunch has a slot of its own, which would take longer to pin than to copy.
  void add(const PulseBlock& block) {
    imager().add(block.view(holds_all_ ? Backend::cpu : context_.backend()),
                 imaging::Aperture::whole(info().total_pulses()));
  }

  void add_kept_pulses() {
    for (const HeldBunch& held : held_) add(held.block);
    spool_.for_each(std::bind_front(&ImageDevice::add, this));
  }

  /// Adds the bunches that have come before the back end was ready to the first pass.
  void catch_up() {
    for (imager(); added_bunches_ < held_.size(); ++added_bunches_) add(held_[added_bunches_].block);
  }

  Bunch stamp(std::int64_t start_ns, std::int64_t position) const {
    Bunch bunch;
    bunch.header.set_start_ns(start_ns);
    bunch.header.set_duration_ns(std::max<std::int64_t>(0, end_ns_ - start_ns));
    bunch.header.set_position(position);
    return bunch;
  }

  static v1::ImagePatch about(const imaging::Aperture& aperture) {
    v1::ImagePatch patch;
    patch.set_first_pulse(aperture.first);
    patch.set_end_pulse(aperture.end);
    return patch;
  }

  void add_to_image(const Bunch& input, const PulseBlock& block) {
    if (holds_all_) {
      hold(input, block);
      // Files may differ in the length of their pulses, and a stream may bring more than it has announced.
      if (held_bytes() > 2 * max_held()) spool_held();
      idle();
    } else {
      spool_.add(block);
      add(block);
    }
    if (context_.now() - last_preview_ < std::chrono::duration<double>(settings_.preview_s)) return;
    catch_up();
    last_preview_ = context_.now();
    imager().emit_previews(stamp(start_ns_, 0), about({0, end_pulse_}));
  }

  std::size_t held_bytes() const {
    std::size_t bytes = 0;
    for (const HeldBunch& held : held_) bytes += held.block.samples.bytes.size();
    return bytes;
  }

  void spool_held() {
    catch_up();
    for (const HeldBunch& held : held_) spool_.add(held.block);
    held_.clear();
    holds_all_ = false;
  }

  void hold(const Bunch& input, const PulseBlock& block) {
    if (!block.pulses.empty())
      held_.push_back({block, input.header.start_ns(), input.header.duration_ns(), input.leases});
  }

  void add_to_video(const Bunch& input, const PulseBlock& block) {
    hold(input, block);
    const std::int64_t hop = this->hop();
    while (true) {
      while (!held_.empty() && held_.front().block.numbers.back() < next_frame_ * hop) held_.pop_front();
      if (held_.empty()) return;
      // Frames that lie wholly in a gap are left out.
      const std::int64_t oldest = held_.front().block.numbers[0];
      if (oldest >= next_frame_ * hop + settings_.aperture) next_frame_ = (oldest - settings_.aperture) / hop + 1;
      if (next_frame_ * hop + settings_.aperture > end_pulse_) return;
      emit_frame(held_aperture(next_frame_ * hop, next_frame_ * hop + settings_.aperture));
    }
  }

  imaging::Aperture held_aperture(std::int64_t first, std::int64_t end) const {
    imaging::Aperture aperture{first, end};
    // Where the track comes back, the frame's first and last pulses are not the ends of its aperture.
    geometry::Box reach;
    for (const HeldBunch& held : held_) {
      for (std::size_t i = 0; i < held.block.pulses.size(); ++i) {
        if (held.block.numbers[i] < first || held.block.numbers[i] >= end) continue;
        const imaging::Pulse& pulse = held.block.pulses[i];
        reach.cover({static_cast<double>(held.block.numbers[i] - first) + 0.5 + pulse.lead, 0, 0}, pulse.weight / 2);
      }
    }
    if (reach.empty()) return aperture;
    aperture.first_lead = reach.low.x;
    aperture.end_lead = reach.high.x - static_cast<double>(end - first);
    return aperture;
  }

  void emit_frame(const imaging::Aperture& aperture) {
    v1::ImagePatch frame = about(aperture);
    frame.set_frame(next_frame_++);
    ++frames_;
    const auto time_ns = [](const HeldBunch& held, std::int64_t number) {
      const double fraction =
          static_cast<double>(number - held.block.numbers[0]) / static_cast<double>(held.block.numbers.size());
      return held.start_ns + std::llround(std::clamp(fraction, 0.0, 1.0) * static_cast<double>(held.duration_ns));
    };
    Bunch header = stamp(time_ns(held_.front(), aperture.first), aperture.first);
    header.header.set_duration_ns(
        std::max<std::int64_t>(0, time_ns(held_.back(), aperture.end) - header.header.start_ns()));
    const auto add_pulses = [&] {
      for (const HeldBunch& held : held_) imager().add(held.block.view(context_.backend()), aperture);
    };
    imager().begin(0);
    add_pulses();
    imager().finish(header, frame, add_pulses);
  }

  ImageSettings settings_;
  Context& context_;
  BackendStart backend_;
  bool has_backend_ = false;
  std::size_t memory_bytes_ = 0;
  std::size_t overlapped_pixels_ = 0;
  bool holds_all_ = false;  ///< It holds the bunches of a single image, in place of the spool.
  std::size_t added_bunches_ = 0;
  Spool spool_;
  std::deque<HeldBunch> held_;
  std::optional<Ground> ground_;
  std::optional<PatchImager> imager_;
  PulseIntake intake_;
  std::int64_t end_pulse_ = 0;
  std::int64_t start_ns_ = 0;
  std::int64_t end_ns_ = 0;
  std::int64_t next_frame_ = 0;
  std::int64_t frames_ = 0;
  /// This is added to the pulses' positions, so that a video's count goes on where they start again.
  std::int64_t number_shift_ = 0;
  bool joined_late_ = false;  ///< The device began in mid-stream.
  Context::Clock::time_point last_preview_;
};

}  // namespace

DeviceType image_type() {
  return define<ImageSettings, ImageDevice>(
      {.name = "image",
       .help = "Forms an image from radar or sonar pulses by backprojection, or a video from a sliding aperture.",
       .most_inputs = 1,
       .accepts = {"Pulses"},
       .topics = {{"patches", "ImagePatch", "The finished image or frame, as complex pixels"},
                  {"preview", "ImagePatch", "Its power as it forms, thinned to about 1,024 pixels a side"}},
       .computes = true,
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline::image

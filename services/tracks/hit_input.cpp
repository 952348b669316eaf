#include "services/tracks/hit_input.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wakeline {
namespace {

constexpr std::size_t chunk = 2048;
constexpr std::int32_t masked = std::numeric_limits<std::int32_t>::min();

bool is_place(const tracks::Point& place) {
  return std::abs(place.x_cm) + std::abs(place.y_cm) + std::abs(place.z_cm) < 1e5F;
}

}  // namespace

HitInput::HitInput(std::string topic, int index, const Detector& detector, std::int64_t max_late_ns)
    : topic_(std::move(topic)), index_(index), detector_(detector), max_late_ns_(max_late_ns), hits_(chunk) {
  for (const tracks::Tube& tube : detector.geometry.tubes) {
    const std::int64_t offset = std::llround(tube.time_offset_ns);
    offsets_ns_.push_back(tube.masked ? masked : static_cast<std::int32_t>(offset));
    least_offset_ns_ = std::min(least_offset_ns_, offset);
    most_offset_ns_ = std::max(most_offset_ns_, offset);
  }
  forget_time();
}

void HitInput::forget_time() {
  complete_before_ = HitQueue().known_until();
  block_hits_ = 0;
  late_in_a_row_ = 0;
}

void HitInput::hold(HitArrays bunch) {
  bunch_ = std::move(bunch);
  next_ = 0;
}

void HitInput::read_columns(const HitArrays& bunch, std::size_t count) {
  const auto read = [&](const ArrayView& array, auto& into, std::size_t width) {
    into.resize(count * width);
    if (!array.empty()) array.read(next_ * width, std::span(into));
  };
  read(bunch.times, times_, 1);
  read(bunch.tubes, tubes_, 1);
  read(bunch.rows, rows_, 1);
  if (bunch.rows.empty()) std::iota(rows_.begin(), rows_.end(), bunch.position + static_cast<std::int64_t>(next_));
  bunch.points_cm.empty() ? read(bunch.isochrones_cm, values_, 1) : read(bunch.points_cm, values_, 3);
  if (bunch.points_cm.empty() && bunch.isochrones_cm.empty()) std::ranges::fill(values_, 0);
}

void HitInput::reject(const HitArrays& bunch, std::size_t i, v1::LostHits& lost) {
  std::string cause = bunch.points_cm.empty() ? detector_.fault_of(tubes_[i], values_[i]) : "";
  if (cause.empty()) cause = "its time or its place is out of range";
  std::int64_t line = 0;
  if (!bunch.lines.empty()) bunch.lines.read(next_ + i, std::span(&line, 1));
  const std::string origin = bunch.body.origin().empty() ? topic_ : printable(bunch.body.origin());
  cause = fmt::format("{}{}: row {}: {}", origin, line > 0 ? fmt::format(":{}", line) : "", rows_[i], cause);
  if (bunch.body.recorded()) throw InputError("{}", cause);
  invalid_.add(topic_, cause);
  lost.set_invalid(lost.invalid() + 1);
}

std::size_t HitInput::check(const HitArrays& bunch, v1::LostHits& lost) {
  const std::int64_t base = bunch.body.time_base();
  const bool points = !bunch.points_cm.empty();
  const std::int32_t offset_scale = bunch.body.by_event() ? 0 : 1;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < times_.size(); ++i) {
    std::int64_t time = 0;
    const bool in_range =
        !__builtin_add_overflow(base, times_[i], &time) && time >= earliest_time && time <= latest_time;
    const int tube = points || !std::in_range<std::uint32_t>(tubes_[i]) ? -1 : detector_.geometry.index_of(tubes_[i]);
    if (tube >= 0 && offsets_ns_[tube] == masked) {
      lost.set_masked(lost.masked() + 1);
    } else if (tube >= 0 && in_range && detector_.fits_tube(values_[i])) {
      hits_[kept++] = {time - std::int64_t{offset_scale} * offsets_ns_[tube],
                       rows_[i],
                       {values_[i]},
                       static_cast<std::uint16_t>(tube),
                       index_};
    } else if (points && in_range && is_place({values_[3 * i], values_[3 * i + 1], values_[3 * i + 2]})) {
      hits_[kept++] = {
          time, rows_[i], {values_[3 * i], values_[3 * i + 1], values_[3 * i + 2]}, tracks::no_tube, index_};
    } else {
      reject(bunch, i, lost);
    }
  }
  return kept;
}

/// The link's clock is the earliest time of each eight hits, so that a wild one does not make the rest late.
std::size_t HitInput::keep_in_time(std::span<TimedHit> hits, std::int64_t bound, std::int64_t earliest) {
  std::size_t kept = 0;
  std::int64_t complete = complete_before_;
  std::int64_t block_time = block_time_;
  int block_hits = block_hits_;
  std::int64_t late_in_a_row = late_in_a_row_;
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const std::int64_t time = hits[i].time;
    late_in_a_row = time < complete ? late_in_a_row + 1 : 0;
    if (kept != i) hits[kept] = hits[i];
    kept += time >= std::max(complete, earliest) ? 1 : 0;
    block_time = block_hits == 0 ? time : std::min(block_time, time);
    block_hits = (block_hits + 1) & 7;
    if (block_hits == 0) complete = std::max(complete, block_time - bound);
  }
  std::tie(complete_before_, block_time_, block_hits_, late_in_a_row_) =
      std::tuple{complete, block_time, block_hits, late_in_a_row};
  return kept;
}

std::span<const TimedHit> HitInput::take(std::int64_t earliest, v1::LostHits& lost) {
  if (!bunch_) return {};
  const v1::Hits& body = bunch_->body;
  read_columns(*bunch_, std::min(chunk, bunch_->times.size() - next_));
  const std::size_t valid = check(*bunch_, lost);
  const std::int64_t disorder = body.has_disorder() ? body.disorder() : (body.by_event() ? 0 : max_late_ns_);
  const std::size_t kept = keep_in_time(
      std::span(hits_).first(valid), disorder + (body.by_event() ? 0 : most_offset_ns_ - least_offset_ns_), earliest);
  lost.set_late(lost.late() + valid - kept);
  next_ += times_.size();
  if (next_ == bunch_->times.size()) {
    if (body.has_complete_before())
      complete_before_ = std::max(complete_before_, body.complete_before() - (body.by_event() ? 0 : most_offset_ns_));
    bunch_.reset();
  }
  return std::span(hits_).first(kept);
}

}  // namespace wakeline

#include "kernels/tracks/finder/walk/walk_search.hpp"

#include <optional>

#include "common/compute/each.hpp"
#include "kernels/tracks/finder/walk/auction.hpp"
#include "kernels/tracks/finder/walk/clusters.hpp"
#include "kernels/tracks/finder/walk/election.hpp"
#include "kernels/tracks/finder/walk/follow_step.hpp"
#include "kernels/tracks/finder/walk/join_step.hpp"
#include "kernels/tracks/finder/walk/seed_step.hpp"
#include "kernels/tracks/finder/walk/turn_step.hpp"

namespace wakeline::tracks {
namespace {

/// Which candidates may bid. Until the last wave only sure ones may, since a better rival may not have been walked yet.
enum class Bidders : std::uint8_t { long_and_whole, whole, sure, all };

struct Wave {
  std::optional<SeedHits> new_seeds;
  float wait_reach;  ///< A seed waits for a better one within so many pitches.
  int branches;
  Bidders bidders;
  int auctions;
};

/// The first waves take the clean tracks cheaply. The later ones look closely at what is left.
constexpr std::array waves{Wave{SeedHits::pivot_rows, 20, 2, Bidders::long_and_whole, 1},
                           Wave{SeedHits::axial, 25, 4, Bidders::whole, 1},
                           Wave{std::nullopt, 3, 4, Bidders::sure, 1},
                           Wave{SeedHits::all, 5, 4, Bidders::sure, 1},
                           Wave{std::nullopt, 1.5F, 4, Bidders::sure, 1},
                           Wave{std::nullopt, 0, 4, Bidders::all, 4}};
/// A cluster is grown from its densest hit within so many pitches.
constexpr float cluster_reach = 3;

/// A wave has two lists of slots and three passes. The clusters and the joins have a list each.
constexpr int max_lists = 2 * waves.size() + 2;
constexpr int max_counters = max_lists + 3 * waves.size();

/// Teams take walks until none is left. Fewer teams idle less at the end of a pass, and more end it sooner.
constexpr int max_follow_teams = 2048;
constexpr int slots_per_follow_team = 32;

/// Numbers the auctions, so that each outbids those before it.
struct Auctioneer {
  const FinderView& view;
  Stream& stream;
  int held = 0;

  void hold(Bidders bidders, int auctions) {
    const FinderCuts& cuts = view.settings.cuts;
    const std::array min_scores{cuts.first_wave_score, cuts.sure_score, cuts.sure_score, cuts.min_track_score};
    for (int i = 0; i < auctions; ++i) {
      stream.run(Each<BidStep>{{view, ++held, min_scores[static_cast<int>(bidders)],
                                bidders == Bidders::all ? 0 : cuts.sure_score_per_hit, bidders <= Bidders::whole},
                               view.slot_count});
      stream.run(Each<AwardStep>{{view, held}, view.slot_count});
    }
  }
};

}  // namespace

WalkSearch::WalkSearch(Backend backend, const Geometry& geometry) : rows_(upload(backend, geometry.rows)) {}

WalkSearch::~WalkSearch() = default;

SlotList WalkSearch::new_list(const FinderView& view) {
  return {listed_slots_.data() + std::ptrdiff_t{lists_ % 2} * view.slot_count, counters_.data() + lists_++};
}

void WalkSearch::walk(const FinderView& view, SlotList slots, int branches, bool expects_primaries, Stream& stream) {
  const int teams = std::min(max_follow_teams, view.slot_count / slots_per_follow_team + 1);
  PathHit* const taken_hits =
      taken_hits_.at_least(working_memory(stream.backend()), std::size_t{1} * teams * hits_per_team);
  const SlotList doubtful = new_list(view);
  for (const PassEnd end : {PassEnd::none, PassEnd::outward, PassEnd::back, PassEnd::again}) {
    stream.run(Each<Listed<TurnStep>>{
        {{view, seeds_.data(), tries_.data(), passes_.data(), doubtful, end, expects_primaries}, slots},
        view.slot_count});
    if (end == PassEnd::again) return;
    if (end == PassEnd::back) slots = doubtful;
    std::int32_t* const taken = counters_.data() + max_lists + follows_++;
    stream.run(Teams<FollowStep>{{view, passes_.data(), slots, taken, taken_hits, branches}, teams});
  }
}

void WalkSearch::run(const FinderView& view, Stream& stream) {
  const Memory working = working_memory(stream.backend());
  const auto count = static_cast<std::size_t>(view.hit_count);
  const FinderCuts& cuts = view.settings.cuts;
  Seed* const seeds = seeds_.at_least(working, count);
  std::uint32_t* const tries = tries_.at_least(working, count);
  std::int32_t* const ready_hits = ready_hits_.at_least(working, 2 * count);
  passes_.at_least(working, view.slot_count);
  listed_slots_.at_least(working, std::size_t{2} * view.slot_count);
  stream.zero(counters_.at_least(working, max_counters), max_counters * sizeof(std::int32_t));
  lists_ = follows_ = 0;
  const auto elect = [&](float reach) {
    const SlotList elected = new_list(view);
    stream.run(
        Teams<ElectionStep>{{view, seeds, tries, ready_hits, elected, reach * view.pitch_cm()}, view.slice_count});
    return elected;
  };
  Auctioneer auctioneer{view, stream};
  for (const Wave& wave : waves) {
    const bool is_late = wave.new_seeds == SeedHits::all;
    if (is_late) stream.run(Each<DensityStep>{{view}, view.hit_count});
    if (wave.new_seeds)
      stream.run(Teams<SeedStep>{
          {view, rows_.data(), seeds, tries, *wave.new_seeds, is_late ? cuts.min_late_seed_score : cuts.min_seed_score},
          (view.hit_count + SeedStep::team_hits - 1) / SeedStep::team_hits});
    walk(view, elect(wave.wait_reach), wave.branches, wave.bidders == Bidders::long_and_whole, stream);
    auctioneer.hold(wave.bidders, wave.auctions);
  }
  stream.run(Each<ClusterSeedStep>{{view, seeds, tries}, view.hit_count});
  stream.run(Each<Listed<ClusterStep>>{{{view}, elect(cluster_reach)}, view.slot_count});
  auctioneer.hold(Bidders::all, 2);
  const SlotList accepted = new_list(view);
  stream.run(Each<ListAcceptedStep>{{view.standings, accepted}, view.slot_count});
  stream.run(Each<Listed<JoinStep>>{{{view}, accepted}, view.slot_count});
}

}  // namespace wakeline::tracks

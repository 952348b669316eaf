#include "kernels/tracking/locator/credibility.hpp"

#include <algorithm>
#include <cmath>

namespace wakeline::tracking {
namespace {

struct CredibilityCuts {
  /// A review's lead is off by about 2, so each counts half, and the first must be twice that much higher.
  double review_gain = 0.5;
  double first_review_margin = 4;
  /// In a sky of 20 aircraft, ghosts reach odds of 10 to 1. An aircraft needs 20 to 1.
  double credible_lead = 3;
  /// A station needs about this time to confirm a track. Each further second without a fit is evidence against one.
  double first_fit_s = 2.5;
  double surplus_per_s = 6;
  /// A ghost's lead is about 5 and lasts up to about 20 s, so few ghosts reach this.
  double max_surplus = 20;
  /// It is withheld while another explanation is 7 times as likely. It ends only at 50 times, because the tracks that
  /// it frees may start a ghost.
  double withheld_lead = -2;
  double refuted_lead = -4;
  /// This is about the lead of an aircraft in a quiet sky.
  double checked_lead = 8;
  /// So many of the ghosts that have led outlast each further review.
  double ghost_survival = 0.75;
};

constexpr CredibilityCuts credibility_cuts;

}  // namespace

Credibility::Credibility(double unfitted_s)
    : needed_surplus_(std::clamp(credibility_cuts.surplus_per_s * (unfitted_s - credibility_cuts.first_fit_s), 0.0,
                                 credibility_cuts.max_surplus)) {}

Credibility Credibility::checked() {
  Credibility credibility;
  credibility.add_review(credibility_cuts.checked_lead);
  credibility.ghost_survival_ = 0;
  return credibility;
}

void Credibility::add_review(double lead) {
  lead_ = is_new_ ? lead : std::lerp(lead_, lead, credibility_cuts.review_gain);
  if (has_led_) ghost_survival_ *= credibility_cuts.ghost_survival;
  surplus_ = std::max(0.0, surplus_ + lead_ - credibility_cuts.credible_lead);
  const bool leads = lead_ >= credibility_cuts.credible_lead + (is_new_ ? credibility_cuts.first_review_margin : 0);
  has_led_ = has_led_ || (leads && surplus_ >= needed_surplus_);
  is_new_ = false;
}

bool Credibility::is_credible() const { return has_led_ && lead_ > credibility_cuts.withheld_lead; }
bool Credibility::is_refuted() const { return lead_ < credibility_cuts.refuted_lead; }
double Credibility::doubt() const { return ghost_survival_ / (1 + std::exp(lead_)); }

}  // namespace wakeline::tracking

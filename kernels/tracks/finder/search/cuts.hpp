#pragma once

namespace wakeline::tracks {

/// The tuned numbers of the track search. A score is the natural logarithm of a likelihood ratio: how much likelier
/// the hits are if a track made them than if they are the local background. Lengths are in pitches of the wires.
struct FinderCuts {
  /// A stereo hit's variance is larger by this, since its wire's place depends on z.
  float stereo_variance_ratio = 1.5F;
  /// The search allows for this much more scattering, as real tracks have kinks and are not all pions.
  float search_scattering_ratio = 1.85F;
  /// It also lets the curvature wander by this fraction in a centimetre, for slow protons and for bremsstrahlung.
  float search_curvature_wander = 3.2e-3F;
  /// A hit is on a track within 3.5 deviations.
  float max_hit_chi2 = 12;
  /// A tube that is crossed stays silent about so often.
  float silence_probability = 0.03F;
  /// A crossed tube that was blind, or whose hit another track has, costs only this. Paths through many such are cheap.
  float excused_tube_cost = 0.3F;
  /// A hit blinds its tube, so the background is denser than it looks. This weighs how much, since the hits around one
  /// are partly its own track's.
  float blindness_weight = 0.5F;

  /// A hit among more neighbours than this is in a curl or a shower, where some line always fits.
  int max_seed_partners = 12;
  /// What the tubes around a seed must add to it in each of the three rounds of seeds. A seed with two or three hits
  /// beside its own seldom starts a walk in vain, and the last round makes up for those that the others leave out.
  float min_first_seed_score = 7;
  float min_seed_score = 4;
  float min_late_seed_score = -1;
  /// A hit that so many walks have passed starts no other.
  unsigned max_tries = 3;

  /// A branch ends once it has lost this much of the best score, which is two or three silent tubes.
  float max_score_drop = 7;
  /// A branch is kept while it is within this of the leading one.
  float max_branch_lag = 4;
  /// In a quick walk that lag is less than a silent tube costs, so that no branch only skips a hit.
  float max_quick_branch_lag = 3;
  /// A quick walk looks nearer by this at first, and so sees one layer of tubes and not two.
  float quick_horizon_cut = 0.6F;
  /// A quick walk that turns round with so many hits takes them again with no search. The last two are those of its
  /// seed, between which it may have missed one.
  int min_retraced_hits = 7;
  int unretraced_hits = 2;
  /// The search resumes at a hit whose density, for each centimetre, has a logarithm below this. That is 3.3
  /// deviations.
  float min_retraced_fit = -3;
  /// It also resumes at a step that is long enough to cross a tube, if that logarithm, less the charge for silent
  /// tubes, was below this in the pass before.
  float min_skipping_step = 1.5F;
  float min_long_step_fit = 0.5F;
  /// The cost of each pitch that a step goes beyond the next layer.
  float long_step_cost = 0.3F;
  /// A walk that gains this much for each hit has no need of a third pass.
  float clean_score_per_hit = 2.5F;

  /// A track needs this score. Noise alone then makes about one track in eight events that fire a tenth of the tubes.
  float min_track_score = 6;
  /// The triplet and Hough finders test that an arc fires most of its tubes. If it fits so many isochrones, the few
  /// silent ones cannot decide whether it is a track, and are not charged.
  int min_dense_hits = 16;
  /// A candidate with this score, and this much for each hit, takes its hits before all its rivals have been walked.
  float sure_score = 25;
  float sure_score_per_hit = 1.8F;
  /// The first wave is quick, and may take a wrong turn. Its candidates need the score of a long and clean track.
  float first_wave_score = 50;
  /// It also expects tracks to start within about this of the collisions, which settles their z sooner.
  float first_wave_z_cm = 8;
  /// A candidate pays this for each of its hits that a better one has taken.
  float lost_hit_cost = 1;

  /// A cluster needs this score. It is higher than a track's, since noise can form clusters in so many ways.
  float min_cluster_score = 30;
  /// Free hits crowd around tracks and in the inner rows, so a cluster's background is so many times their mean.
  float cluster_background_ratio = 4;

  /// Two pieces are one passage if their six parameters agree within this χ².
  float max_continuation_chi2 = 40;
  /// Two soft pieces that could each stand alone need this, which 99% of true pairs have, or 98% in a stream.
  float max_strict_chi2 = 15;
  /// Turns of one looper have centres and radii that agree within this fraction of the radius.
  float turn_tolerance = 0.1F;
  /// From one turn to the next, the radius may also shrink by this much.
  float max_turn_shrinkage_cm = 3;
  /// A cluster belongs to a looper that touches this fraction of its tubes. A weak helix needs the second fraction.
  float min_cluster_contact = 0.3F;
  float min_stray_contact = 0.6F;
};

}  // namespace wakeline::tracks

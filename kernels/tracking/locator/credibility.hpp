#pragma once

namespace wakeline::tracking {

/// How the reviews of an aircraft with three stations have gone. A review gives its *lead*: the logarithm of the odds
/// that its tracks belong together, against the best other way to explain the sky.
class Credibility {
 public:
  /// The tracks of one aircraft mostly fit as soon as they all exist, and unrelated ones at any time, by chance. So the
  /// longer its tracks went without a fit, the longer the aircraft must lead.
  explicit Credibility(double unfitted_s);
  Credibility() : Credibility(0) {}

  /// An aircraft that a fourth station or a bearing has checked needs no review.
  static Credibility checked();

  void add_review(double lead);

  bool is_new() const { return is_new_; }

  /// It has led clearly, and has not fallen behind since.
  bool is_credible() const;
  bool is_refuted() const;

  /// The probability that one of its tracks is another aircraft's. Most ghosts soon come apart, so it fades.
  double doubt() const;

  template <class Archive>
  void keep(Archive& archive) {
    archive(lead_, ghost_survival_, needed_surplus_, surplus_, is_new_, has_led_);
  }

 private:
  double lead_ = 0;
  double ghost_survival_ = 1;
  double needed_surplus_;
  /// The sum over the reviews of its lead beyond the credible one. It never falls below 0.
  double surplus_ = 0;
  bool is_new_ = true;
  bool has_led_ = false;
};

}  // namespace wakeline::tracking

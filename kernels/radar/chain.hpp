#pragma once

#include <algorithm>
#include <optional>

#include "kernels/radar/cleaning/cleaner.hpp"
#include "kernels/radar/detection/detector.hpp"
#include "kernels/radar/detection/targets.hpp"

namespace wakeline::radar {

struct ChainSettings {
  CfarSettings detection;
  /// Clutter is removed at delays from −`clutter_lead` up to this. With 0, none is removed.
  int clutter_delays = 0;
  int clutter_lead = 0;  ///< A direct signal that lies between two samples reaches negative delays too.
  int clutter_segments = 1;
  double loading = 1e-6;
  /// The smallest delay of a target. By default it is the edge of the direct signal's main lobe.
  std::optional<double> nearest_delay;
  /// The receiver's phase is followed in blocks of this many samples, a power of two up to 4096.
  int phase_block = 256;
  ArraySettings array;
  /// The samples are one station's channel, so echoes from near its edges are those of other broadcasts.
  bool drops_neighbours = false;

  /// Samples of the reference that are needed before and after an interval, without far windows of clutter.
  int history() const { return std::max(detection.shape.delays, clutter_delays) - 1; }
  int lead() const { return clutter_delays > 0 ? clutter_lead : 0; }

  int antennas() const { return std::max(1, static_cast<int>(array.antennas.size())); }

  bool operator==(const ChainSettings&) const = default;
};

struct ChainResult {
  std::vector<Target> targets;  ///< They come in the order of their delays, which count from the direct signal.
  ReceiverState receivers;
  double range_ambiguity;  ///< See Autocorrelation::ambiguity.
  int subtracted_echoes;
  int refocused_targets;
  int withheld_peaks = 0;          ///< They may be side bands of the tuners' phase in a pause of FM.
  std::vector<int> dead_antennas;  ///< They were left out of the array.
  /// With `drops_neighbours`, most of the reference's power is that of a broadcast whose echoes were dropped.
  bool has_stronger_neighbour = false;
};

/// One interval from samples to targets: the receivers' corrections, clutter cancellation, the map and CFAR.
/// To keep several intervals in flight, give each its own chain and stream.
class Chain {
 public:
  Chain(Backend backend, const ChainSettings& settings);

  /// Takes up other settings, and returns true, if they differ only in how far targets smear. The stations of a band
  /// can so share one chain.
  bool tune(const ChainSettings& settings);

  /// Queues the work. The signals, the map and the preview are used until `finish`. The map is the first antenna's,
  /// with any strong echoes in it. The preview has the highest value of each cell over all beams and searches.
  void start(const IntervalSignals& signals, std::span<Complex> map, const std::optional<Preview>& preview,
             Stream& stream);

  /// Waits for the queued work, and runs any further passes that the receivers' faults or strong echoes need.
  ChainResult finish(Stream& stream);

 private:
  void start_search(bool is_first, Stream& stream);
  std::vector<Contact> finish_search(Stream& stream);
  int search_under_strong_echoes(std::vector<Contact>& contacts, Stream& stream);

  ChainSettings settings_;
  Cleaner cleaner_;
  Detector detector_;
  bool searches_early_;

  std::span<Complex> map_;
  std::optional<Preview> preview_;
  std::vector<Contact> neighbours_echoes_;
  double direct_delay_ = 0;
  double direct_delay_sigma_ = 0;
};

}  // namespace wakeline::radar

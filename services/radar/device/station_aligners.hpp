#pragma once

#include <memory>

#include "services/radar/device/aligner.hpp"

namespace wakeline::radar {

/// The radar's front. It has an Aligner for a plain input, or one for each station of a band, and runs those side by
/// side. Each of its bunches is one interval of one station.
class StationAligners : public Device {
 public:
  StationAligners(RadarSettings settings, Context& context) : settings_(std::move(settings)), context_(context) {}

  void process(const Bunch& input) override;
  void recall(const Bunch& input) override;
  void keep(Archive& archive) override;
  void finish(const std::vector<Bunch>& ends) override;

 private:
  struct Station {
    v1::Station description;
    std::unique_ptr<Aligner> aligner;
    std::vector<Bunch> intervals;  ///< A band's intervals wait here until all its stations have had their turn.
  };

  std::unique_ptr<Station> make_station(const v1::Station& description);
  bool is_chosen(const std::string& name) const;
  void check_choice(const Bunch& input, const v1::StationBand& band) const;
  void process_plain(const Bunch& input);
  void process_band(const Bunch& input);
  void take_up_stations(const v1::StationBand& band, const std::vector<int>& rows);
  void retire(Station& station);
  void for_each_station(const std::function<void(std::size_t)>& work);
  void emit_intervals();

  RadarSettings settings_;
  Context& context_;
  bool is_band_ = false;
  bool has_early_gap_ = false;  ///< A bunch was lost before there was any station.
  std::int64_t retired_stations_ = 0;
  std::vector<std::unique_ptr<Station>> stations_;
};

}  // namespace wakeline::radar

#pragma once

#include "common/device/settings.hpp"
#include "kernels/imaging/formation/imager.hpp"
#include "wakeline/v1/image.pb.h"

namespace wakeline::image {

struct ImageSettings {
  std::string x;
  std::string y;
  std::string crs = "local";
  std::optional<double> height;
  std::string height_map;
  std::string window = "none";
  std::string aperture_window = "same";
  int upsample = 8;
  double accuracy_db = imaging::direct_accuracy_db;
  int aperture = 0;
  int hop = 0;
  double preview_s = 0.25;
  int memory_mib = 0;
  int part = 0;
  int parts = 1;
  bool sicd = false;
  int images = 1;

  void declare(SettingList& list);
  /// Declares only the keys that say where the pixels are.
  void declare_ground(SettingList& list);
  void check() const;

  imaging::ImagerSettings imager() const;

  /// Returns lines for the summary, on the choices that the imager has made.
  std::vector<std::string> describe_method(const v1::Pulses& info, double factorised_fraction) const;

  /// The code is 0 for local coordinates, and for a UTM zone that is still to be found.
  int epsg() const;
  bool wants_utm() const;
};

}  // namespace wakeline::image

#pragma once

#include <filesystem>
#include <optional>

#include "common/device/archive.hpp"
#include "common/device/settings.hpp"

namespace wakeline {

/// Parts a recording into STEM-part000001, STEM-part000002, …, and removes the oldest parts to keep within a budget.
class Rotation {
 public:
  struct Settings {
    std::optional<double> rotate_mib;
    std::optional<double> rotate_s;
    std::optional<double> budget_mib;

    void declare(SettingList& list);
    void check() const;
    bool rotates() const { return rotate_mib || rotate_s || budget_mib; }
  };

  /// Numbers go on from those of the parts that are there. A part's files have these endings.
  Rotation(const Settings& settings, std::string stem, std::vector<std::string> endings);

  /// Whether a bunch belongs to the next part, when the present one has so many bytes.
  bool is_due(std::uint64_t bytes, const Bunch& bunch) const;

  /// Makes room for the part that starts with this bunch, and returns its stem.
  std::string next(const Bunch& bunch);

  void keep(Archive& archive) { archive(number_, start_ns_); }

 private:
  std::multimap<std::int64_t, std::filesystem::path> files() const;
  double part_bytes() const;

  Settings settings_;
  std::string stem_;
  std::vector<std::string> endings_;
  std::int64_t number_ = 0;
  std::int64_t start_ns_ = 0;
};

}  // namespace wakeline

#include "services/files/rotation.hpp"

#include <algorithm>

#include "common/text/words.hpp"

namespace wakeline {

constexpr double mebibyte = 1 << 20;

void Rotation::Settings::declare(SettingList& list) {
  list.add(rotate_mib,
           {"rotate_mib", "Start a new, numbered file at this size; with a budget, by default an eighth of it", "MiB",
            0.1, 1e9});
  list.add(rotate_s, {"rotate_s", "Start one after this much of the stream's time", "s", 1e-3, 1e9});
  list.add(budget_mib,
           {"budget_mib", "Remove the oldest numbered files, also those of earlier runs, to stay below this", "MiB", 1,
            1e12});
}

void Rotation::Settings::check() const {
  if (rotate_mib && budget_mib && *budget_mib < 2 * *rotate_mib)
    throw InputError("`budget_mib` must hold two files of `rotate_mib`");
}

Rotation::Rotation(const Settings& settings, std::string stem, std::vector<std::string> endings)
    : settings_(settings), stem_(std::move(stem)), endings_(std::move(endings)) {
  if (const auto earlier = files(); !earlier.empty()) number_ = earlier.rbegin()->first;
}

std::multimap<std::int64_t, std::filesystem::path> Rotation::files() const {
  const std::filesystem::path prefix = std::filesystem::absolute(stem_ + "-part");
  std::multimap<std::int64_t, std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(prefix.parent_path())) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix.filename().string())) continue;
    const std::string rest = name.substr(prefix.filename().string().size());
    const std::size_t digits = rest.find_first_not_of("0123456789");
    if (digits >= 6 && digits <= 15 && std::ranges::count(endings_, rest.substr(digits)) > 0)
      found.emplace(std::stoll(rest), entry);
  }
  return found;
}

double Rotation::part_bytes() const {
  return settings_.rotate_mib.value_or(settings_.budget_mib.value_or(1e30) / 8) * mebibyte;
}

bool Rotation::is_due(std::uint64_t bytes, const Bunch& bunch) const {
  return static_cast<double>(bytes + bunch.bytes()) > part_bytes() ||
         static_cast<double>(bunch.header.start_ns() - start_ns_) >= settings_.rotate_s.value_or(1e30) * 1e9;
}

std::string Rotation::next(const Bunch& bunch) {
  if (!settings_.rotates()) return stem_;
  start_ns_ = bunch.header.start_ns();
  ++number_;
  if (settings_.budget_mib) {
    const auto all = files();
    double bytes = std::max(part_bytes(), static_cast<double>(bunch.bytes()));
    for (const auto& [number, path] : all)
      bytes += number < number_ ? static_cast<double>(std::filesystem::file_size(path)) : 0;
    // The last part stays, because a restart may go back into it.
    for (std::int64_t removed = -1; const auto& [number, path] : all) {
      if (number + 1 >= number_ || (bytes <= *settings_.budget_mib * mebibyte && number != removed)) break;
      bytes -= static_cast<double>(std::filesystem::file_size(path));
      std::filesystem::remove(path);
      removed = number;
    }
  }
  return fmt::format("{}-part{:06}", stem_, number_);
}

}  // namespace wakeline

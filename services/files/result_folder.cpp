#include "services/files/result_folder.hpp"

#include "common/text/error.hpp"

namespace wakeline {

void ResultFolder::Settings::declare(SettingList& list) {
  list.add(out, {.key = "out", .help = "The folder for the results", .path = true});
}

void ResultFolder::Settings::check() const {
  if (out.empty()) throw InputError("has no `out`; name a folder for the results");
}

ResultFolder::ResultFolder(const Settings& settings, const Context& context,
                           std::function<bool(const std::string&)> is_result)
    : folder_(settings.out), run_began_(context.began()), is_result_(std::move(is_result)) {
  make_output_folder(folder_);
}

void ResultFolder::start() {
  if (std::exchange(started_, true)) return;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder_)) {
    // Another sink of this run may have been quicker.
    std::error_code gone;
    if (is_result_(entry.path().filename()) && entry.last_write_time(gone) < run_began_) std::filesystem::remove(entry);
  }
}

OutputFile& ResultFolder::table(const std::string& name, std::string_view header) {
  const auto [entry, is_new] = tables_.try_emplace(name, folder_ / name);
  if (is_new) entry->second.write(header);
  return entry->second;
}

void ResultFolder::commit() {
  for (auto& [name, file] : tables_) file.commit();
}

}  // namespace wakeline

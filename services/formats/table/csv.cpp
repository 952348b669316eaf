#include "services/formats/table/csv.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "common/base/strings.hpp"
#include "common/compute/threads.hpp"

namespace wakeline {
namespace {

constexpr int max_title_lines = 100;

/// A pipe may never end, so its unread columns are logged after this many rows.
constexpr std::int64_t telling_piped_rows = 100;

/// A table with subtotals must not flood the log.
constexpr int max_logged_labels = 20;

/// A process may read one file several times.
void warn_once(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> logged;
  if (const std::scoped_lock lock(mutex); logged.insert(message).second) spdlog::warn("{}", message);
}

}  // namespace

CsvReader::CsvReader(ByteSource source, const std::vector<std::string>& known, std::string root_advice)
    : records_(std::move(source), std::move(root_advice)), known_(known) {
  origin_ = records_.source().name();
  piped_ = records_.source().is_pipe();
  if (!piped_) read_header();
}

CsvReader CsvReader::of_file(const std::string& path, const std::vector<std::string>& known) {
  ByteSource source(path);
  if (source.is_pipe())
    throw InputError("{}: must be a file and not a pipe, because it is read more than once", source.name());
  return {std::move(source), known};
}

bool CsvReader::is_header(std::string_view record) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    split_cells(trimmed(record, "# "), separator, cells_, unescaped_);
    std::vector<std::string> names;
    std::ptrdiff_t found = 0;
    for (const std::string_view cell : cells_) {
      const std::optional<std::string> known = known_.match(cell);
      found += known ? 1 : 0;
      names.push_back(known.value_or(std::string(cell)));
    }
    // A title may mention columns too, among its other words.
    if (found < 2 || found <= known_count_ || (separator == ' ' && 2 * found < std::ssize(names))) continue;
    known_count_ = found;
    separator_ = separator;
    names_ = std::move(names);
    header_ = record;
    return true;
  }
  return false;
}

/// A title can name columns too. The row that names the most, before the data, is the header.
void CsvReader::prefer_later_header() {
  while (const auto record = records_.next()) {
    if (is_header(*record) || !split_row(*record) || trimmed(*record, " \t,;|").empty()) continue;
    first_row_ = *record;
    first_row_line_ = line();
    first_row_waits_ = true;
    return;
  }
}

void CsvReader::start_rows() {
  std::vector<int> known_columns;
  for (const std::string& name : names_) {
    if (known_.match(name)) known_columns.push_back(static_cast<int>(uses_.size()));
    uses_.push_back(name.empty() ? Use::blank : Use::unread);
    has_blank_columns_ = has_blank_columns_ || name.empty();
  }
  totals_ = TotalRows(known_columns);
}

/// This comes before the rows, because a misspelt column may be why the table is refused.
void CsvReader::log_unknown_columns() const {
  std::vector<std::string> others;
  for (const std::string& name : names_) {
    if (name.empty() || known_.match(name)) continue;
    if (const auto likely = known_.likely(name, names_))
      warn_once(
          fmt::format("{}: the column '{}' is not used; if it is {}, name it so", origin_, excerpt(name), *likely));
    else
      others.push_back(fmt::format("'{}' ({})", excerpt(name), known_.nearest(name)));
  }
  if (!others.empty())
    warn_once(fmt::format("{}: {} not used, with the nearest known name in brackets: {}", origin_,
                          others.size() == 1 ? "this column is" : "these columns are", fmt::join(others, ", ")));
}

/// A known column may give way to another, as a longitude does to an x.
void CsvReader::log_unread_columns() {
  if (std::ranges::count(uses_, Use::read) == 0 || std::exchange(logged_unread_, true)) return;
  std::vector<std::string_view> header;
  std::string unescaped;
  split_cells(trimmed(header_, "# "), separator_, header, unescaped);
  std::vector<std::string> unread;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (uses_[i] != Use::unread) continue;
    if (names_[i].empty())
      warn_once(fmt::format("{}: column {} is not used, because it has no name", origin_, i + 1));
    else if (known_.match(names_[i]))
      unread.push_back(fmt::format("'{}'{}", excerpt(header[i]), header[i] == names_[i] ? "" : " (" + names_[i] + ")"));
  }
  if (!unread.empty())
    warn_once(fmt::format("{}: {} known, but not used beside the others: {}", origin_,
                          unread.size() == 1 ? "this column is" : "these columns are", fmt::join(unread, ", ")));
}

void CsvReader::log_labelled_rows() {
  for (const auto& [row_line, label, kind] : labelled_) {
    if (logged_labels_ == max_logged_labels) break;
    warn_once(fmt::format("{}:{}: the row '{}' {}{}", origin_, row_line, label,
                          kind == TotalRows::Kind::total ? "holds totals, and is left out"
                                                         : "is read as data, because it has no sums of the rows above",
                          ++logged_labels_ == max_logged_labels ? "; no more such rows are logged" : ""));
  }
  labelled_.clear();
}

bool CsvReader::read_header() {
  while (names_.empty()) {
    const auto record = records_.next();
    if (!record && (!ended() || (line() == 0 && source().is_pipe()))) return false;
    if (record && is_header(*record)) {
      if (!source().is_pipe()) prefer_later_header();
      source().keep_header(header_, line());
      start_rows();
      log_unknown_columns();
      break;
    }
    if (record && line() <= max_title_lines) continue;
    throw InputError("{}: {}; it needs a header, with columns from {}", source().name(),
                     line() == 0 ? "is empty" : "has no row that names its columns", fmt::join(known_.names(), ", "));
  }
  return true;
}

std::optional<int> CsvReader::find(std::string_view name) const {
  const auto count = std::ranges::count(names_, name);
  if (count > 1) throw InputError("{}: has {} columns for {}; keep one", source().name(), count, name);
  if (count == 0) return std::nullopt;
  return static_cast<int>(std::ranges::find(names_, name) - names_.begin());
}

int CsvReader::require(std::string_view name) const {
  if (const auto column = find(name)) return *column;
  throw InputError("{}: has no column {}; its header is '{}'", source().name(), name, excerpt(header_));
}

std::optional<std::string_view> CsvReader::next_record() {
  return std::exchange(first_row_waits_, false) ? std::optional<std::string_view>(first_row_) : records_.next();
}

bool CsvReader::next_row() {
  while (const auto record = next_record()) {
    const bool is_data = take(*record, line());
    log_labelled_rows();
    if (is_data && piped_ && ++piped_rows_ == telling_piped_rows) log_unread_columns();
    if (is_data) return true;
  }
  if (ended()) log_unread_columns();
  return false;
}

std::size_t CsvReader::hold_parts(std::size_t max_rows) {
  constexpr std::size_t max_bytes = 16 << 20;
  held_.clear();
  held_text_.clear();
  while (held_.size() < max_rows && held_text_.size() < max_bytes) {
    const auto record = next_record();
    if (!record) break;
    held_.push_back({held_text_.size(), record->size(), line()});
    held_text_ += *record;
  }
  return (held_.size() + part_rows - 1) / part_rows;
}

/// A part that fails, or shows anything new of the table, bears on those after it, which are then read again in order.
void CsvReader::each_part(std::size_t count, const std::function<void(std::size_t, CsvRow&)>& read) {
  std::size_t first = 0;
  while (first < count && totals_.needs_order()) read(first++, *this);
  std::vector<std::uint8_t> plain(count - first);
  in_parallel(plain.size(), [&](std::size_t i) {
    CsvRow row = static_cast<const CsvRow&>(*this);
    try {
      read(first + i, row);
      plain[i] = row.style_ == style_ && row.uses_ == uses_ && row.labelled_.size() == labelled_.size() ? 1 : 0;
    } catch (const BadRow&) {
      plain[i] = 0;
    }
  });
  for (first += std::ranges::find(plain, 0) - plain.begin(); first < count; ++first) read(first, *this);
  log_labelled_rows();
  if (ended()) log_unread_columns();
}

}  // namespace wakeline

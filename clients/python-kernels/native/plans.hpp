#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "clients/python-kernels/native/call.hpp"
#include "clients/python-kernels/native/card_scope.hpp"
#include "clients/python-kernels/native/event.hpp"

namespace wakeline::python {

/// An object's plan for each device that it has been called on. A Plan is made from a Backend and the Settings.
///
/// A plan has scratch memory, so calls take turns: threads at a mutex, and streams at an event.
template <class Plan, class Settings>
class Plans {
 public:
  explicit Plans(Settings settings) : settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }

  /// Returns `work(plan, stream)`, which runs without the GIL.
  template <class Work>
  auto run(const Call& call, const Work& work) {
    const nb::gil_scoped_release without_gil;
    const std::scoped_lock lock(mutex_);
    const CardScope card(call.card());
    Stream stream = call.stream();
    std::unique_ptr<Entry>& entry = entries_[call.card()];
    if (!entry) entry = std::make_unique<Entry>(stream.backend(), settings_);
    const Turn turn(entry->last_use, stream);
    return work(entry->plan, stream);
  }

  /// Waits for the last call's work on a card, and then calls `work(plan)`, both without the GIL.
  template <class Work>
  void resume(int card, const Work& work) {
    const nb::gil_scoped_release without_gil;
    const std::scoped_lock lock(mutex_);
    const CardScope scope(card);
    Entry& entry = *entries_.at(card);
    if (entry.last_use) entry.last_use->wait();
    work(entry.plan);
  }

 private:
  struct Entry {
    Entry(Backend backend, const Settings& settings) : plan(backend, settings) {
      if (backend == Backend::cuda) last_use.emplace();
    }

    Plan plan;
    std::optional<Event> last_use;
  };

  /// Puts a call's work after that of the call before it, which may have had another stream.
  struct Turn {
    Turn(const std::optional<Event>& event, const Stream& own) : last_use(event), stream(own) {
      if (last_use) last_use->hold_back(stream.cuda());
    }
    ~Turn() {
      if (last_use) last_use->record(stream.cuda());
    }

    const std::optional<Event>& last_use;
    const Stream& stream;
  };

  Settings settings_;
  std::mutex mutex_;
  std::map<int, std::unique_ptr<Entry>> entries_;
};

}  // namespace wakeline::python

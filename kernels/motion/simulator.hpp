#pragma once

#include <array>
#include <span>

#include "common/compute/buffer.hpp"
#include "kernels/motion/scan.hpp"

namespace wakeline::motion {

/// How listed legs are shared out. Both ways give the same states to rounding.
enum class Parallel : std::uint8_t { automatic, targets, time };

/// Gives a scenario's states in time order, some steps at a time.
class Simulator {
 public:
  /// The targets that may be there during some steps, in the scenario's order. They are the columns of the rows.
  struct Cast {
    std::vector<std::uint32_t> ids;
    int steps = 0;
    bool may_end_between_steps = false;
  };

  /// Throws std::invalid_argument if the scenario has too many steps.
  Simulator(Backend backend, const Scenario& scenario, Parallel parallel = Parallel::automatic);

  int total_steps() const { return clock_.last_step + 1; }
  double expected_states() const;
  int next_step() const { return next_step_; }
  void rewind(int step = 0);

  /// Prepares for up to so many steps and states, and for one step at least. Earlier work must be done.
  const Cast& cast(int steps, std::int64_t most_states = std::int64_t{1} << 40);

  /// Writes the steps of the last cast.
  void advance(const Rows& rows, Stream& stream);

  /// Saves or restores the states, between two casts.
  template <class Archive>
  void keep(Archive& archive, Stream& stream) {
    archive(next_step_);
    if (archive.restoring()) rewind(next_step_);
    for (Troupe& troupe : troupes_) {
      std::vector<std::byte> states = download(troupe.states.span(), stream);
      archive(states);
      if (archive.restoring()) troupe.states = upload(backend_, states);
    }
  }

 private:
  /// The targets of one conduct.
  struct Troupe {
    int slots = 0;
    int member_count = 0;
    Buffer<Member> members;
    Buffer<std::byte> states;
  };

  struct GroupFacts {
    Member first;
    int count;
    std::size_t conduct;
    Timing timing;
  };

  void seat_members();
  template <Space space>
  void advance_in(const Rows& rows, Stream& stream);
  template <class Mover>
  Advance<Mover> step_for(Troupe& troupe, const Rows& rows);
  template <Space space>
  void scan(const Advance<Listed<space>>& step, Stream& stream);

  Backend backend_;
  Parallel parallel_;
  Space space_;
  Clock clock_{};
  Batch pattern_{};
  Tables<Buffer> tables_;
  bool noisy_turns_ = false;
  std::vector<GroupFacts> groups_;
  std::vector<int> entrances_;  ///< Groups, in the order in which they may appear.
  std::size_t entered_ = 0;
  std::vector<int> present_;
  std::vector<int> seated_;
  std::array<Troupe, std::variant_size_v<Conduct>> troupes_;
  Cast cast_;
  int next_step_ = 0;
  Buffer<FreeState> starts_;
  Buffer<ChunkMap> maps_;
  Buffer<int> restless_;
};

}  // namespace wakeline::motion

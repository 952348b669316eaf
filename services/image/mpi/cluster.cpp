#include "services/image/mpi/cluster.hpp"

#include <future>
#include <numeric>
#include <random>
#include <thread>

#include "common/compute/threads.hpp"
#include "common/device/runtime_settings.hpp"
#include "common/launch/plan.hpp"
#include "common/process/report.hpp"
#include "services/image/autofocus/path_errors.hpp"
#include "services/image/ground/ground.hpp"
#include "services/image/input/point_targets.hpp"
#include "services/image/mpi/patch_scheduler.hpp"
#include "services/image/mpi/ranks.hpp"
#include "services/image/mpi/write_queue.hpp"
#include "services/image/results/stored_sicd.hpp"

namespace wakeline::image {
namespace {

template <class... Values>
std::string packed(Values... values) {
  Archive archive;
  archive(values...);
  return archive.take();
}

using Results = std::vector<PatchResult>;

/// Hands results to rank 0 and, if `more`, returns the rank's next task.
using Exchange = std::function<PatchTask(Results results, bool more)>;

/// Computes tasks until none is left. The next task is fetched, and the last results handed in, while one is computed.
void run_rank(const ImageSettings& settings, Backend backend, const Exchange& exchange) {
  std::optional<Ground> ground;
  std::optional<imaging::Imager> imager;
  FramePool frames(staging_memory(backend));
  std::vector<Patch> patches;
  PatchTask task = exchange({}, true);
  while (true) {
    Results results;
    for (std::size_t i = 0; imager && ground && task.patches != patches && i < patches.size(); ++i) {
      const Frame pixels = frames.take(patches[i].pixels() * sizeof(Complex));
      imager->copy_pixels(i, 0, patches[i].rows, reinterpret_cast<Complex*>(pixels.bytes.data()));
      ground->holes().mark(patches[i], pixels.bytes);
      results.push_back({patches[i], pixels});
    }
    if (task.block.pulses.empty()) return static_cast<void>(exchange(std::move(results), false));
    std::future<PatchTask> next = std::async(std::launch::async, exchange, std::move(results), true);
    if (!imager)
      imager.emplace(backend, settings.imager(), ground.emplace(settings, task.block.info).surfaces(), [] {});
    if (std::exchange(patches, task.patches) != task.patches) imager->begin(patches);
    imager->add(task.block.view(backend), imaging::Aperture::whole(task.block.info.total_pulses()));
    task = next.get();
  }
}

/// Each image's messages have a tag of their own, since a rank may ask for the next while others end the last.
PatchTask ask_scheduler(int tag, Results results, bool more) {
  int scheduler = 0;
  Ranks::send(scheduler, tag, packed(std::move(results), more));
  PatchTask task;
  if (more) Archive(Ranks::receive(scheduler, tag))(task);
  return task;
}

void serve_ranks(PatchScheduler& scheduler, WriteQueue& queue, int tag, int others) {
  while (others > 0) {
    int rank = Ranks::any_source;
    Results results;
    bool more = false;
    Archive(Ranks::receive(rank, tag))(results, more);
    if (more) Ranks::send(rank, tag, packed(scheduler.next(rank)));
    others -= more ? 0 : 1;
    for (PatchResult& result : results) queue.add(std::move(result));
  }
}

/// Ends all ranks if the work fails, so that none waits for this one for ever.
void or_abort(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    Ranks::abort(Reporter().fail(error));
  }
}

/// The devices that the ranks stand in for, of one channel: its source, an imager for each grid, and their sink.
struct Chain {
  const DeviceEntry* source;
  std::vector<const DeviceEntry*> imagers;
  const DeviceEntry* sink = nullptr;
  const DeviceEntry* autofocus = nullptr;
};

/// The command lists each chain's devices together, from the source on.
std::vector<Chain> chains_of(const Topology& topology) {
  std::vector<Chain> chains;
  for (const DeviceEntry& device : topology) {
    const std::string& type = device.type->name;
    if (type == "pulse-file" || type == "point-targets") chains.push_back({&device});
    if (type == "autofocus") chains.back().autofocus = &device;
    if (type == "image") chains.back().imagers.push_back(&device);
    if (type == "image-files") chains.back().sink = &device;
  }
  return chains;
}

void check_topology(const Topology& topology, const std::vector<Chain>& chains) {
  plan_processes(topology, {});
  const auto settings = read_settings<ImageSettings>(chains[0].imagers[0]->table);
  const std::size_t chain_devices = chains[0].imagers.size() + (chains[0].autofocus != nullptr ? 3 : 2);
  if (topology.size() != chains.size() * chain_devices || settings.parts > 1 || settings.aperture > 0)
    throw InputError(
        "several ranks form one image, and take none of --workers, --aperture, --publish, --deliver and --view");
}

Collection open_source(const DeviceEntry& source) {
  if (source.type->name == "point-targets")
    return Collection(simulate_point_targets(read_settings<PointTargetSettings>(source.table), Backend::cpu));
  return Collection(read_settings<PulseFileSettings>(source.table));
}

/// Rank 0 schedules and stores the patches, and also computes some.
class Root {
 public:
  Root(Backend backend, int ranks) : backend_(backend), ranks_(ranks) {}

  /// Forms a chain's images one after the other, and prints their summary.
  void form(const Chain& chain) {
    // Every grid is checked before the folder is touched.
    std::deque<PatchScheduler> schedulers;
    const imaging::PathErrors found = chain.autofocus != nullptr ? focus(chain) : imaging::PathErrors{};
    for (const DeviceEntry* imager : chain.imagers) {
      Collection collection = open_source(*chain.source);
      if (found.points > 0) collection.set_path_errors(found.errors_m);
      schedulers.emplace_back(std::move(collection), read_settings<ImageSettings>(imager->table), ranks_);
    }
    const auto output = read_settings<ImageFilesSettings>(chain.sink->table);
    ResultFolder folder(output.names(), {.rotation = output.rotation, .run_id = std::random_device()()});
    std::vector<std::string> lines{schedulers[0].collection().summary()};
    if (chain.autofocus != nullptr) {
      std::vector<std::int64_t> numbers(found.errors_m.size());
      std::iota(numbers.begin(), numbers.end(), 0);
      save_path_errors(bunch_of(found, numbers, frames_), folder);
      lines.push_back(describe(found));
    }
    for (const DeviceEntry* imager : chain.imagers) {
      PatchScheduler& scheduler = schedulers.front();
      const v1::ImagePatch& layout = scheduler.ground().layout();
      lines.push_back(scheduler.ground().summary());
      if (layout.has_sicd()) {
        StoredSicd sicd(folder, layout);
        share(scheduler, *imager, std::bind_front(&StoredSicd::write, &sicd));
        StoredSicd::finish(folder);
      } else {
        StoredImage image(folder, "image", layout, output.formats);
        share(scheduler, *imager, std::bind_front(&StoredImage::write, &image));
        // Only now have all the samples been read.
        lines[0] = scheduler.collection().summary();
        lines.push_back(scheduler.summary());
        std::ranges::copy(image.finish(folder, scheduler.collection().size(), [] {}), std::back_inserter(lines));
      }
      schedulers.pop_front();
    }
    folder.commit(false);
    fmt::print("{}\n{}\n", fmt::join(lines, "\n"), fmt::join(describe_image_files(folder, "image"), "\n"));
  }

 private:
  /// The other ranks wait meanwhile.
  imaging::PathErrors focus(const Chain& chain) {
    Collection collection = open_source(*chain.source);
    const auto for_each_block = [&](const std::function<void(const PulseBlock&)>& take) {
      for (std::int64_t first = 0; first < collection.size(); first = collection.block_end(first))
        take(PulseBlock::of(collection.read(first, collection.block_end(first), frames_).bunch(frames_)));
    };
    return find_path_errors(read_settings<AutofocusSettings>(chain.autofocus->table), collection.reader_of(0).info,
                            backend_, for_each_block, [] {});
  }

  void share(PatchScheduler& scheduler, const DeviceEntry& imager, const WriteQueue::Write& write) {
    WriteQueue queue(write);
    std::jthread server(or_abort, [&, tag = tag_++] { serve_ranks(scheduler, queue, tag, ranks_ - 1); });
    or_abort([&] {
      for (const Patch& patch : scheduler.unseen()) queue.add(scheduler.blank(patch));
      run_rank(read_settings<ImageSettings>(imager.table), backend_, [&](Results results, bool more) {
        for (PatchResult& result : results) queue.add(std::move(result));
        return more ? scheduler.next(0) : PatchTask{};
      });
    });
    server.join();
    queue.finish();
  }

  Backend backend_;
  int ranks_;
  int tag_ = 0;
  FramePool frames_;
};

}  // namespace

void form_image_on_ranks(const Topology& topology) {
  const Ranks ranks;
  or_abort([&] {
    share_cores(ranks.size_on_host);
    const std::vector<Chain> chains = chains_of(topology);
    if (ranks.rank == 0) check_topology(topology, chains);
    const DeviceEntry& first = *chains[0].imagers[0];
    const auto [backend, choice] = RuntimeSettings::read(first.table, *first.type).choose_backend(ranks.rank_on_host);
    if (ranks.rank == 0) {
      fmt::print("{}\n", choice);
      Root root(backend, ranks.size);
      for (const Chain& chain : chains) root.form(chain);
      return;
    }
    for (int tag = 0; const Chain& chain : chains) {
      for (const DeviceEntry* imager : chain.imagers)
        run_rank(read_settings<ImageSettings>(imager->table), backend, std::bind_front(ask_scheduler, tag++));
    }
  });
  Ranks::finish();
}

}  // namespace wakeline::image

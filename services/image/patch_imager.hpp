#pragma once

#include <bit>
#include <map>

#include "common/compute/threads.hpp"
#include "common/device/context.hpp"
#include "services/image/backend_start.hpp"
#include "services/image/input/pulses.hpp"
#include "services/image/passes.hpp"

namespace wakeline::image {

/// Forms one device's part of the patches, pass by pass, and emits them.
class PatchImager {
 public:
  /// The ground must outlive it.
  PatchImager(const ImageSettings& settings, const Ground& ground, Passes passes, Context& context)
      : context_(context),
        ground_(ground),
        imager_(context.backend(), settings.imager(), std::bind_front(&PatchImager::surface, this),
                [&context] { context.still_working(); }),
        // Pinning a slot takes longer than one more copy, and holds up the pass that is formed meanwhile.
        frames_(passes.overlap ? Memory::host : staging_memory(context.backend())),
        passes_(std::move(passes.patches)),
        overlaps_(passes.overlap) {
    const v1::Grid& grid = ground_.layout().grid();
    stride_ = std::min(
        max_preview_stride,
        static_cast<int>(std::bit_ceil((std::max(grid.x().count(), grid.y().count()) - 1) / preview_side + 1)));
  }

  void add(const imaging::PulsesView& view, const imaging::Aperture& aperture) { imager_.add(view, aperture); }
  double factorised_fraction() const { return imager_.factorised_fraction(); }
  std::size_t passes() const { return passes_.size(); }

  void begin(std::size_t pass) {
    imager_.begin(passes_[pass_ = pass]);
    if (!overlaps_ || pass + 1 == passes()) return;
    next_surfaces_ = std::async(std::launch::async, [this, pass] {
      Surfaces surfaces;
      for (const Patch& patch : passes_[pass + 1])
        surfaces.emplace(std::pair(patch.row, patch.column), ground_.surface(patch));
      return surfaces;
    });
  }

  /// Each bunch takes its header from `stamp`, and its range of pulses and its frame number from `about`.
  void emit_previews(const Bunch& stamp, const v1::ImagePatch& about) {
    for (std::size_t i = 0; i < passes_[pass_].size() && context_.wanted("preview"); ++i) {
      const Patch& patch = passes_[pass_][i];
      const auto thinned = [&](int pixels) { return static_cast<std::size_t>((pixels + stride_ - 1) / stride_); };
      Bunch bunch = described(stamp, about, patch.column, patch.row, stride_);
      const Frame powers = frames_.take(thinned(patch.rows) * thinned(patch.columns) * sizeof(float));
      imager_.copy_powers(i, stride_, reinterpret_cast<float*>(powers.bytes.data()));
      ground_.holes().mark(patch, stride_, reinterpret_cast<float*>(powers.bytes.data()));
      bunch.add_array("power", real_float, {thinned(patch.rows), thinned(patch.columns)}, powers);
      context_.emit("preview", std::move(bunch));
    }
  }

  /// Emits the pass that has all its pulses, and then forms and emits the later ones. `add_pulses` adds all the pulses
  /// again, and may be called on another thread.
  void finish(const Bunch& stamp, const v1::ImagePatch& about, const std::function<void()>& add_pulses) {
    const auto form_next = [&, chosen = ChosenBackend(context_.backend())] {
      chosen.use_on_this_thread();
      begin(pass_ + 1);
      add_pulses();
    };
    for (std::size_t pass = pass_; pass < passes(); ++pass) {
      if (passes() > 1) context_.show_progress(fmt::format("pass {} of {}", pass + 1, passes()));
      const bool is_last = pass + 1 == passes();
      emit_previews(stamp, about);
      if (is_last || !overlaps_) {
        emit_pixels(stamp, about, passes_[pass], std::bind_front(&imaging::Imager::copy_pixels, &imager_));
        if (!is_last) form_next();
        continue;
      }
      const std::vector<Buffer<Complex>> pixels = imager_.take_pixels();
      Stream stream(context_.backend());
      std::future<void> next = std::async(std::launch::async, form_next);
      emit_pixels(stamp, about, passes_[pass], [&](std::size_t patch, int first_row, int rows, Complex* to) {
        const std::size_t columns = passes_[pass][patch].columns;
        stream.copy(to, pixels[patch].data() + first_row * columns, rows * columns * sizeof(Complex));
        stream.wait();
      });
      next.get();
    }
  }

 private:
  using Surfaces = std::map<std::pair<int, int>, imaging::Surface>;  ///< The keys are first rows and columns.
  using CopyPixels = std::function<void(std::size_t patch, int first_row, int rows, Complex* to)>;

  /// A preview is thinned to about a screen's size, in pixels a side.
  static constexpr int preview_side = 1024;
  static constexpr int max_preview_stride = 128;

  /// Finished pixels travel in bunches of up to 16 MiB.
  static constexpr std::size_t max_bunch_pixels = 1 << 21;

  /// Where passes overlap, their surfaces are made during the pass before, so that a GPU need not wait for them.
  imaging::Surface surface(const Patch& patch) {
    if (next_surfaces_.valid()) surfaces_ = next_surfaces_.get();
    auto made = surfaces_.extract({patch.row, patch.column});
    return made ? std::move(made.mapped()) : ground_.surface(patch);
  }

  /// A GPU's copy into new, unpinned pages would hold up the other thread's calls to CUDA until it ended.
  void fetch_pixels(const std::function<void(Complex*)>& copy, std::span<std::byte> to) {
    if (!overlaps_ || context_.backend() == Backend::cpu) return copy(reinterpret_cast<Complex*>(to.data()));
    copy(staged_.at_least(Memory::pinned, max_bunch_pixels));
    const std::span<const std::byte> from = std::as_bytes(staged_.span());
    in_parts(to.size(),
             [&](std::size_t first, std::size_t end) { std::copy_n(&from[first], end - first, &to[first]); });
  }

  void emit_pixels(const Bunch& stamp, const v1::ImagePatch& about, std::span<const Patch> patches,
                   const CopyPixels& copy) {
    for (std::size_t i = 0; i < patches.size() && context_.wanted("patches"); ++i) {
      const Patch& patch = patches[i];
      const int max_rows = static_cast<int>(max_bunch_pixels / patch.columns);
      for (int row = 0; row < patch.rows; row += max_rows) {
        const int rows = std::min(max_rows, patch.rows - row);
        Bunch bunch = described(stamp, about, patch.column, patch.row + row, 1);
        const Frame pixels = frames_.take(sizeof(Complex) * rows * patch.columns);
        fetch_pixels(std::bind_front(copy, i, row, rows), pixels.bytes);
        ground_.holes().mark({patch.column, patch.row + row, patch.columns, rows}, pixels.bytes);
        bunch.add_array("pixels", complex_float,
                        {static_cast<std::size_t>(rows), static_cast<std::size_t>(patch.columns)}, pixels);
        context_.emit("patches", std::move(bunch));
      }
    }
  }

  Bunch described(Bunch bunch, v1::ImagePatch about, int column, int row, int stride) const {
    about.MergeFrom(ground_.layout());
    about.set_first_column(column);
    about.set_first_row(row);
    about.set_stride(stride);
    bunch.set_body(about);
    return bunch;
  }

  Context& context_;
  const Ground& ground_;
  imaging::Imager imager_;
  FramePool frames_;
  std::vector<std::vector<Patch>> passes_;
  bool overlaps_;
  std::size_t pass_ = 0;
  int stride_ = 1;
  Buffer<Complex> staged_;
  Surfaces surfaces_;
  std::future<Surfaces> next_surfaces_;
};

}  // namespace wakeline::image

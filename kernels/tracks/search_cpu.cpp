#include "kernels/tracks/finder_steps.hpp"
#include "kernels/tracks/strategy.hpp"

namespace wakeline::tracks {

void run_on_cpu(const SearchStep& step) {
  visit_method(step.field.settings.method, [&](auto method) {
#pragma omp parallel for schedule(dynamic, 4)
    for (int i = 0; i < step.field.window_count; ++i) {
      Scratch scratch;
      if (step.field.windows[i].round == step.round) search_slice<decltype(method)::value>(step.field, i, scratch);
    }
  });
}

}  // namespace wakeline::tracks

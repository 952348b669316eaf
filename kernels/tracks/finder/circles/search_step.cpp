#include "kernels/tracks/finder/circles/search_step.hpp"
#include "kernels/tracks/finder/circles/stages.hpp"

namespace wakeline::tracks {

void run_on_cpu(const SearchStep& step) {
  visit_stage(step, [&]<Method method, Stage stage>() {
#pragma omp parallel for schedule(dynamic, 4)
    for (int i = 0; i < step.count; ++i) {
      Scratch scratch;
      search_slice<method, stage>(step.view, step.slices[i], scratch);
    }
  });
}

}  // namespace wakeline::tracks

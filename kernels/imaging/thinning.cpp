#include "kernels/imaging/thinning.hpp"

namespace wakeline::imaging {

void thin(const Thinning& thinning, Stream& stream) { stream.run(thinning.step()); }

}  // namespace wakeline::imaging

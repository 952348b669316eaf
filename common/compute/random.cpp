#include "common/compute/random.hpp"

#include <Random123/philox.h>

#include <cmath>

namespace wakeline {

void fill_gaussian(std::span<Complex> values, std::uint64_t seed, std::uint32_t sequence, std::int64_t first) {
  const philox4x32_key_t key{{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)}};
#pragma omp parallel for if (values.size() > 1 << 16)
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t index = first + i;
    const philox4x32_ctr_t counter{
        {static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(index >> 32), sequence, 0}};
    const philox4x32_ctr_t bits = philox4x32(counter, key);
    const float uniform = (static_cast<float>(bits.v[0]) + 0.5F) * 0x1p-32F;
    values[i] = phasor(bits.v[1]) * std::sqrt(-std::log(uniform));
  }
}

}  // namespace wakeline

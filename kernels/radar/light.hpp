#pragma once

namespace wakeline::radar {

inline constexpr double light_speed_mps = 299'792'458;

}  // namespace wakeline::radar

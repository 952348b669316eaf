#pragma once

#include <sstream>
#include <stdexcept>

namespace wakeline::radar::intervals {

/// Joins words and numbers into the error for a setting that cannot be used.
template <class... Parts>
std::invalid_argument refusal(const Parts&... parts) {
  std::ostringstream text;
  text.precision(10);
  (text << ... << parts);
  return std::invalid_argument(text.str());
}

}  // namespace wakeline::radar::intervals

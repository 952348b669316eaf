#pragma once

#include <string>
#include <vector>

namespace wakeline {

/// Who may connect to a socket. With no key, anyone may.
struct Admission {
  std::string key;
  std::vector<std::string> allow;
};

}  // namespace wakeline

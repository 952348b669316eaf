#pragma once

#include <string>

#include "common/compute/element.hpp"

namespace wakeline {

/// One of SigMF's core data types, such as ci16_le.
struct SampleType {
  Element element;
  bool big_endian = false;

  /// Also takes other letter case, no byte order for little-endian, and the names that SDR tools use, such as cs16.
  /// Throws InputError, which starts with `place`.
  static SampleType parse(const std::string& text, const std::string& place);

  std::string name() const;
};

}  // namespace wakeline

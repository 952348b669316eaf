#pragma once

#include <initializer_list>

#include "common/text/descriptor.hpp"

namespace wakeline {

/// Blocks signals, and returns a descriptor that is readable while one is pending. Call it before any thread starts.
Descriptor catch_signals(std::initializer_list<int> signals);

/// Takes a pending signal and returns its number, or 0.
int take_signal(const Descriptor& caught);

}  // namespace wakeline

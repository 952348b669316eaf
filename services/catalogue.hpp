#pragma once

#include <span>

#include "services/job.hpp"

namespace wakeline {

Catalogue device_types();
std::span<const Job> jobs();

}  // namespace wakeline

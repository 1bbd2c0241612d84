// A problem upside down. An output that grows from the bottom then hangs from the top, and leaves a
// level floor to build on.
#pragma once

#include <optional>

#include "alloc/problem.h"

namespace snugc::alloc {

// There is none if every item is a rectangle, which is the same either way up; if an item is fixed; or
// if some alignment does not divide the greatest.
std::optional<Problem> mirror_of(const Problem& problem);

// Turns a placement of the mirror into one of the problem.
Offsets turn_back(const Problem& mirror, Offsets offsets);

}  // namespace snugc::alloc

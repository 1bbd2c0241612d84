#pragma once

#include <string>

#include "ops/linear.h"
#include "program/kernel.h"

namespace snugc {

// runtime/linear/MODEL_FILE, with `name` wherever it has `model`, and likewise what it includes. In the place
// of linear/MODEL itself comes linear/NAME.
SourceRef instance_of(const std::string& model, const std::string& file, const std::string& name);

// The initialiser of a snug_f32_range or a snug_integer_range.
std::string range_initializer(RealClamp range, bool is_float);

}  // namespace snugc

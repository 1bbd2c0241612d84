// A model without its weights can still be analysed, by whatever can do without their values.
#pragma once

#include <string>

#include "graph/constant.h"

namespace snugc {

// Reading it throws Fault::invalid, with the message.
Constant missing_constant(int64_t size_bytes, std::string message);

// Whether it is made from one of those.
bool is_missing(const Constant& constant);

}  // namespace snugc

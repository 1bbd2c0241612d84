#pragma once

#include <string_view>

#include "program/kernel.h"

namespace snugc {

// The files runtime/NAME.h, NAME.c and NAME.S, whichever exist, as one source. What they include
// in quotes, such as "common/call.h", becomes what the source needs. A header named *_interface.h is for
// users.
SourceRef runtime_source(std::string_view name);

}  // namespace snugc

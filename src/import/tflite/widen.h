// Constants of types that the graph lacks, as recipes for a wider one.
#pragma once

#include <cstdint>

#include "graph/constant.h"

namespace snugc::tflite {

Constant float16_as_float32(const Constant& halves);

// Two to a byte, the low half first. `count` may leave the last half out.
Constant int4_as_int8(const Constant& packed, int64_t count);

}  // namespace snugc::tflite

// A convolution's weights and scales, and the form in which the NPU reads them.
#pragma once

#include <cstdint>
#include <vector>

#include "ethos/operation.h"

namespace snugc::ethos {

struct Filter {
  int64_t outputs = 1;
  Axis y;
  Axis x;
  int64_t inputs = 1;
  bool is_depthwise = false;
  int input_bytes = 1;           // of each value that it multiplies
  std::vector<int16_t> weights;  // [output, y, x, input], within [-255, 255]
  std::vector<int64_t> biases;   // of 40 bits
  std::vector<Scale> scales;
};

// Appends it to `constants`, whose size is a multiple of 16 before and after.
PackedFilter pack(const Npu& npu, const Filter& filter, Traversal traversal, std::vector<uint8_t>& constants);

}  // namespace snugc::ethos

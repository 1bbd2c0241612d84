// One command of the NPU, before its operands have addresses.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/integers.h"
#include "ethos/npu.h"

namespace snugc::ethos {

// No register holds a larger height, width or depth.
constexpr int64_t most_extent = 1 << 16;
constexpr int64_t brick_channels = 16;

// Signed elements, as rows of pixels of channels. Offsets count as if all of an operand's rows were adjacent.
struct Map {
  enum class Place { input, output, scratch, constants };
  Place place = Place::input;
  int input = 0;
  int64_t offset_bytes = 0;
  int64_t row_step_bytes = 0;
  int64_t pixel_step_bytes = 0;
  int element_bytes = 1;
  int32_t zero_point = 0;
  // NHCWB16: a row has the first 16 channels of every pixel, and then the next 16. Otherwise NHWC.
  bool is_bricks = false;
  Bus bus;
};

struct Axis {
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int pad_before = 0;
  int pad_after = 0;

  int span() const { return (size - 1) * dilation + 1; }
  int64_t inputs_for(int64_t outputs) const {
    return (outputs - 1) * stride + span() - pad_before - pad_after;
  }
};

// factor / 2^shift
struct Scale {
  uint32_t factor = 1;
  int shift = 0;
};

// The order of a filter's weights depends on both.
struct Traversal {
  int64_t block_depth = 0;
  bool is_kernel_first = false;

  bool operator==(const Traversal&) const = default;
};

// Where an encoded filter lies among its kernel's constants, for each core.
struct PackedFilter {
  Traversal traversal;
  std::array<Range, 2> scales_bytes;
  std::array<Range, 2> weights_bytes;

  int64_t size_bytes() const {
    return scales_bytes[0].size() + scales_bytes[1].size() + weights_bytes[0].size() +
           weights_bytes[1].size();
  }
};

struct Operation {
  // clang-format off
  // Pools and elementwise operations are each in the order of their codes.
  enum class Kind {
    conv, depthwise,
    max_pool, average_pool, reduce_sum,
    multiply, add, subtract, minimum, maximum, leaky_relu, absolute, leading_zeros, shift_right, shift_left,
    transfer,  // of whole rows, by DMA
  };
  // clang-format on
  Kind kind = Kind::average_pool;
  Extent shape;  // of the output
  Map input;
  Map output;
  std::optional<Map> second;
  Extent second_shape;       // 1 along each axis that it is broadcast on
  bool is_reversed = false;  // `second` is the left operand
  int64_t input_depth = 0;   // where it is not the output's
  Axis y;
  Axis x;

  std::optional<Scale> scale;  // of the result, unless a filter has one for each channel
  bool rounds_twice = true;    // as TensorFlow Lite's multiply does; otherwise once, with ties upward
  // Of an add or a subtract: 1 or 2 for the operand that takes `operand_scale` while the other is halved.
  int scaled_operand = 0;
  Scale operand_scale;
  bool has_wide_sums = false;  // 40 bits
  int32_t least = INT16_MIN;
  int32_t most = INT16_MAX;
  Range table_bytes;  // among the constants; an int32 result's is indexed by an int8

  int filter = -1;  // which of its job's
  PackedFilter packed;
  Bus constants_bus;

  bool has_filter() const { return kind == Kind::conv || kind == Kind::depthwise; }
  bool is_elementwise() const { return kind >= Kind::multiply; }
  bool reduces_depth() const { return kind == Kind::conv || kind == Kind::reduce_sum; }
  Extent input_shape() const {
    return {y.inputs_for(shape.height), x.inputs_for(shape.width),
            reduces_depth() ? input_depth : shape.depth};
  }
};

}  // namespace snugc::ethos

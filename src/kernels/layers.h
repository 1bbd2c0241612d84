// The layers that have a kernel for each CPU, stated in the terms that a kernel needs.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/constant.h"
#include "graph/operators.h"
#include "ops/fixed_point.h"
#include "ops/parameters.h"
#include "program/kernel.h"

namespace snugc {

// A convolution offers the planner one kernel with at most this much scratch.
constexpr int64_t lean_scratch_bytes = 256;

struct ImageSize {
  int height = 1;
  int width = 1;
  int channels = 1;

  int64_t row_bytes() const { return int64_t{width} * channels; }
};

// A window that slides over int8 images. Rows count on through the batch.
// A 1-D signal arrives on end, one pixel to a row, so that it streams along time.
// Padding may exceed the window, so some outputs can have no tap in the image at all.
struct Sliding {
  ImageSize input;
  ImageSize output;
  Window window;
};

// The initialiser of a snug_window.
std::string window_initializer(const Sliding& sliding);

// output = clamp(rescale(bias + sum of weight * (input - input_zero_point), multiplier) + output_zero_point)
// A dense layer is the 1x1 case, one pixel to a row. Weights may be -128.
struct ConvLayer : Sliding {
  int groups = 1;
  Constant weights;                     // int8 [out, y, x, in / groups]; for a depthwise kernel, [y, x, out]
  std::vector<int32_t> bias;            // one per output channel
  std::vector<Multiplier> multipliers;  // one per output channel
  int32_t input_zero_point = 0;
  int32_t output_zero_point = 0;
  Clamp clamp;
};

// A dense layer whose one input vector arrives in rows. For each row of a call,
//   sums[o] += sum over i of weights[o, row, i] * input[row, i]
// with stored input values, where snug_call.output is the int32 sums, and row 0 starts them from zero.
struct PartialDenseLayer {
  int rows = 1;
  int row_depth = 1;
  int outputs = 1;
  Constant weights;  // int8 [outputs, rows, row_depth]
};

// An int8 add or subtract of two inputs with the output's shape.
struct AddLayer {
  int64_t row_bytes = 0;
  bool subtracts = false;
  int32_t first_zero_point = 0;
  int32_t second_zero_point = 0;
  int32_t output_zero_point = 0;
  BinaryScaling scaling;
  Clamp clamp;
};

// The same or a multiply, which uses scaling.output alone. The second input may be broadcast: each of its
// rows is then a vector that repeats along `vector_rows` rows of the first, as in squeeze-and-excite.
struct BinaryLayer : AddLayer {
  bool multiplies = false;
  int64_t vector_bytes = 0;  // 0 if the shapes are the same
  int64_t vector_rows = 0;
};

// Every window has a tap in the image.
struct PoolLayer : Sliding {
  bool takes_maximum = false;
  Clamp clamp;
};

// Folds the pixels of each `fold` rows into one int32 for each channel: its sum or its maximum.
struct FoldLayer {
  int64_t fold = 1;
  int64_t row_pixels = 1;
  int64_t channels = 1;
  bool takes_maximum = false;
};

// output = clamp(rescale(sum + bias, multiplier) + zero_point), for int32 sums of `terms` int8 values.
struct SumsLayer {
  int64_t row_sums = 1;
  int64_t terms = 1;
  int32_t bias = 0;
  Multiplier multiplier;
  int32_t zero_point = 0;
  Clamp clamp;
};

// Any function of one byte.
struct LookupLayer {
  int64_t row_bytes = 1;
  Constant table;  // its 256 results
};

// float to int8.
struct QuantizeLayer {
  int64_t row_elements = 1;
  float scale = 1;
  int32_t zero_point = 0;
};

}  // namespace snugc

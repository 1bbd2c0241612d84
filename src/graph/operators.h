// What each operator is told, apart from its tensors. Images are NHWC. Every shape is static, so
// whatever the output's shape already says (a trailing pad, a slice's end) is not repeated here.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

namespace snugc {

enum class Activation { none, relu, relu6, relu_n1_to_1 };

// Output index i reads input indices i * stride - pad + tap * dilation, for tap < size.
// Taps outside the input are skipped.
struct WindowAxis {
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int pad = 0;

  int span() const { return (size - 1) * dilation + 1; }
  bool operator==(const WindowAxis&) const = default;
};

struct Window {
  WindowAxis y;
  WindowAxis x;
};

// Inputs: image, weights [out, y, x, in / groups], and optionally a bias.
struct Conv {
  Window window;
  Activation activation = Activation::none;
};

// Inputs: image, weights [1, y, x, out], and optionally a bias.
struct DepthwiseConv {
  Window window;
  Activation activation = Activation::none;
};

// As Conv with the window turned round: input index i adds to outputs i * stride - pad + tap.
struct TransposedConv {
  Window window;
  Activation activation = Activation::none;
};

// Inputs: any shape, read as vectors of length `in`; weights [out, in]; and optionally a bias.
struct Dense {
  Activation activation = Activation::none;
};

struct Pool {
  enum class Kind { average, max };
  Kind kind = Kind::max;
  Window window;
  Activation activation = Activation::none;
};

// Two inputs, broadcast as in NumPy. The second input of prelu is the slope.
struct Binary {
  enum class Kind { add, sub, mul, minimum, maximum, prelu };
  Kind kind = Kind::add;
  Activation activation = Activation::none;
};

struct Unary {
  enum class Kind { relu, relu6, leaky_relu, logistic, tanh, hard_swish };
  Kind kind = Kind::relu;
  float alpha = 0;  // the slope of leaky_relu
};

// Quantises, dequantises or requantises, as the two tensors' types say.
struct Convert {};

// Along the last axis.
struct Softmax {
  float beta = 1;
};

// The output may have any shape with the right number of elements.
struct Mean {
  std::vector<int> axes;  // ascending, distinct, not negative
};

struct Resize {
  enum class Kind { nearest, bilinear };
  Kind kind = Kind::nearest;
  bool align_corners = false;
  bool half_pixel_centers = false;
};

struct Reshape {};

// Output axis i is input axis order[i].
struct Transpose {
  std::vector<int> order;
};

// Keeps the rank. Along each axis, output index i is input index first + i * step.
struct Slice {
  std::vector<int64_t> first;
  std::vector<int64_t> step;
};

struct Pad {
  std::vector<int64_t> before;
  std::vector<uint8_t> fill;  // the bytes of one element
};

struct Concat {
  int axis = 0;  // not negative
};

using Operator = std::variant<Conv, DepthwiseConv, TransposedConv, Dense, Pool, Binary, Unary, Convert,
                              Softmax, Mean, Resize, Reshape, Transpose, Slice, Pad, Concat>;

}  // namespace snugc

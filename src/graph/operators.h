// What each operator is told, apart from its tensors. Images are NHWC. Every shape is static, so
// whatever the output's shape already says (a trailing pad, a slice's end) is not repeated here.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/signal.h"

namespace snugc {

struct Graph;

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
  bool operator==(const Window&) const = default;
};

// How a layer of int8 rescales its sums: rounding twice, as TensorFlow Lite Micro does, or once, as ONNX
// does.
enum class Rounding { twice, once };

// Inputs: image, weights [out, y, x, in / groups], and optionally a bias. Weights and biases are
// constants. Activations are int8, int16 or float32. Weights are int8, or float32 for float32 activations.
struct Conv {
  Window window;
  Activation activation = Activation::none;
  Rounding rounding = Rounding::twice;
  bool operator==(const Conv&) const = default;
};

// Inputs: image, weights [1, y, x, out], and optionally a bias.
struct DepthwiseConv {
  Window window;
  Activation activation = Activation::none;
  Rounding rounding = Rounding::twice;
  bool operator==(const DepthwiseConv&) const = default;
};

// As Conv with the window turned round: input index i adds to outputs i * stride - pad + tap * dilation.
struct TransposedConv {
  Window window;
  Activation activation = Activation::none;
  Rounding rounding = Rounding::twice;
};

// Inputs: any shape, read as vectors of length `in`; weights [out, in]; and optionally a bias.
struct Dense {
  Activation activation = Activation::none;
  Rounding rounding = Rounding::twice;
  bool operator==(const Dense&) const = default;
};

// [..., m, k] by [..., k, n], where the leading axes broadcast. A transposed input has its last two swapped.
struct MatMul {
  bool transposes_first = false;
  bool transposes_second = false;
  Rounding rounding = Rounding::twice;
  bool operator==(const MatMul&) const = default;
};

struct Pool {
  enum class Kind { average, max, l2 };
  Kind kind = Kind::max;
  Window window;
  Activation activation = Activation::none;
};

// Two inputs of one type, broadcast as in NumPy. The second input of prelu is the slope.
struct Binary {
  // clang-format off
  enum class Kind {
    add, sub, mul, minimum, maximum, prelu, div, pow, squared_difference, floor_div,
    floor_mod,      // has the divisor's sign
    truncated_mod,  // has the dividend's sign
    // These give booleans.
    equal, not_equal, less, less_equal, greater, greater_equal, logical_and, logical_or, logical_xor,
  };
  // clang-format on
  Kind kind = Kind::add;
  Activation activation = Activation::none;
  bool operator==(const Binary&) const = default;
};

struct Unary {
  // clang-format off
  enum class Kind {
    relu, relu6,
    leaky_relu,    // x < 0 ? alpha * x : x
    logistic, tanh, hard_swish,
    clip,          // to [alpha, beta], which may be infinite
    hard_sigmoid,  // alpha * x + beta, clipped to [0, 1]
    elu,           // x < 0 ? alpha * (exp(x) - 1) : x
    gelu, gelu_tanh, softplus, erf, exp, log, sqrt, rsqrt, reciprocal, square, sin, cos, atan,
    abs, negate, sign, ceil, floor,
    round,         // ties to even
    logical_not,
  };
  // clang-format on
  Kind kind = Kind::relu;
  float alpha = 0;
  float beta = 0;
  bool operator==(const Unary&) const = default;
};

// Inputs: int8 or uint8 values, and a constant table of 256, indexed by a value's byte.
struct Lookup {
  bool operator==(const Lookup&) const = default;
};

// Inputs: a boolean, the value where it holds, and the value where it does not; all three broadcast.
struct Select {
  bool operator==(const Select&) const = default;
};

// Quantises, dequantises or requantises, as the two tensors' types say.
struct Convert {
  bool ties_to_even = false;  // when it quantises floats; otherwise ties go away from zero
  bool operator==(const Convert&) const = default;
};

// Converts stored values as C does, whatever their quantisation.
struct Cast {
  bool operator==(const Cast&) const = default;
};

// Along the last axis.
struct Softmax {
  float beta = 1;
  bool logarithm = false;
  bool operator==(const Softmax&) const = default;
};

// Along the last axis. Inputs: values; then, for layer and rms, optionally a scale and a bias, each as long
// as that axis.
struct Normalize {
  enum class Kind { layer, rms, l2 };
  Kind kind = Kind::layer;
  float epsilon = 0;  // added to the mean square; for l2, the least norm
  bool operator==(const Normalize&) const = default;
};

// The output may have any shape with the right number of elements, as may those of the next two.
struct Mean {
  std::vector<int> axes;  // ascending, distinct, not negative
  bool operator==(const Mean&) const = default;
};

struct Reduce {
  enum class Kind { sum, product, maximum, minimum };  // the last two take booleans too
  Kind kind = Kind::sum;
  std::vector<int> axes;  // as Mean's
  bool operator==(const Reduce&) const = default;
};

// The two halves of a mean of int8, between which sums can be kept and added. This one adds up stored values,
// as int32.
struct StoredSum {
  std::vector<int> axes;  // as Mean's
};

// From such sums of `count` values each, to int8: rescaled as by a Mean, or else divided as by a Pool.
struct Average {
  struct Rescaling {
    int32_t zero_point = 0;  // of the values
    int32_t fraction = 0;    // these two are a Multiplier
    int exponent = 0;
  };
  int64_t count = 1;
  std::optional<Rescaling> rescaling;
  Activation activation = Activation::none;
};

// The index of the largest or least value along an axis, as int32 or int64.
struct ArgExtreme {
  bool largest = true;
  int axis = 0;
  bool last_of_equals = false;
};

struct CumulativeSum {
  int axis = 0;
  bool exclusive = false;
  bool reverse = false;
};

// The best k along the last axis, best first. Of equals the earlier is the better, and NaN is the worst.
// Inputs: scores [..., n]; and optionally items of any type, an equal part of which goes with each score.
// Outputs: the scores [..., k], their int32 indices, and the parts that go with them.
struct TopK {
  bool largest = true;
};

// Greedy non-maximum suppression. Candidates are taken by falling score, then by class, then by box. One is
// dropped if it overlaps one that was kept for its class by too much.
// Inputs: boxes [batch, n, 4 or more] and scores [batch, n, classes], each float32 or quantised bytes; and
// for offsets, constant anchors [n, 4] in the form of centres. Outputs: int32 [most, 3], the batch, class and
// box of each that is kept, and then -1; their corners [most, 4] and scores [most], and then 0; and their
// int32 count.
struct SuppressBoxes {
  enum class Form {
    corners,  // y and x of one, and of the opposite one
    centres,  // y, x, height, width
    offsets,  // the same over `divisors`, in units of an anchor's size, and the last two as logarithms
  };
  Form form = Form::corners;
  std::array<float, 4> divisors{1, 1, 1, 1};
  float least_score = 0;
  float most_overlap = 0;  // intersection over union
  int64_t most_of_class = 1;
  bool by_class = false;  // one class after another, rather than all together; so always are batches
};

// The discrete Fourier transform of each vector. A complex number is a last axis of 2, with the real part
// first. Floats are divided by n on the way back. Integers, int16 or int32, are divided by n both ways, a
// factor at a time, and round as KISS FFT does.
struct Fourier {
  bool is_real = true;  // [..., n] to [..., n / 2 + 1, 2], for an even n; otherwise [..., n, 2] stays so
  bool is_inverse = false;
};

// Cuts signals [batch, 1, time, channels] into frames [batch, 1, frames, size * channels]. Of the window,
// only the size and the stride along x are set.
struct Frames {
  Window window;
};

struct Signal {
  SignalStep step;
};

struct Resize {
  enum class Kind { nearest, bilinear };
  Kind kind = Kind::nearest;
  bool align_corners = false;
  bool half_pixel_centers = false;
  // If given, these take the place of the two flags: where in the input each output row and column lies.
  // They never fall, stay within the input, and are whole numbers for nearest.
  std::vector<float> row_positions;
  std::vector<float> column_positions;
  // Otherwise, as in TensorFlow Lite, integers take the step between positions in whole 1/1024 of a pixel.
  bool exact_step = false;
};

// Crops a camera's frame, resizes it, and converts its colours to levels from 0 to 255, which a table turns
// into the output's values. Inputs: uint8 [1, height, width, bytes of a pixel], and the constant table
// [channels or 1, 256]. The output has one channel, which is gray, or three.
struct ConvertImage {
  enum class Format { gray, rgb888, bgr888, rgb565, rgb565_big_endian, yuyv, uyvy };
  struct Crop {
    int first = 0;
    int size = 0;
  };
  Format format = Format::gray;
  bool has_video_range = false;  // of YUV: black is 16 and white 235
  Crop rows;
  Crop columns;
  Resize::Kind kind = Resize::Kind::nearest;
  bool puts_blue_first = false;
};

struct Reshape {
  bool operator==(const Reshape&) const = default;
};

// Output axis i is input axis order[i].
struct Transpose {
  std::vector<int> order;
  bool operator==(const Transpose&) const = default;
};

// Keeps the rank. Along each axis, output index i is input index first + i * step.
struct Slice {
  std::vector<int64_t> first;
  std::vector<int64_t> step;
  bool operator==(const Slice&) const = default;
};

// To the output's shape, as in NumPy.
struct Broadcast {
  bool operator==(const Broadcast&) const = default;
};

struct Pad {
  enum class Mode { constant, reflect, symmetric, edge, wrap };  // as in NumPy
  std::vector<int64_t> before;
  std::vector<uint8_t> fill;  // the bytes of one element; for a constant border alone
  Mode mode = Mode::constant;
};

struct Concat {
  int axis = 0;  // not negative
  bool operator==(const Concat&) const = default;
};

// Inputs: values, and int32 or int64 indices. Both share their first `batch_axes` axes. Here and in the next
// two, an index outside its axis fails the run.
struct Gather {
  int axis = 0;
  int batch_axes = 0;
  bool counts_from_end = true;  // for a negative index
};

// Inputs: values, and indices whose last axis holds one index for each of the values' leading axes.
struct GatherNd {
  bool counts_from_end = true;
};

// Inputs: values, indices as GatherNd's, and what replaces the parts that they name.
struct ScatterNd {};

// Inputs: values, a block that replaces part of them, and its first index on each axis, moved so that it
// fits.
struct UpdateSlice {};

// A layer that runs along a sequence. Inputs:
//   0  [time, batch, in]
//   1  weights on that, [gates * units, in]; an LSTM's gates are input, forget, cell and output, and a GRU's
//      are update, reset and candidate
//   2  weights on the hidden state, [gates * units, units]
//   3  biases [gates * units]
//   4  the hidden state [batch, units]
//   5  for an LSTM its cell state [batch, units], and for a GRU the biases that go with input 2
//   6  optionally, for an LSTM of floats, the biases that go with input 2
// Outputs: the hidden state after each step, [time, batch, units]; and for an LSTM the last cell state.
struct Recurrent {
  enum class Kind { lstm, gru, rnn };
  Kind kind = Kind::lstm;
  Unary::Kind activation = Unary::Kind::tanh;  // of the cell or the candidate
  float cell_clip = 0;                         // of an LSTM's cell state; 0 for none
  bool resets_after_product = false;           // a GRU as PyTorch and Keras define it
  // These two say what it was in the model, and change no result.
  bool is_backward = false;                         // its input is the sequence reversed
  std::shared_ptr<const void> bidirectional_layer;  // a token, which the two directions of one share
};

// Inputs: [batch, in]; feature weights [filters, in]; time weights [filters, memory]; the history
// [batch, filters * memory]; and optionally a bias [filters / rank]. Outputs: the result and the new history.
struct Svdf {
  int rank = 1;
  Activation activation = Activation::none;
};

// Inputs: one boolean, and then the inputs of both branches. The outputs are those of the branch that runs.
struct If {
  std::shared_ptr<const Graph> then_branch;
  std::shared_ptr<const Graph> else_branch;
};

// While `condition` gives true for them, `body` replaces the values that began as the inputs. Both graphs
// take every input; the body gives as many as the node has outputs, and the remaining inputs never change.
struct While {
  std::shared_ptr<const Graph> condition;
  std::shared_ptr<const Graph> body;
  std::optional<int64_t> turns;  // if constants alone decide how often the body runs
};

// Runs `body` once for each step. Inputs: the first values of those that are `carried` from step to step;
// `sequences`, of which each step gets an equal part; and values that never change. The body takes them all,
// and gives the next carried values and then its part of each of the node's outputs.
struct ScanLoop {
  std::shared_ptr<const Graph> body;
  int64_t steps = 1;
  int carried = 0;
  int sequences = 0;
};

// A function that the user supplies.
struct Custom {
  std::string name;              // as in the model: any bytes
  std::vector<uint8_t> options;  // likewise
};

using Operator = std::variant<Conv, DepthwiseConv, TransposedConv, Dense, MatMul, Pool, Binary, Unary, Lookup,
                              Select, Convert, Cast, Softmax, Normalize, Mean, Reduce, StoredSum, Average,
                              ArgExtreme, CumulativeSum, TopK, SuppressBoxes, Fourier, Frames, Signal, Resize,
                              Reshape, Transpose, Slice, Broadcast, Pad, Concat, Gather, GatherNd, ScatterNd,
                              UpdateSlice, Recurrent, Svdf, If, While, ScanLoop, Custom, ConvertImage>;

template <typename... Ops>
bool is_one_of(const Operator& op) {
  return (std::holds_alternative<Ops>(op) || ...);
}

}  // namespace snugc

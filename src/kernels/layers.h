// Layers that compute, stated in the terms that a kernel needs. Lowering makes these, and back ends answer
// them with kernels.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "kernels/walk.h"
#include "ops/linear.h"
#include "ops/parameters.h"
#include "program/kernel.h"

namespace snugc {

// A convolution offers the planner one kernel with at most this much scratch.
constexpr int64_t lean_scratch_bytes = 256;

// For a layer whose kernels differ by operator and type. It must not be kept beyond the lookup.
struct Operation {
  const Graph* graph = nullptr;
  const Node* node = nullptr;

  template <typename Op>
  const Op& op() const {
    return std::get<Op>(node->op);
  }
  int inputs() const { return static_cast<int>(node->inputs.size()); }
  const Tensor& input(int index = 0) const { return graph->input(*node, index); }
  const Tensor& output() const { return graph->output(*node); }
};

// The two tasks of a layer that first gathers its rows into sums.
enum class Phase { accumulate, finish };

struct ImageSize {
  int height = 1;
  int width = 1;
  int channels = 1;

  int64_t row_bytes() const { return int64_t{width} * channels; }  // if each value is one byte
};

// A window that slides over images. Rows count on through the batch.
// A 1-D signal arrives on end, one pixel to a row, so that it streams along time.
// Padding may exceed the window, so some outputs can have no tap in the image at all.
struct Sliding {
  ImageSize input;
  ImageSize output;
  Window window;
};

// What an output is held to, as stored.
struct OutputLimits {
  Clamp clamp;        // of integers
  RealClamp range{};  // of floats
};
OutputLimits output_limits(Activation activation, const Tensor& output);

// ---- Sums of products ----

// For integers:
//   output = clamp(rescale(bias + sum of weight * (input - input_zero_point), multiplier) +
//   output_zero_point)
// Weights may be -128.
struct Products : OutputLimits {
  Arithmetic arithmetic = Arithmetic::int8;
  Constant weights;  // empty if they are computed
  Quantization weight_quantization;
  std::vector<int64_t> bias;            // for integers, one per output channel
  std::vector<Multiplier> multipliers;  // likewise
  Constant float_bias;                  // empty for none
  int32_t input_zero_point = 0;
  int32_t output_zero_point = 0;
  bool is_updatable = false;  // its code may depend on the activation, but on none of those numbers

  // As in the graph.
  Activation activation = Activation::none;
  Shape weights_shape;
  bool is_published = false;  // a back end lays its weights out for others to read
  std::string weights_name;
  std::optional<std::string> bias_name;

  bool has_float_sums() const {
    return arithmetic == Arithmetic::float32 || arithmetic == Arithmetic::hybrid;
  }
  bool has_int8_values() const {
    return arithmetic == Arithmetic::int8 || arithmetic == Arithmetic::int8_offset;
  }
  int value_bytes() const;
  int sum_bytes() const;
};

// Its weights are [out, y, x, in / groups], or if depthwise [y, x, out]. A dense layer is the ordinary 1x1
// case, with one pixel or more to a row.
struct ConvLayer : Sliding, Products {
  enum class Kind { ordinary, depthwise, transposed };
  Kind kind = Kind::ordinary;
  int groups = 1;

  int64_t input_pixel_bytes() const { return int64_t{input.channels} * value_bytes(); }
  int64_t output_pixel_bytes() const { return int64_t{output.channels} * value_bytes(); }
};

// Each output pixel is made from all the channels of the input pixel in its place.
bool is_pointwise(const ConvLayer& layer);

// Floats are summed in blocks, so that a long sum does not drift.
bool sums_in_blocks(const ConvLayer& layer);

// An int8 depthwise convolution that makes one pixel, with as many channels as each tap has. Its first taps
// lie in one input and the others in a second. Each of the two is one row. It may get no kernel.
struct HistoryFilterLayer {
  struct Taps {
    int64_t count = 0;
    int64_t start_bytes = 0;
    int64_t step_bytes = 0;
  };
  static constexpr int most_taps = 64;  // SNUG_MOST_HISTORY_TAPS

  ConvLayer filter;
  std::array<Taps, 2> parts;
};

// A dense layer whose one input vector arrives in rows.
struct DenseRowsLayer {
  ConvLayer dense;
  int rows = 1;
  Phase phase = Phase::accumulate;

  // For each output, from one row to the next.
  int kept_bytes() const { return dense.sum_bytes() * (sums_in_blocks(dense) ? 2 : 1); }
};

// For each row of a call,
//   sums[o] += sum over i of weights[o, row, i] * input[row, i]
// with stored int8 inputs, where snug_call.output is the int32 sums, and row 0 starts them from zero.
struct PartialDenseLayer {
  int rows = 1;
  int row_depth = 1;
  int outputs = 1;
  Constant weights;  // int8 [outputs, rows, row_depth]
};

// Each row of the output is a row of the first input times a matrix of the second.
struct MatMulLayer : Products {
  Loops first_rows;   // from a row of the output to that of the first input
  Loops second_rows;  // and to the matrix of the second
  int64_t depth = 1;
  int64_t columns = 1;
  int64_t first_depth_step = 1;
  bool transposes_second = false;
};

// runtime/common/sequence.h has the layout of its rows and its state.
struct RecurrentLayer {
  Operation operation;
  int64_t hidden_bytes = 0;  // for one item of the batch
  int64_t cell_bytes = 0;
};

// It pushes features into its history, and then sums that.
struct SvdfLayer {
  Operation operation;
  Phase phase = Phase::accumulate;
};

// ---- Element by element ----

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
// It may get no kernel. Lowering then asks for a BroadcastLayer.
struct BinaryLayer : AddLayer {
  bool multiplies = false;
  int64_t vector_bytes = 0;  // 0 if the shapes are the same
  int64_t vector_rows = 0;
};

// An int8 Binary of any shapes. The loops have a stride for each input.
struct BroadcastLayer {
  Operation operation;
  Loops rows;
  Loops runs;  // within a row
  Loop run;
  std::optional<BinaryLayer> pairs;  // its arithmetic, if that layer has it
};

// A Binary, Unary, Lookup, Select, Convert, Cast or Broadcast of any types. An output row is runs of
// `length` elements.
struct MapLayer {
  struct Input {
    enum class Form {
      whole,   // it has the output's shape
      vector,  // it is broadcast, and has `length` elements for a run
      scalar,  // it is broadcast, and has one element for a run
      single,  // it has one element in all
    };
    DType type;
    Form form = Form::whole;
  };
  Operation operation;
  std::vector<Input> inputs;
  DType output;
  int64_t length = 1;
  Loops rows;  // with a stride for each input
  Loops runs;
};

// An int8 PRELU with a constant slope for each index of the last axis. It may get no kernel.
struct SlopesLayer {
  Operation operation;
  int64_t row_bytes = 1;
};

// Any function of one byte.
struct LookupLayer {
  int64_t row_bytes = 1;
  Constant table;  // its 256 results
};

// Between floats and bytes.
struct ByteScale {
  float scale = 1;
  int32_t zero_point = 0;
  bool is_unsigned = false;
};
struct QuantizeLayer : ByteScale {
  int64_t row_elements = 1;
};
struct DequantizeLayer : ByteScale {
  int64_t row_elements = 1;
};

// It also interleaves a row's pieces, which lie `plane_bytes` apart.
struct QuantizePlanesLayer : ByteScale {
  int64_t planes = 1;
  int64_t width = 1;
  int64_t plane_bytes = 0;
  bool ties_to_even = false;
};

// ---- Pools and reductions ----

// Every window has a tap in the image.
struct PoolLayer : Sliding, OutputLimits {
  Pool::Kind kind = Pool::Kind::max;
  DType type = DType::int8;
  bool is_quantized_int8 = true;

  bool takes_maximum() const { return kind == Pool::Kind::max; }
};

// Over whole images, row by row. That of quantised int8 is a FoldLayer and a QuotientLayer instead.
struct GlobalPoolLayer {
  PoolLayer pool;
  Phase phase = Phase::accumulate;
};

// `fold` input rows go into each row of totals. A row has a matrix of `height` by `width` for each turn of
// `targets`, whose columns fold into the totals that start where that turn says.
struct FoldLayer {
  enum class Kind { int8_sum, int8_maximum, other };  // the first two give int32
  Kind kind = Kind::other;
  Operation operation;
  int64_t fold = 1;
  int64_t row_totals = 1;
  Loops targets;
  int64_t height = 1;
  int64_t width = 1;

  // It folds the `height` pixels of a row, which have `width` channels of int8.
  bool folds_pixels() const { return kind != Kind::other && iterations(targets) == 1; }
  bool takes_maximum() const { return kind == Kind::int8_maximum; }
};

// Of a Mean or a Reduce whose fold is of no int8 kind.
DType total_type(const Operation& operation);

// From those totals to its results.
struct TotalsLayer {
  Operation operation;
  int64_t row_totals = 1;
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

// output = clamp(sum / terms), with ties away from zero.
struct QuotientLayer {
  int64_t row_sums = 1;
  int64_t terms = 1;
  Clamp clamp;
};

// With exactly the same results, unless the terms are too many.
std::optional<SumsLayer> as_sums(const QuotientLayer& layer);

// A Softmax or a Normalize, of each vector along the last axis.
struct VectorLayer {
  Operation operation;
  int64_t row_vectors = 1;
  int64_t depth = 1;
};

// An ArgExtreme or a CumulativeSum.
struct AxisLayer {
  Operation operation;
  AroundAxis row;  // the shape of an input row, around the operator's axis
};

// ---- Signals ----

struct FourierLayer : Fourier {
  DType type = DType::float32;
  int64_t row_vectors = 1;
  int64_t length = 2;
};

// Each output row is the input rows of its window, back to back.
struct FramesLayer : Sliding {
  int64_t sample_bytes = 1;  // of an input row
};

// A Signal. Only a window and the energy of floats have several rows.
struct SignalLayer {
  Operation operation;
  int64_t row_elements = 1;  // of its first input
};

// A pointwise layer of float32 or int8 whose weights are 0 outside a band of inputs for each output, as those
// of a mel filter bank are.
struct BandedLayer {
  ConvLayer dense;
  std::vector<Range> bands;
};

// ---- Choosing the best ----

// An input row has `row_vectors` whole vectors, or one `fold`th of one. An output row is a record with each
// output's part for those vectors.
struct TopKLayer {
  Operation operation;
  int64_t row_vectors = 1;
  int64_t fold = 1;
  std::vector<int64_t> output_offsets_bytes;  // and last, the record's size
};

// A SuppressBoxes. Its outputs are one record.
struct SuppressionLayer {
  Operation operation;
  std::vector<int64_t> output_offsets_bytes;
};

// ---- Resizing ----

struct ResizeLayer : Sliding, OutputLimits {
  Resize::Kind kind = Resize::Kind::nearest;
  DType type = DType::int8;
  std::vector<ResizeTap> rows;
  std::vector<ResizeTap> columns;
};

// A ConvertImage.
struct ImageLayer {
  Operation operation;
};

// ---- Calls ----

// The user's function for a Custom. Its outputs are one record.
struct CustomLayer {
  Operation operation;
  std::vector<int64_t> output_offsets_bytes;  // and last, the record's size
};

// An If or a While, whose two graphs have been compiled already.
struct ControlLayer {
  Operation operation;
  std::vector<int64_t> output_offsets_bytes;
  std::array<Kernel, 2> functions;
};

// A ScanLoop whose body has been compiled already. A row is a step, and has a record of its outputs.
struct ScanLayer {
  Operation operation;
  std::vector<int64_t> output_offsets_bytes;
  Kernel body;
};

}  // namespace snugc

// What each family of operators provides, and the helpers that they share. For src/ops alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/error.h"
#include "base/integers.h"
#include "graph/graph.h"
#include "ops/fixed_point.h"
#include "ops/ops.h"

namespace snugc::ops {

using Inputs = std::span<const Bytes* const>;

// Ties go away from zero.
constexpr int64_t rounded_quotient(int64_t total, int64_t count) {
  return (total > 0 ? total + count / 2 : total - count / 2) / count;
}

// check() gets a node with one output, whose tensors have each passed check_tensor().
void check(const Conv& conv, const Graph& graph, const Node& node);
void check(const DepthwiseConv& conv, const Graph& graph, const Node& node);
void check(const TransposedConv& conv, const Graph& graph, const Node& node);
void check(const Dense& dense, const Graph& graph, const Node& node);
void check(const MatMul& matmul, const Graph& graph, const Node& node);
void check(const Pool& pool, const Graph& graph, const Node& node);
void check(const Binary& binary, const Graph& graph, const Node& node);
void check(const Unary& unary, const Graph& graph, const Node& node);
void check(const Convert& convert, const Graph& graph, const Node& node);
void check(const Softmax& softmax, const Graph& graph, const Node& node);
void check(const Mean& mean, const Graph& graph, const Node& node);
void check(const Lookup& lookup, const Graph& graph, const Node& node);
void check(const Select& select, const Graph& graph, const Node& node);
void check(const Cast& cast, const Graph& graph, const Node& node);
void check(const Normalize& normalize, const Graph& graph, const Node& node);
void check(const Reduce& reduce, const Graph& graph, const Node& node);
void check(const StoredSum& sum, const Graph& graph, const Node& node);
void check(const Average& average, const Graph& graph, const Node& node);
void check(const ArgExtreme& extreme, const Graph& graph, const Node& node);
void check(const CumulativeSum& sum, const Graph& graph, const Node& node);
void check(const Broadcast& broadcast, const Graph& graph, const Node& node);
void check(const Gather& gather, const Graph& graph, const Node& node);
void check(const GatherNd& gather, const Graph& graph, const Node& node);
void check(const ScatterNd& scatter, const Graph& graph, const Node& node);
void check(const UpdateSlice& update, const Graph& graph, const Node& node);
void check(const Resize& resize, const Graph& graph, const Node& node);
void check(const Reshape& reshape, const Graph& graph, const Node& node);
void check(const Transpose& transpose, const Graph& graph, const Node& node);
void check(const Slice& slice, const Graph& graph, const Node& node);
void check(const Pad& pad, const Graph& graph, const Node& node);
void check(const Concat& concat, const Graph& graph, const Node& node);

void check(const If& op, const Graph& graph, const Node& node);
void check(const While& op, const Graph& graph, const Node& node);
void check(const ScanLoop& op, const Graph& graph, const Node& node);
void check(const Custom& op, const Graph& graph, const Node& node);
std::vector<Bytes> compute(const If& op, const Graph& graph, const Node& node, Inputs inputs);
std::vector<Bytes> compute(const While& op, const Graph& graph, const Node& node, Inputs inputs);
std::vector<Bytes> compute(const ScanLoop& op, const Graph& graph, const Node& node, Inputs inputs);
std::vector<Bytes> compute(const Custom& op, const Graph& graph, const Node& node, Inputs inputs);

void check(const TopK& op, const Graph& graph, const Node& node);
void check(const SuppressBoxes& op, const Graph& graph, const Node& node);
std::vector<Bytes> compute(const TopK& op, const Graph& graph, const Node& node, Inputs inputs);
std::vector<Bytes> compute(const SuppressBoxes& op, const Graph& graph, const Node& node, Inputs inputs);

void check(const Fourier& op, const Graph& graph, const Node& node);
void check(const Frames& op, const Graph& graph, const Node& node);
void check(const Signal& op, const Graph& graph, const Node& node);
Bytes compute(const Fourier& op, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Frames& op, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Signal& op, const Graph& graph, const Node& node, Inputs inputs);

void check(const ConvertImage& op, const Graph& graph, const Node& node);
Bytes compute(const ConvertImage& op, const Graph& graph, const Node& node, Inputs inputs);

void check(const Recurrent& op, const Graph& graph, const Node& node);
void check(const Svdf& op, const Graph& graph, const Node& node);
std::vector<Bytes> compute(const Recurrent& op, const Graph& graph, const Node& node, Inputs inputs);
std::vector<Bytes> compute(const Svdf& op, const Graph& graph, const Node& node, Inputs inputs);

Bytes compute(const Conv& conv, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const DepthwiseConv& conv, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const TransposedConv& conv, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Dense& dense, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const MatMul& matmul, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Pool& pool, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Binary& binary, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Unary& unary, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Convert& convert, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Softmax& softmax, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Mean& mean, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Lookup& lookup, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Select& select, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Cast& cast, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Normalize& normalize, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Reduce& reduce, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const StoredSum& sum, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Average& average, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const ArgExtreme& extreme, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const CumulativeSum& sum, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Broadcast& broadcast, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Gather& gather, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const GatherNd& gather, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const ScatterNd& scatter, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const UpdateSlice& update, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Resize& resize, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Reshape& reshape, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Transpose& transpose, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Slice& slice, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Pad& pad, const Graph& graph, const Node& node, Inputs inputs);
Bytes compute(const Concat& concat, const Graph& graph, const Node& node, Inputs inputs);

// Checking. Each of these throws, naming the cause.

// Every size, and every offset that a window can reach, fits an int32.
constexpr int64_t size_limit_bytes = int64_t{1} << 31;
// So many bytes, each less any zero point, add up without leaving an int32.
constexpr int64_t max_averaged_count = int64_t{1} << 23;
constexpr int64_t max_averaged_int16_count = 65535;

void expect_inputs(const Node& node, int least, int most);
void expect_rank(const Tensor& tensor, int rank, std::string_view role);
void expect_output_shape(const Tensor& output, const Shape& shape);
void expect_same_type(const Tensor& input, const Tensor& output);
void expect_axis(int axis, const Shape& shape);
void expect_one_scale(const Tensor& tensor, std::string_view role);
// int8 or int16, with one scale.
void expect_affine(const Tensor& tensor, std::string_view role);
// The same, where an int16 has the zero point 0.
void expect_quantized(const Tensor& tensor, std::string_view role);
// One input, whose type and shape the output has too.
void expect_like_input(const Graph& graph, const Node& node);
// The output's shape is that to which the inputs broadcast.
void expect_broadcast(const Graph& graph, const Node& node);
// For an operator that has no meaning in the arithmetic of its input.
[[noreturn]] void refuse_type(const Tensor& input);
// For a float layer that sums this many terms without blocks.
void expect_short_sums(const Tensor& input, int64_t terms);
// The first input and the output are images with the same batch.
void expect_images(const Graph& graph, const Node& node);
// They also have the same channels and type: int8, uint8, int16 or float32.
void expect_like_images(const Graph& graph, const Node& node);
// `window` steps over `image` once for each pixel of `positions`.
void expect_window(const Window& window, const Tensor& image, const Shape& positions);

// Computing.

struct Image {
  int64_t batches, rows, columns, channels;

  explicit Image(const Tensor& tensor)
      : batches(tensor.shape[0]),
        rows(tensor.shape[1]),
        columns(tensor.shape[2]),
        channels(tensor.shape[3]) {}

  bool contains(int64_t y, int64_t x) const { return 0 <= y && y < rows && 0 <= x && x < columns; }
  int64_t index(int64_t batch, int64_t y, int64_t x, int64_t channel) const {
    return ((batch * rows + y) * columns + x) * channels + channel;
  }

  // One number for each element, from make(batch, y, x, channel).
  template <typename Make>
  auto generate(Make make) const {
    std::vector<decltype(make(0, 0, 0, 0))> numbers(batches * rows * columns * channels);
    for (int64_t batch = 0; batch < batches; ++batch)
      for (int64_t y = 0; y < rows; ++y)
        for (int64_t x = 0; x < columns; ++x)
          for (int64_t channel = 0; channel < channels; ++channel)
            numbers[index(batch, y, x, channel)] = make(batch, y, x, channel);
    return numbers;
  }
};

// The input index that a tap reads. It may lie outside the input.
inline int64_t tap_index(const WindowAxis& axis, int64_t position, int64_t tap) {
  return position * axis.stride - axis.pad + tap * axis.dilation;
}

inline uint8_t saturate(int64_t value, Clamp clamp = {}) {
  return static_cast<uint8_t>(std::clamp<int64_t>(value, clamp.min, clamp.max));
}

// The stored value nearest to `real`, with ties away from zero. NaN gives the zero point.
int32_t quantize(float real, const Quantization& quantization, Clamp limits = {});

}  // namespace snugc::ops

// Convolutions and dense layers.
#include <numeric>

#include "kernels/phases.h"
#include "kernels/portable/portable.h"
#include "lower/builder.h"
#include "lower/linear.h"
#include "lower/rows.h"

namespace snugc {
namespace {

// Describes a Conv, DepthwiseConv, TransposedConv or Dense node that runs as `sliding`.
ConvLayer conv_layer(const Graph& graph, const Node& node, const Sliding& sliding, Activation activation) {
  const Tensor& weights = graph.input(node, 1);
  ConvLayer layer{sliding};
  layer.groups = std::holds_alternative<DepthwiseConv>(node.op)
                     ? sliding.input.channels
                     : sliding.input.channels / static_cast<int>(weights.shape.back());
  layer.weights = weights.constant.value();
  layer.bias = node.inputs.size() > 2 ? graph.input(node, 2).constant.value().elements<int32_t>()
                                      : std::vector<int32_t>(sliding.output.channels);
  layer.multipliers = channel_multipliers(graph, node);
  layer.input_zero_point = graph.input(node).quantization.zero_point;
  layer.output_zero_point = graph.output(node).quantization.zero_point;
  layer.clamp = activation_clamp(activation, graph.output(node));
  return layer;
}

template <typename Op>
ConvLayer image_layer(const Builder& builder, const Op& op) {
  return conv_layer(builder.graph, builder.node,
                    sliding_of(builder.input().shape, builder.output().shape, op.window), op.activation);
}

TaskId write_image(Builder& builder, const ConvLayer& layer, Reach reach, std::vector<Kernel> kernels) {
  const int64_t images = builder.input().shape[0];
  return builder.write(images * layer.output.height,
                       {builder.read(0, images * layer.input.height, std::move(reach))}, std::move(kernels));
}

void write_fusable(Builder& builder, const ConvLayer& layer, decltype(&KernelSet::conv) kind) {
  const auto kernels = [layer, kind, tuned = builder.tuned()](const Sliding& sliding) {
    ConvLayer moved = layer;
    static_cast<Sliding&>(moved) = sliding;
    return select_kernels(tuned, kind, moved);
  };
  builder.note_convolution(write_image(builder, layer, window_reach(layer), kernels(layer)),
                           {layer, layer.groups, 1, layer.input_zero_point, kernels});
}

// The partial sums leave the input's zero point out, so it goes into the bias.
std::vector<int32_t> bias_with_zero_point(const ConvLayer& layer) {
  std::vector<int32_t> bias = layer.bias;
  const int64_t depth = layer.input.channels;
  for (int channel = 0; channel < layer.output.channels; ++channel) {
    const std::vector<int8_t> weights = layer.weights.elements<int8_t>(channel * depth, depth);
    const int64_t sum = std::accumulate(weights.begin(), weights.end(), int64_t{0});
    bias[channel] = static_cast<int32_t>(bias[channel] - sum * layer.input_zero_point);
  }
  return bias;
}

void write_partial_dense(Builder& builder, const ConvLayer& layer, int rows) {
  const int outputs = layer.output.channels;
  const PartialDenseLayer partial{rows, layer.input.channels / rows, outputs, layer.weights};
  builder.write_through_sums(
      rows, 1, builder.select(&KernelSet::partial_dense, partial),
      rescale_sums_kernel(outputs, channel_records(bias_with_zero_point(layer), layer.multipliers),
                          layer.output_zero_point, layer.clamp));
}

}  // namespace

void lower_op(Builder& builder, const Conv& op) {
  if (needs_linear_kernel(builder)) return lower_linear(builder, op);
  write_fusable(builder, image_layer(builder, op), &KernelSet::conv);
}

void lower_op(Builder& builder, const DepthwiseConv& op) {
  if (needs_linear_kernel(builder)) return lower_linear(builder, op);
  write_fusable(builder, image_layer(builder, op), &KernelSet::depthwise);
}

void lower_op(Builder& builder, const TransposedConv& op) {
  const bool is_plain = op.window.y.dilation == 1 && op.window.x.dilation == 1 &&
                        builder.input(1).shape[3] == builder.input().shape[3];
  if (!is_plain || needs_linear_kernel(builder)) return lower_linear(builder, op);
  const ConvLayer layer = image_layer(builder, op);
  write_image(builder, layer, transposed_reach(layer), transposed_conv_kernels(builder.tuned(), layer));
}

void lower_op(Builder& builder, const Dense& op) {
  if (needs_linear_kernel(builder)) return lower_linear(builder, op);
  const int outputs = static_cast<int>(builder.input(1).shape[0]);
  const int depth = static_cast<int>(builder.input(1).shape[1]);
  const int vectors = static_cast<int>(element_count(builder.input().shape) / depth);
  const int rows = static_cast<int>(builder.flexible_rows(0, depth));
  const Sliding sliding{{rows, vectors / rows, depth}, {rows, vectors / rows, outputs}, {}};
  const ConvLayer layer = conv_layer(builder.graph, builder.node, sliding, op.activation);

  // After a flatten, holding the sums and one row beats holding the image.
  const Value& source = builder.source();
  if (vectors == 1 && source.row_bytes + int64_t{element_bytes(DType::int32)} * outputs < depth) {
    write_partial_dense(builder, layer, static_cast<int>(source.rows));
  } else {
    builder.write(rows, {builder.read_same_rows(0, rows)}, builder.select(&KernelSet::conv, layer));
  }
}

}  // namespace snugc

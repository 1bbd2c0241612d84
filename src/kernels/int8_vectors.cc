#include "kernels/int8_vectors.h"

#include "kernels/runtime.h"
#include "ops/layer_norm.h"

namespace snugc {
namespace {

constexpr int64_t least_tuned_softmax_elements = 64;
constexpr int64_t most_unsaturated_depth = 4095;
constexpr int64_t least_summed_depth = 8;
constexpr int64_t norm_group_channels = 4;

Constant norm_weights(const NormScaling& scaling) {
  const int64_t depth = std::ssize(scaling.gains);
  std::vector<int32_t> words(2 * round_up(depth, norm_group_channels));
  for (int64_t channel = 0; channel < depth; ++channel) {
    const int64_t at = 2 * channel - channel % norm_group_channels;
    words[at] = scaling.gains[channel];
    words[at + norm_group_channels] = scaling.biases[channel];
  }
  return owned_constant(words);
}

}  // namespace

bool suits_tuned_softmax(const VectorLayer& layer) {
  const auto* op = std::get_if<Softmax>(&layer.operation.node->op);
  const Tensor& output = layer.operation.output();
  return op != nullptr && !op->logarithm && output.type == DType::int8 &&
         layer.depth <= most_unsaturated_depth && element_count(output.shape) >= least_tuned_softmax_elements;
}

Kernel softmax_kernel(std::string name, const VectorLayer& layer, const SourceRef& routine, Work call,
                      Work vector) {
  const std::array<int32_t, 256> table = softmax_exponentials(*layer.operation.graph, *layer.operation.node);
  Kernel kernel =
      map_kernel(layer.row_vectors * layer.depth,
                 {std::move(name),
                  routine->name,
                  routine,
                  owned_constant(std::vector(table.rbegin(), table.rend())),
                  {.per_call = call.cycles, .group_elements = layer.depth, .per_group = vector.cycles}});
  kernel.in_place = true;
  return kernel;
}

// The normalised sum is twice the half denominator, less 2^32, so SMMLAR multiplies by that half.
void write_softmax_scale(thumb::Routine& routine) {
  constexpr int32_t start = 1515870810, slope = -1010580540;
  routine.op("clz zeros, sum");
  routine.op("lsl sum, sum, zeros");
  routine.set_constant("scale", start);
  routine.set_constant("spare", slope);
  routine.op("smmlar spare, spare, sum, spare");
  routine.op("add scale, scale, spare");
  for (int step = 0; step < 3; ++step) {
    routine.op("smmlar spare, scale, sum, scale");
    routine.op("rsb spare, spare, #{}", 1 << 29);
    routine.op("add spare, spare, spare");
    routine.op("smmulr spare, scale, spare");
    routine.op("add scale, scale, spare, lsl #2");
  }
  routine.op("qadd scale, scale, scale");
}

bool is_int8_layer_norm(const VectorLayer& layer) {
  const auto* op = std::get_if<Normalize>(&layer.operation.node->op);
  return op != nullptr && op->kind != Normalize::Kind::l2 && layer.operation.input().type == DType::int8;
}

Kernel layer_norm_kernel(const VectorLayer& layer, const InnerLoop& moments, const InnerLoop& normalize) {
  const NormScaling scaling = norm_scaling(*layer.operation.graph, *layer.operation.node);
  const Work vector = Work{115} + moments.cost.of_call(layer.depth) + normalize.cost.of_call(layer.depth);
  return {.name = normalize.name,
          .function = "snug_layer_norm",
          .parameters = {{"moments", moments.function},
                         {"normalize", normalize.function},
                         {"row_vectors", layer.row_vectors},
                         {"depth", layer.depth},
                         {"fraction_bits", scaling.fraction_bits},
                         {"centres", scaling.centres},
                         {"zero_point", learned(scaling.zero_point)},
                         {"epsilon_low", learned(scaling.epsilon & UINT32_MAX)},
                         {"epsilon_high", learned(scaling.epsilon >> 32)}},
          .source = calling(runtime_source("common/layer_norm"), {moments.source, normalize.source}),
          .weights = norm_weights(scaling),
          .work = [row = Work{30} +
                         layer.row_vectors * vector](CallShape call) { return Work{25} + call.rows * row; },
          .in_place = true};
}

Kernel plain_layer_norm_kernel(const VectorLayer& layer) {
  const SourceRef source = runtime_source("portable/norm_loops");
  Kernel kernel = layer_norm_kernel(layer, {"", "snug_plain_moments", source},
                                    {"portable layer norm", "snug_plain_normalize", source});
  kernel.work = [driver = kernel.work, row = layer.row_vectors * Work{30 + 24 * layer.depth}](
                    CallShape call) { return driver(call) + call.rows * row; };
  return kernel;
}

bool sums_vectors(const FoldLayer& layer) {
  return layer.kind == FoldLayer::Kind::int8_sum && layer.fold == 1 && layer.width == 1 &&
         layer.height >= least_summed_depth && iterations(layer.targets) == layer.row_totals;
}

Kernel vector_sums_kernel(std::string name, const FoldLayer& layer, const InnerLoop& moments) {
  const Work row = Work{22} + layer.row_totals * (Work{13} + moments.cost.of_call(layer.height));
  return {.name = std::move(name),
          .function = "snug_vector_sums",
          .parameters = {{"moments", moments.function},
                         {"row_vectors", layer.row_totals},
                         {"depth", layer.height}},
          .source = calling(runtime_source("common/vector_sums"), {moments.source}),
          .work = [row](CallShape call) { return Work{12} + call.rows * row; }};
}

}  // namespace snugc

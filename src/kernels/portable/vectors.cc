// Functions of each vector along the last axis.
#include "kernels/int8_vectors.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/portable.h"
#include "kernels/portable/typed/loops.h"

namespace snugc::portable {
namespace {

struct VectorKernel {
  Kernel (*make)(const std::string&, Fields, Work, Constant);
  std::string name;
  Fields fields;  // after row_vectors and depth
  int64_t vector_instructions;
  int64_t element_instructions;
  Constant weights;
};

Constant int16_curves() {
  static const Constant curves = [] {
    std::vector<int16_t> points;
    for (const ops::Curve& curve : {softmax_exponential_curve(), softmax_reciprocal_curve()})
      points.insert(points.end(), curve.begin(), curve.end());
    return owned_words(points);
  }();
  return curves;
}

VectorKernel softmax_kernel(const Operation& operation, const Softmax& op, bool is_updatable) {
  if (operation.input().type == DType::float32)
    return {typed_file_kernel,
            op.logarithm ? "log_softmax_float32" : "softmax_float32",
            {{"beta", op.beta}},
            90,
            exp_instructions + 20};
  const SoftmaxScaling scaling = softmax_scaling(*operation.graph, *operation.node);
  const Field multiplier{"multiplier", multiplier_parameter(scaling.multiplier)};
  if (operation.input().type == DType::int16)
    return {typed_file_kernel, "softmax_int16", {multiplier}, 110, 60, int16_curves()};

  const std::array<int32_t, 256> all = softmax_exponentials(*operation.graph, *operation.node);
  std::vector<int32_t> table(all.begin(), all.end());
  while (!is_updatable && !table.empty() && table.back() == 0) table.pop_back();
  const Field count{"exponentials", table.size()};
  if (op.logarithm)
    return {file_kernel, "log_softmax",        {count, {"cutoff", learned(scaling.cutoff)}, multiplier}, 300,
            60,          owned_constant(table)};
  return {file_kernel, "softmax", {count, {"output_bits", 8 * element_bytes(operation.output().type)}},
          110,         60,        owned_constant(table)};
}

VectorKernel norm_kernel(const Operation& operation, const Normalize& op) {
  if (operation.input().type == DType::int8)
    return {file_kernel,
            "l2_norm",
            {{"zero_point", learned(operation.input().quantization.zero_point)}},
            200,
            32};
  const Field epsilon{"epsilon", op.epsilon};
  if (op.kind == Normalize::Kind::l2) return {typed_file_kernel, "l2_norm_float32", {epsilon}, 60, 11};
  return {typed_file_kernel,
          "layer_norm_float32",
          {epsilon, {"centres", op.kind == Normalize::Kind::layer}, {"inputs", operation.inputs()}},
          110,
          20};
}

}  // namespace

Kernels kernels_for(const VectorLayer& layer, const KernelLookup& lookup) {
  if (is_int8_layer_norm(layer)) return {plain_layer_norm_kernel(layer)};
  const Operation& operation = layer.operation;
  const auto* softmax = std::get_if<Softmax>(&operation.node->op);
  VectorKernel vector = softmax ? softmax_kernel(operation, *softmax, lookup.is_updatable)
                                : norm_kernel(operation, operation.op<Normalize>());
  vector.fields.insert(vector.fields.begin(), {{"row_vectors", layer.row_vectors}, {"depth", layer.depth}});
  const Work elements =
      operation.input().type == DType::float32
          ? ceil_div(layer.depth, float_lanes(lookup)) * lane_work(lookup, vector.element_instructions)
          : Work{layer.depth * vector.element_instructions};
  Kernel kernel =
      vector.make(vector.name, vector.fields,
                  layer.row_vectors * (Work{vector.vector_instructions} + elements), vector.weights);
  kernel.in_place = true;
  return {kernel};
}

}  // namespace snugc::portable

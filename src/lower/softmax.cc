// Functions of each vector along the last axis.
#include "kernels/portable/portable.h"
#include "kernels/typed/loops.h"
#include "lower/builder.h"

namespace snugc {
namespace {

struct VectorKernel {
  Kernel (*make)(const std::string&, Fields, int64_t, Constant);
  std::string name;
  Fields fields;  // after row_vectors and depth
  int64_t vector_cycles;
  int64_t element_cycles;
  Constant weights;
};

void write_vectors(Builder& builder, VectorKernel vector) {
  const Shape& shape = builder.input().shape;
  const int64_t depth = shape.back();
  const int64_t rows = builder.flexible_rows(0, depth);
  const int64_t row_vectors = element_count(shape) / depth / rows;
  vector.fields.insert(vector.fields.begin(), {{"row_vectors", row_vectors}, {"depth", depth}});
  Kernel kernel =
      vector.make(vector.name, vector.fields,
                  row_vectors * (vector.vector_cycles + depth * vector.element_cycles), vector.weights);
  kernel.in_place = true;

  std::vector<Operand> operands{builder.read_same_rows(0, rows)};
  for (int index = 1; index < std::ssize(builder.node.inputs); ++index)
    operands.push_back(builder.read_whole(index));
  builder.write(rows, std::move(operands), {kernel});
}

Constant int16_curves() {
  static const Constant curves = [] {
    std::vector<int16_t> points;
    for (const ops::Curve& curve : {softmax_exponential_curve(), softmax_reciprocal_curve()})
      points.insert(points.end(), curve.begin(), curve.end());
    return owned_constant(points);
  }();
  return curves;
}

VectorKernel softmax_kernel(const Builder& builder, const Softmax& op) {
  if (builder.input().type == DType::float32)
    return {typed_file_kernel,
            op.logarithm ? "log_softmax_float32" : "softmax_float32",
            {{"beta", literal(op.beta)}},
            40,
            105};
  const SoftmaxScaling scaling = softmax_scaling(builder.graph, builder.node);
  const Field multiplier{"multiplier", literal(scaling.multiplier)};
  if (builder.input().type == DType::int16)
    return {typed_file_kernel, "softmax_int16", {multiplier}, 110, 60, int16_curves()};

  const std::array<int32_t, 256> all = softmax_exponentials(builder.graph, builder.node);
  std::vector<int32_t> table(all.begin(), all.end());
  while (!builder.tuned().updatable && !table.empty() && table.back() == 0) table.pop_back();
  const Field count{"exponentials", table.size()};
  if (op.logarithm)
    return {portable_kernel,      "log_softmax", {count, {"cutoff", scaling.cutoff}, multiplier}, 300, 60,
            owned_constant(table)};
  return {portable_kernel,
          "softmax",
          {count, {"output_bits", 8 * element_bytes(builder.output().type)}},
          110,
          60,
          owned_constant(table)};
}

VectorKernel norm_kernel(const Builder& builder, const Normalize& op) {
  if (builder.input().type == DType::int8)
    return {portable_kernel, "l2_norm", {{"zero_point", builder.input().quantization.zero_point}}, 200, 32};
  const Field epsilon{"epsilon", literal(op.epsilon)};
  if (op.kind == Normalize::Kind::l2) return {typed_file_kernel, "l2_norm_float32", {epsilon}, 25, 10};
  return {typed_file_kernel,
          "layer_norm_float32",
          {epsilon, {"centres", op.kind == Normalize::Kind::layer}, {"inputs", builder.node.inputs.size()}},
          40,
          20};
}

}  // namespace

void lower_op(Builder& builder, const Softmax& op) { write_vectors(builder, softmax_kernel(builder, op)); }

void lower_op(Builder& builder, const Normalize& op) { write_vectors(builder, norm_kernel(builder, op)); }

}  // namespace snugc

#include "import/tflite/rescaling.h"

#include <cmath>

#include "ops/scaling.h"
#include "rewrite/editor.h"

namespace snugc::tflite {
namespace {

bool blends(const Node& node) {
  if (const auto* pool = std::get_if<Pool>(&node.op)) return pool->kind == Pool::Kind::average;
  const auto* resize = std::get_if<Resize>(&node.op);
  return resize != nullptr && resize->kind == Resize::Kind::bilinear;
}

// Whether each value of the output is one of an input.
bool picks(const Node& node) {
  if (const auto* binary = std::get_if<Binary>(&node.op))
    return binary->kind == Binary::Kind::minimum || binary->kind == Binary::Kind::maximum;
  return is_one_of<Pool, Resize, Select, Reshape, Transpose, Slice, Broadcast, Pad, Gather, GatherNd,
                   UpdateSlice>(node.op);
}

// A new tensor for the same real numbers, of the type and quantisation of `kind`.
TensorId add_twin(Assembler& assembler, TensorId id, const Tensor& kind) {
  const Tensor& tensor = assembler.tensor(id);
  return assembler.add_tensor({tensor.name, kind.type, tensor.shape, kind.quantization});
}

// One in which a blend loses too little to show in any output.
Tensor finer_than(const Tensor& input) {
  constexpr int spare_bits = 7;
  if (input.type == DType::int16) return {.type = DType::float32};
  return {.type = DType::int16, .quantization = {{std::ldexp(input.quantization.scale(), -spare_bits)}}};
}

}  // namespace

void add_with_rescaling(Assembler& assembler, Node node) {
  const TensorId output = node.outputs[0];
  const Tensor result = assembler.tensor(output);
  const bool is_blend = blends(node);
  for (TensorId& input : node.inputs) {
    if (!picks(node) || !differ_in_steps(assembler.tensor(input), result)) continue;
    // Rounding keeps the order of values, so it may come before picking them.
    const Tensor kind = is_blend ? finer_than(assembler.tensor(input)) : result;
    const TensorId converted = add_twin(assembler, input, kind);
    assembler.add_node({node.name, Convert{}, {std::exchange(input, converted)}, {converted}});
    if (is_blend) node.outputs = {add_twin(assembler, output, kind)};
  }
  assembler.add_node(node);
  if (node.outputs[0] != output) assembler.add_node({node.name, Convert{}, node.outputs, {output}});
}

}  // namespace snugc::tflite

// Functions of single bytes, and conversions between bytes and floats.
#include "base/error.h"
#include "base/text.h"
#include "kernels/broadcast.h"
#include "kernels/linear_add.h"
#include "kernels/parameters.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"
#include "kernels/slopes.h"

namespace snugc::portable {
namespace {

struct Combiner {
  const char* name;
  int64_t instructions;
};

Combiner combiner_of(Binary::Kind kind) {
  switch (kind) {
    case Binary::Kind::add: return {"add", 75};
    case Binary::Kind::sub: return {"sub", 75};
    case Binary::Kind::minimum: return {"minimum", 14};
    case Binary::Kind::maximum: return {"maximum", 14};
    case Binary::Kind::prelu: return {"prelu", 42};
    default: break;
  }
  fail_invariant("a binary operator is known");
}

// A snug_pair_loop in C, whose constants are all weights.
std::optional<InnerLoop> pair_loop(const BroadcastLayer& layer, const KernelLookup& lookup) {
  const auto loop = [&](const std::string& name, const std::string& file, Constant weights,
                        int64_t instructions) {
    return InnerLoop{"portable " + name,
                     "snug_" + file,
                     runtime_source("portable/" + file),
                     std::move(weights),
                     {lookup.prices.cycles_of({25}), 1, lookup.prices.cycles_of({instructions})}};
  };
  if (const std::optional<SquaredDifference> squares = squared_difference_of(layer))
    return loop("squared difference", "square_pairs",
                joined_constant({squares->tables, owned_constant(words_of(squares->result))}), 36);
  std::optional<Constant> weights =
      layer.pairs ? plain_pair_weights(*layer.pairs, lookup.is_updatable) : std::nullopt;
  if (!weights) return std::nullopt;
  return layer.pairs->multiplies ? loop("mul", "multiply_pairs", *weights, 42)
                                 : loop("linear add", "add_pairs", *weights, 14);
}

}  // namespace

Kernels kernels_for(const BinaryLayer& layer, const KernelLookup& lookup) {
  const std::optional<LinearAdd> form = find_plain_add(layer, lookup.is_updatable);
  if (!form) return {};
  Kernel kernel = file_kernel("linear_add", linear_add_fields(layer, *form), {14 * layer.row_bytes});
  kernel.in_place = true;
  return {kernel};
}

Kernels kernels_for(const BroadcastLayer& layer, const KernelLookup& lookup) {
  if (const std::optional<InnerLoop> loop = pair_loop(layer, lookup))
    return {broadcast_kernel(layer, *loop, lookup)};
  const Operation& operation = layer.operation;
  const auto& op = operation.op<Binary>();
  const BinaryScaling scaling = binary_scaling(*operation.graph, *operation.node);
  const Combiner combiner = combiner_of(op.kind);
  const auto side = [&](int index, Multiplier multiplier) {
    return Fields{{"rows", walk_parameter(layer.rows, index)},
                  {"runs", walk_parameter(layer.runs, index)},
                  {"step", layer.run.strides[index]},
                  {"zero_point", learned(operation.input(index).quantization.zero_point)},
                  {"multiplier", multiplier_parameter(multiplier)}};
  };
  const Tensor& output = operation.output();
  Kernel kernel = file_kernel(
      "binary",
      {{"combine", fmt::format("snug_{}", combiner.name)},
       {"runs", iterations(layer.runs)},
       {"run_length", layer.run.extent},
       {"a", side(0, scaling.first)},
       {"b", side(1, scaling.second)},
       {"multiplier", multiplier_parameter(scaling.output)},
       {"limits", limits_parameter(output.quantization.zero_point, activation_clamp(op.activation, output))}},
      {60 + iterations(layer.runs) * (50 + layer.run.extent * combiner.instructions)});
  kernel.name = fmt::format("portable {}", combiner.name);
  kernel.source = runtime_source(fmt::format("portable/{}", combiner.name));
  kernel.in_place = true;
  return {kernel};
}

Kernels kernels_for(const SlopesLayer& layer, const KernelLookup& lookup) {
  const std::optional<Lines> lines = find_lines(layer);
  if (!lines) return {};
  const LoopCost cost = {lookup.prices.cycles_of({25}), 4, lookup.prices.cycles_of({48})};
  return {map_kernel(layer.row_bytes, {"portable slopes", "snug_slopes", runtime_source("portable/slopes"),
                                       lines->words, cost})};
}

Kernels kernels_for(const LookupLayer& layer, const KernelLookup& /*lookup*/) {
  return {file_kernel("lookup", {{"row_bytes", layer.row_bytes}}, {5 * layer.row_bytes}, layer.table)};
}

Kernels kernels_for(const QuantizeLayer& layer, const KernelLookup& /*lookup*/) {
  return {file_kernel("quantize",
                      {{"row_elements", layer.row_elements},
                       {"scale", learned(layer.scale)},
                       {"zero_point", learned(layer.zero_point)},
                       {"min", layer.is_unsigned ? 0 : -128},
                       {"max", layer.is_unsigned ? 255 : 127}},
                      {35 * layer.row_elements})};
}

Kernels kernels_for(const DequantizeLayer& layer, const KernelLookup& lookup) {
  const bool has_vectors = lookup.prices.core == timing::Core::m55;
  return {file_kernel("dequantize",
                      {{"row_elements", layer.row_elements},
                       {"scale", learned(layer.scale)},
                       {"zero_point", learned(layer.zero_point)},
                       {"is_unsigned", layer.is_unsigned}},
                      {has_vectors ? 10 + layer.row_elements * 3 / 2 : 10 * layer.row_elements})};
}

Kernels kernels_for(const QuantizePlanesLayer& layer, const KernelLookup& /*lookup*/) {
  return {file_kernel("quantize_planes",
                      {{"planes", layer.planes},
                       {"width", layer.width},
                       {"plane_bytes", layer.plane_bytes},
                       {"scale", learned(layer.scale)},
                       {"zero_point", learned(layer.zero_point)},
                       {"min", layer.is_unsigned ? 0 : -128},
                       {"ties_to_even", layer.ties_to_even}},
                      {layer.planes * (20 + layer.width * (layer.ties_to_even ? 12 : 24))})};
}

}  // namespace snugc::portable

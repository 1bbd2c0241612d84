#include "kernels/broadcast.h"

#include "kernels/linear_add.h"
#include "kernels/parameters.h"
#include "kernels/runtime.h"
#include "ops/scaling.h"

namespace snugc {
namespace {

constexpr int64_t spread_bytes = 96;  // SNUG_SPREAD_BYTES
// Shorter vectors are better taken several at a time.
constexpr int64_t least_lone_vector_bytes = 16;

// The input that has one byte for each vector of the other, in rows of its own.
std::optional<int> scalars_input(const BroadcastLayer& layer) {
  const int input = layer.run.strides[0] == 0 ? 0 : 1;
  const auto has_strides = [&](const Loops& loops, int64_t of_vectors) {
    return loops.empty() ||
           (loops.size() == 1 && loops[0].strides[input] == 1 && loops[0].strides[1 - input] == of_vectors);
  };
  const bool suits = layer.run.strides[input] == 0 && layer.run.extent >= least_lone_vector_bytes &&
                     has_strides(layer.rows, 1) && has_strides(layer.runs, layer.run.extent);
  return suits ? std::optional(input) : std::nullopt;
}

// Of the calls of the loop, for so many bytes.
Work loop_work(const InnerLoop& loop, int64_t bytes, int64_t bytes_at_once) {
  const int64_t whole_calls = (bytes - 1) / bytes_at_once;
  return whole_calls * (Work{15} + loop.cost.of_call(bytes_at_once)) +
         loop.cost.of_call(bytes - whole_calls * bytes_at_once);
}

Kernel driven(const std::string& driver, const InnerLoop& loop, Fields fields, Work row) {
  fields.insert(fields.begin(), {"loop", loop.function});
  return {.name = loop.name + ", " + driver,
          .function = "snug_" + driver,
          .parameters = std::move(fields),
          .source = calling(runtime_source("common/" + driver), {loop.source}),
          .weights = loop.weights,
          .work = [row](CallShape call) { return Work{15} + call.rows * row; },
          .in_place = true};
}

}  // namespace

std::vector<int32_t> words_of(const Narrowing& narrowing) {
  const auto& [multiplier, zero_point, clamp] = narrowing;
  return {multiplier.fraction, multiplier.exponent, zero_point, clamp.min, clamp.max};
}

std::optional<Constant> plain_pair_weights(const BinaryLayer& layer, bool is_updatable) {
  if (layer.multiplies) {
    std::vector<int32_t> words = words_of({layer.scaling.output, layer.output_zero_point, layer.clamp});
    words.insert(words.begin(), {layer.first_zero_point, layer.second_zero_point});
    return owned_constant(words);
  }
  const std::optional<LinearAdd> form = is_updatable ? std::nullopt : find_linear_add(layer);
  if (!form) return std::nullopt;
  return owned_constant(
      std::vector{form->first, form->second, form->offset, form->shift, layer.clamp.min, layer.clamp.max});
}

std::optional<SquaredDifference> squared_difference_of(const BroadcastLayer& layer) {
  const Operation& operation = layer.operation;
  const auto& op = operation.op<Binary>();
  if (op.kind != Binary::Kind::squared_difference) return std::nullopt;
  const BinaryScaling scaling = binary_scaling(*operation.graph, *operation.node);
  const int32_t unit = 1 << headroom_bits(op.kind, DType::int8);
  std::vector<int16_t> tables;
  for (const int input : {0, 1}) {
    for (int byte = 0; byte < 256; ++byte) {
      const int32_t value = byte - 2 * (byte & 128) - operation.input(input).quantization.zero_point;
      tables.push_back(
          static_cast<int16_t>(rescale(value * unit, input == 0 ? scaling.first : scaling.second)));
    }
  }
  const Tensor& output = operation.output();
  return SquaredDifference{
      owned_constant(tables),
      {scaling.output, output.quantization.zero_point, activation_clamp(op.activation, output)}};
}

Kernel broadcast_kernel(const BroadcastLayer& layer, const InnerLoop& loop, const KernelLookup& lookup) {
  if (const std::optional<int> input = scalars_input(layer)) {
    const int64_t vectors = iterations(layer.runs), bytes = layer.run.extent;
    const Work vector =
        Work{25} + lookup.copy_work(std::min(bytes, spread_bytes)) + loop_work(loop, bytes, spread_bytes);
    return driven("scalars", loop,
                  {{"row_vectors", vectors}, {"vector_bytes", bytes}, {"scalars_input", *input}},
                  Work{40} + vectors * vector);
  }
  Loops blocks = layer.runs;
  const Loop runs = take_innermost(blocks, 2);
  const int64_t run_bytes = layer.run.extent;
  // A run of one element may as well lie where it is.
  const auto step = [&](int side) { return run_bytes == 1 ? 1 : layer.run.strides[side]; };
  const int64_t runs_at_once = std::clamp<int64_t>(spread_bytes / run_bytes, 1, runs.extent);
  const int64_t bytes_at_once = step(0) == 1 && step(1) == 1 ? runs_at_once * run_bytes : spread_bytes;

  Fields fields = {{"blocks", iterations(blocks)},
                   {"runs", runs.extent},
                   {"run_bytes", run_bytes},
                   {"runs_at_once", runs_at_once},
                   {"bytes_at_once", bytes_at_once}};
  Work spreading;
  for (const int side : {0, 1}) {
    fields.push_back({side == 0 ? "a" : "b", Fields{{"rows", walk_parameter(layer.rows, side)},
                                                    {"blocks", walk_parameter(blocks, side)},
                                                    {"run_step", runs.strides[side]},
                                                    {"step", step(side)}}});
    if (step(side) == 0 || (runs_at_once > 1 && runs.strides[side] != run_bytes))
      spreading += Work{6} + lookup.copy_work(std::min(run_bytes, spread_bytes));
  }

  const auto work_of_runs = [&](int64_t count) {
    return Work{45} + count * spreading + loop_work(loop, count * run_bytes, bytes_at_once);
  };
  Work block = Work{15 + 18 * std::ssize(blocks)} + runs.extent / runs_at_once * work_of_runs(runs_at_once);
  if (runs.extent % runs_at_once != 0) block += work_of_runs(runs.extent % runs_at_once);
  return driven("broadcast", loop, std::move(fields),
                Work{45 + 18 * std::ssize(layer.rows)} + iterations(blocks) * block);
}

Kernels broadcast_kernels(const BroadcastLayer& layer, const PairLoops& loops, const KernelLookup& lookup) {
  if (const Binary::Kind kind = layer.operation.op<Binary>().kind;
      kind == Binary::Kind::minimum || kind == Binary::Kind::maximum)
    return {broadcast_kernel(layer, loops.extreme(lookup.prices, kind == Binary::Kind::maximum), lookup)};
  if (const std::optional<SquaredDifference> squares = squared_difference_of(layer))
    return {broadcast_kernel(layer, loops.squares(lookup.prices, *squares), lookup)};
  const std::optional<InnerLoop> loop =
      layer.pairs ? loops.binary(lookup.prices, *layer.pairs) : std::nullopt;
  return loop ? std::vector{broadcast_kernel(layer, *loop, lookup)} : Kernels{};
}

}  // namespace snugc

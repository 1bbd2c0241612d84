// Recurrent layers stream along time, a step to a row; runtime/common/sequence.h has the layout. An SVDF is
// two tasks, so that its history can be updated in place.
#include "ops/recurrent.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/text.h"
#include "kernels/linear/instances.h"
#include "kernels/portable/portable.h"
#include "kernels/stages.h"
#include "kernels/typed/formula.h"
#include "kernels/zdnn/zdnn.h"
#include "lower/builder.h"
#include "ops/linear.h"
#include "ops/transcendental.h"

namespace snugc {
namespace {

constexpr int64_t float_tile_units = 8;
constexpr int64_t float_bytes = sizeof(float);

// Instruction counts on a Cortex-M4.
constexpr int64_t tile_product_cycles = 70;
constexpr int64_t lstm_unit_cycles = 400;

Constant constant_of(const Builder& builder, int index) { return builder.input(index).constant.value(); }

Constant packed_floats(const Builder& builder, const RecurrentSize& size, bool has_hidden_biases) {
  // Each has a run of floats for each unit of each gate.
  std::vector<Constant> parts;
  for (const int index : {1, 3, 2}) parts.push_back(constant_of(builder, index));
  if (has_hidden_biases) parts.push_back(constant_of(builder, 5));
  return piecewise_constant(
      fmt::format("pack({}, {})", parts[0].description(), parts[2].description()),
      ceil_div(size.units, float_tile_units) * size.gates,
      (size.inputs + size.units + 2) * float_tile_units * float_bytes,
      [=](int64_t piece, std::span<uint8_t> out) {
        const int64_t first_unit = piece / size.gates * float_tile_units;
        for (int64_t lane = 0; lane < std::min(float_tile_units, size.units - first_unit); ++lane) {
          const int64_t row = piece % size.gates * size.units + first_unit + lane;
          int64_t at = lane;
          for (const Constant& part : parts) {
            const int64_t count = part.size_bytes() / float_bytes / (size.gates * size.units);
            for (const float weight : part.elements<float>(row * count, count)) {
              std::memcpy(&out[at * float_bytes], &weight, sizeof weight);
              at += float_tile_units;
            }
          }
        }
      });
}

Kernel float_kernel(const Builder& builder, const Recurrent& op, const RecurrentSize& size, Field sequence) {
  const bool is_gru = op.kind == Recurrent::Kind::gru;
  const char* squash = op.activation == Unary::Kind::tanh       ? "SNUG_SQUASH_TANH"
                       : op.activation == Unary::Kind::logistic ? "SNUG_SQUASH_LOGISTIC"
                                                                : "SNUG_SQUASH_RELU";
  const int64_t tile_cycles = size.gates * (200 + 21 * (size.inputs + size.units));
  Kernel kernel =
      portable_kernel("recurrent_f32",
                      {std::move(sequence),
                       {"inputs", size.inputs},
                       {"units", size.units},
                       {"gates", size.gates},
                       {"kind", is_gru                             ? "SNUG_GRU"
                                : op.kind == Recurrent::Kind::lstm ? "SNUG_LSTM"
                                                                   : "SNUG_RNN"},
                       {"squash", squash},
                       {"resets_after_product", op.resets_after_product},
                       {"cell_clip", literal(op.cell_clip)}},
                      ceil_div(size.units, float_tile_units) * tile_cycles + size.units * size.gates * 130,
                      packed_floats(builder, size, is_gru));
  if (is_gru && !op.resets_after_product) kernel.scratch_bytes = size.units * float_bytes;
  if (!builder.tuned().sticks) return kernel;
  std::vector<const Tensor*> inputs;
  inputs.reserve(builder.node.inputs.size());
  for (const TensorId id : builder.node.inputs) inputs.push_back(&builder.graph.tensors[id]);
  return zdnn::recurrent_kernel(std::move(kernel), op.kind, inputs);
}

// Larger tiles take more scratch and fewer calls. All divide the units, so that no weight is padding.
std::vector<int64_t> tile_sizes(int64_t units, int64_t gates) {
  std::vector<int64_t> sizes;
  for (const int64_t most_sums : {8, 16, 32, 128}) {
    int64_t size = std::min(units, most_sums / gates);
    while (units % size != 0) --size;
    if (sizes.empty() || size > sizes.back()) sizes.push_back(size);
  }
  return sizes;
}

// The stage for snug_tile_product(), given int8 weights [gates, units, depth]. A tile's sums are [units,
// gates].
Kernel tile_product(const Builder& builder, const Tensor& weights, int64_t gates, int64_t tile_units) {
  const int64_t units = weights.shape[0] / gates, depth = weights.shape[1], tiles = units / tile_units;
  const Constant source = weights.constant.value();
  const Constant tiled = piecewise_constant(fmt::format("tile({})", source.description()), gates * units,
                                            depth, [=](int64_t piece, std::span<uint8_t> out) {
                                              const int64_t sum = piece / tiles,
                                                            unit = piece % tiles * tile_units + sum / gates;
                                              source.read((sum % gates * units + unit) * depth, out);
                                            });
  const PartialDenseLayer layer{static_cast<int>(tiles), static_cast<int>(depth),
                                static_cast<int>(gates * tile_units), tiled};
  return std::ranges::min(builder.select(&KernelSet::partial_dense, layer), {},
                          [](const Kernel& kernel) { return kernel.cycles({}); });
}

// For each of `count` runs of weights: its bias if there is one, less what the zero point adds to its sum.
std::vector<int32_t> folded_biases(const Tensor& weights, int64_t count, int32_t zero_point,
                                   const Constant& biases = {}) {
  std::vector<int32_t> folded = biases.empty() ? std::vector<int32_t>(count) : biases.elements<int32_t>();
  const int64_t length = element_count(weights.shape) / count;
  const auto sum_of = [](const auto& values) {
    return std::accumulate(values.begin(), values.end(), int64_t{0});
  };
  for (int64_t run = 0; run < count && zero_point != 0; ++run) {
    const Constant& source = weights.constant.value();
    const int64_t sum = weights.type == DType::int8 ? sum_of(source.elements<int8_t>(run * length, length))
                                                    : sum_of(source.elements<int16_t>(run * length, length));
    folded[run] = static_cast<int32_t>(folded[run] - sum * zero_point);
  }
  return folded;
}

std::string gates_initializer(const std::array<Multiplier, 4>& multipliers, bool is_wide) {
  std::vector<std::string> entries;
  for (const Multiplier multiplier : multipliers) {
    const WideMultiplier wide = to_wide(multiplier);
    entries.push_back(is_wide ? braced({{"fraction", wide.fraction}, {"shift", wide.shift}})
                              : literal(multiplier));
  }
  return fmt::format("{{{}}}", join(entries, ", "));
}

std::vector<Kernel> int8_lstm_kernels(const Builder& builder, const RecurrentSize& size, const Fields& shared,
                                      const Constant& table) {
  const int64_t rows = size.gates * size.units;
  const int32_t hidden_zero_point = builder.input(4).quantization.zero_point;
  const std::vector<int32_t> of_input =
      folded_biases(builder.input(1), rows, builder.input().quantization.zero_point, constant_of(builder, 3));
  const std::vector<int32_t> of_hidden = folded_biases(builder.input(2), rows, hidden_zero_point);
  std::vector<int32_t> biases;
  for (int64_t unit = 0; unit < size.units; ++unit) {
    for (int64_t row = unit; row < rows; row += size.units)
      biases.insert(biases.end(), {of_input[row], of_hidden[row]});
  }
  const Constant own_weights = joined_constant({table, owned_constant(biases)});

  std::vector<Kernel> kernels;
  for (const int64_t tile_units : tile_sizes(size.units, size.gates)) {
    const Kernel first = tile_product(builder, builder.input(1), size.gates, tile_units);
    const Kernel second = tile_product(builder, builder.input(2), size.gates, tile_units);
    StagedKernel staged("portable", "lstm_s8", own_weights);
    staged.add("input_product", &first);
    staged.add("hidden_product", &second);
    const int64_t tiles = size.units / tile_units;
    Fields fields = shared;
    fields.insert(fields.end(), {{"tiles", tiles},
                                 {"tile_units", tile_units},
                                 {"limits", limits_initializer(hidden_zero_point, {})}});
    Kernel& kernel =
        kernels.emplace_back(staged.finish("lstm on " + first.name, std::move(fields),
                                           2 * size.gates * tile_units * element_bytes(DType::int32)));
    const int64_t step_cycles = tiles * (2 * tile_product_cycles + first.cycles({}) + second.cycles({})) +
                                size.units * lstm_unit_cycles;
    kernel.cycles = [step_cycles](CallShape call) { return 60 + call.rows * step_cycles; };
  }
  return kernels;
}

std::vector<Kernel> integer_lstm_kernels(const Builder& builder, const RecurrentSize& size, Field sequence) {
  const LstmScaling scaling = lstm_scaling(builder.graph, builder.node);
  const bool is_wide = builder.input().type == DType::int16;
  const Constant table =
      owned_constant(std::vector(ops::sigmoid_table().begin(), ops::sigmoid_table().end()));
  Fields fields = {std::move(sequence),
                   {"cell", braced({{"update", literal(scaling.update)},
                                    {"output", literal(scaling.output)},
                                    {"min", scaling.cell.min},
                                    {"max", scaling.cell.max},
                                    {"factor", scaling.cell_factor},
                                    {"shift", scaling.cell_shift}})},
                   {"of_input", gates_initializer(scaling.of_input, is_wide)},
                   {"of_hidden", gates_initializer(scaling.of_hidden, is_wide)}};
  if (!is_wide) return int8_lstm_kernels(builder, size, fields, table);
  fields.insert(fields.end(), {{"inputs", size.inputs}, {"units", size.units}});
  return {portable_kernel(
      "lstm_s16", std::move(fields),
      size.units * (2 * lstm_unit_cycles + 5 * size.gates * (size.inputs + size.units)),
      joined_constant({table, constant_of(builder, 3), constant_of(builder, 1), constant_of(builder, 2)}))};
}

struct SvdfKernels {
  std::vector<Kernel> push;
  Kernel sum;
};

SvdfKernels float_svdf_kernels(const Builder& builder, const Svdf& op, const SvdfSize& size,
                               const Field& sizes) {
  const auto kernel = [&](const std::string& part, Fields fields, int64_t depth, Constant weights) {
    Kernel made = portable_kernel("svdf_f32", std::move(fields), size.batch * size.filters * (20 + 5 * depth),
                                  std::move(weights));
    made.function = fmt::format("snug_svdf_{}_f32", part);
    return made;
  };
  const Constant biases = builder.node.inputs.size() > 4 ? constant_of(builder, 4)
                                                         : owned_constant(std::vector<float>(size.units));
  return {{kernel("push", {sizes}, size.inputs + size.memory, constant_of(builder, 1))},
          kernel("sum", {sizes, {"range", range_initializer(real_clamp(op.activation), true)}}, size.memory,
                 joined_constant({constant_of(builder, 2), biases}))};
}

SvdfKernels integer_svdf_kernels(const Builder& builder, const Svdf& op, const SvdfSize& size,
                                 const Field& sizes) {
  const SvdfScaling scaling = svdf_scaling(builder.graph, builder.node);
  const Tensor& history = builder.input(3);
  const Constant feature_biases =
      owned_constant(folded_biases(builder.input(1), size.filters, builder.input().quantization.zero_point));
  SvdfKernels kernels;
  for (const int64_t tile_filters : tile_sizes(size.filters, 1)) {
    const Kernel product = tile_product(builder, builder.input(1), 1, tile_filters);
    StagedKernel staged("portable", "svdf_push", feature_biases);
    staged.add("product", &product);
    Kernel& kernel =
        kernels.push.emplace_back(staged.finish("svdf on " + product.name,
                                                {sizes,
                                                 {"tile_filters", tile_filters},
                                                 {"multiplier", literal(scaling.feature)},
                                                 {"zero_point", history.quantization.zero_point}},
                                                tile_filters * element_bytes(DType::int32)));
    const int64_t item_cycles =
        size.filters / tile_filters * (tile_product_cycles + product.cycles({})) + 40 * size.filters;
    kernel.cycles = [cycles = 80 + history.size_bytes() + size.batch * item_cycles](CallShape) {
      return cycles;
    };
  }
  const Constant biases =
      owned_constant(folded_biases(builder.input(2), size.units, history.quantization.zero_point,
                                   builder.node.inputs.size() > 4 ? constant_of(builder, 4) : Constant()));
  const int64_t product_cycles = history.type == DType::int16 ? 2 : 5;
  kernels.sum =
      portable_kernel("svdf_sum",
                      {sizes,
                       {"multiplier", literal(scaling.output)},
                       {"limits", limits_initializer(builder.output().quantization.zero_point,
                                                     activation_clamp(op.activation, builder.output()))}},
                      size.batch * (55 * size.units + product_cycles * size.filters * size.memory),
                      joined_constant({biases, constant_of(builder, 2)}));
  return kernels;
}

}  // namespace

void lower_op(Builder& builder, const Svdf& op) {
  const SvdfSize size = svdf_size(builder.graph, builder.node);
  const Tensor& history = builder.input(3);
  const Field sizes = {"size", braced({{"batch", size.batch},
                                       {"inputs", size.inputs},
                                       {"filters", size.filters},
                                       {"memory", size.memory},
                                       {"rank", op.rank},
                                       {"value_bytes", element_bytes(history.type)}})};
  SvdfKernels kernels = history.type == DType::float32 ? float_svdf_kernels(builder, op, size, sizes)
                                                       : integer_svdf_kernels(builder, op, size, sizes);
  // The new history may lie over the old one, but not over an input that happens to have its size.
  for (Kernel& kernel : kernels.push) kernel.in_place = builder.input().size_bytes() != history.size_bytes();
  const ValueId next =
      builder.write_output(1, 1,
                           {.inputs = {builder.read_same_rows(0, 1), builder.read_same_rows(3, 1)},
                            .kernels = std::move(kernels.push)});
  builder.write(1, {{next, history.size_bytes(), std::identity{}}}, {std::move(kernels.sum)});
}

void lower_op(Builder& builder, const Recurrent& op) {
  const RecurrentSize size = recurrent_size(builder.graph, builder.node);
  const bool has_cells = op.kind == Recurrent::Kind::lstm;
  const int64_t hidden_bytes = builder.input(4).size_bytes() / size.batch;
  const int64_t cell_bytes = has_cells ? builder.input(5).size_bytes() / size.batch : 0;
  const int64_t step_rows = size.steps * size.batch;
  const bool gives_cells = builder.is_wanted(1);
  const int64_t cell_rows = gives_cells || size.steps == 1 ? size.batch * cell_bytes / hidden_bytes : 0;

  const auto first_rows = [&](int index, int64_t rows) {
    return builder.read(index, rows, [rows](Range own) { return intersection(own, {0, rows}); });
  };
  Task task{.inputs = {first_rows(0, step_rows), first_rows(4, size.batch)}};
  if (has_cells) task.inputs.push_back(first_rows(5, size.batch));
  if (size.steps > 1) task.state_bytes = size.batch * (cell_bytes + hidden_bytes);
  if (size.steps == 1 && has_cells) task.granule_rows = step_rows + cell_rows;
  const Field sequence = {"sequence", braced({{"steps", size.steps},
                                              {"batch", size.batch},
                                              {"hidden_bytes", hidden_bytes},
                                              {"cell_bytes", cell_bytes}})};
  task.kernels = builder.input().type == DType::float32
                     ? std::vector{float_kernel(builder, op, size, sequence)}
                     : integer_lstm_kernels(builder, size, sequence);

  if (cell_rows == 0) {
    builder.write(step_rows, std::move(task));
    return;
  }
  const ValueId record = builder.write_record(step_rows + cell_rows, hidden_bytes, std::move(task));
  // The cells come first, so that whatever reads the sequence can share a cascade with both.
  if (gives_cells) builder.take_output(1, record, {step_rows, step_rows + cell_rows});
  builder.take_output(0, record, {0, step_rows});
}

}  // namespace snugc

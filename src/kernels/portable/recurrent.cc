// Recurrent layers and SVDFs. The int8 ones run their products on the CPU's own kernels.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/text.h"
#include "kernels/parameters.h"
#include "kernels/portable/portable.h"
#include "kernels/stages.h"
#include "ops/recurrent.h"
#include "ops/transcendental.h"

namespace snugc::portable {
namespace {

constexpr int64_t float_tile_units = 8;
constexpr int64_t float_bytes = sizeof(float);

constexpr Work tile_product_work{70};
constexpr int64_t lstm_unit_instructions = 400;

Constant constant_of(const Operation& operation, int index) {
  return operation.input(index).constant.value();
}

Constant packed_floats(const Operation& operation, const RecurrentSize& size, bool has_hidden_biases) {
  // Each has a run of floats for each unit of each gate.
  std::vector<Constant> parts;
  for (const int index : {1, 3, 2}) parts.push_back(constant_of(operation, index));
  if (has_hidden_biases) parts.push_back(constant_of(operation, 5));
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

Kernel float_kernel(const Operation& operation, const Recurrent& op, const RecurrentSize& size,
                    Field sequence) {
  const bool is_gru = op.kind == Recurrent::Kind::gru;
  const char* squash = op.activation == Unary::Kind::tanh       ? "SNUG_SQUASH_TANH"
                       : op.activation == Unary::Kind::logistic ? "SNUG_SQUASH_LOGISTIC"
                                                                : "SNUG_SQUASH_RELU";
  const int64_t tile_instructions = size.gates * (200 + 21 * (size.inputs + size.units));
  Kernel kernel = file_kernel(
      "recurrent_f32",
      {std::move(sequence),
       {"inputs", size.inputs},
       {"units", size.units},
       {"gates", size.gates},
       {"kind", is_gru                             ? "SNUG_GRU"
                : op.kind == Recurrent::Kind::lstm ? "SNUG_LSTM"
                                                   : "SNUG_RNN"},
       {"squash", squash},
       {"resets_after_product", op.resets_after_product},
       {"cell_clip", op.cell_clip}},
      {ceil_div(size.units, float_tile_units) * tile_instructions + size.units * size.gates * 130},
      packed_floats(operation, size, is_gru));
  if (is_gru && !op.resets_after_product) kernel.scratch_bytes = size.units * float_bytes;
  return kernel;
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
Kernel tile_product(const KernelLookup& lookup, const Tensor& weights, int64_t gates, int64_t tile_units) {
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
  return std::ranges::min(lookup.find_stages(layer), {},
                          [&](const Kernel& kernel) { return lookup.cycles_of(kernel); });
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

Parameter gates_parameter(const std::array<Multiplier, 4>& multipliers, bool is_wide) {
  Parameter::List entries;
  for (const Multiplier multiplier : multipliers) {
    const WideMultiplier wide = to_wide(multiplier);
    entries.push_back(is_wide ? Fields{{"fraction", wide.fraction}, {"shift", wide.shift}}
                              : multiplier_parameter(multiplier));
  }
  return learned(entries);
}

Kernels int8_lstm_kernels(const Operation& operation, const KernelLookup& lookup, const RecurrentSize& size,
                          const Fields& shared, const Constant& table) {
  const int64_t rows = size.gates * size.units;
  const int32_t hidden_zero_point = operation.input(4).quantization.zero_point;
  const std::vector<int32_t> of_input = folded_biases(
      operation.input(1), rows, operation.input().quantization.zero_point, constant_of(operation, 3));
  const std::vector<int32_t> of_hidden = folded_biases(operation.input(2), rows, hidden_zero_point);
  std::vector<int32_t> biases;
  for (int64_t unit = 0; unit < size.units; ++unit) {
    for (int64_t row = unit; row < rows; row += size.units)
      biases.insert(biases.end(), {of_input[row], of_hidden[row]});
  }
  const Constant own_weights = joined_constant({table, owned_constant(biases)});

  Kernels kernels;
  for (const int64_t tile_units : tile_sizes(size.units, size.gates)) {
    const Kernel first = tile_product(lookup, operation.input(1), size.gates, tile_units);
    const Kernel second = tile_product(lookup, operation.input(2), size.gates, tile_units);
    StagedKernel staged("portable", "lstm_s8", own_weights);
    staged.add("input_product", &first);
    staged.add("hidden_product", &second);
    const int64_t tiles = size.units / tile_units;
    Fields fields = shared;
    fields.insert(
        fields.end(),
        {{"tiles", tiles}, {"tile_units", tile_units}, {"limits", limits_parameter(hidden_zero_point, {})}});
    Kernel& kernel =
        kernels.emplace_back(staged.finish("lstm on " + first.name, std::move(fields),
                                           2 * size.gates * tile_units * element_bytes(DType::int32)));
    const Work step = tiles * (2 * tile_product_work + first.work({}) + second.work({})) +
                      Work{size.units * lstm_unit_instructions};
    kernel.work = [step](CallShape call) { return Work{60} + call.rows * step; };
  }
  return kernels;
}

Kernels integer_lstm_kernels(const Operation& operation, const KernelLookup& lookup,
                             const RecurrentSize& size, Field sequence) {
  const LstmScaling scaling = lstm_scaling(*operation.graph, *operation.node);
  const bool is_wide = operation.input().type == DType::int16;
  const Constant table =
      owned_constant(std::vector(ops::sigmoid_table().begin(), ops::sigmoid_table().end()));
  Fields fields = {std::move(sequence),
                   {"cell", learned(Fields{{"update", multiplier_parameter(scaling.update)},
                                           {"output", multiplier_parameter(scaling.output)},
                                           {"min", scaling.cell.min},
                                           {"max", scaling.cell.max},
                                           {"factor", scaling.cell_factor},
                                           {"shift", scaling.cell_shift}})},
                   {"of_input", gates_parameter(scaling.of_input, is_wide)},
                   {"of_hidden", gates_parameter(scaling.of_hidden, is_wide)}};
  if (!is_wide) return int8_lstm_kernels(operation, lookup, size, fields, table);
  fields.insert(fields.end(), {{"inputs", size.inputs}, {"units", size.units}});
  return {
      file_kernel("lstm_s16", std::move(fields),
                  {size.units * (2 * lstm_unit_instructions + 5 * size.gates * (size.inputs + size.units))},
                  joined_constant({table, constant_of(operation, 3), constant_of(operation, 1),
                                   constant_of(operation, 2)}))};
}

Kernel float_svdf_kernel(const Operation& operation, Phase phase, const SvdfSize& size, const Field& sizes) {
  const auto kernel = [&](const std::string& part, Fields fields, int64_t depth, Constant weights) {
    Kernel made = file_kernel("svdf_f32", std::move(fields), {size.batch * size.filters * (20 + 5 * depth)},
                              std::move(weights));
    made.function = fmt::format("snug_svdf_{}_f32", part);
    return made;
  };
  if (phase == Phase::accumulate)
    return kernel("push", {sizes}, size.inputs + size.memory, constant_of(operation, 1));
  const Constant biases =
      operation.inputs() > 4 ? constant_of(operation, 4) : owned_constant(std::vector<float>(size.units));
  return kernel("sum", {sizes, {"range", range_parameter(real_clamp(operation.op<Svdf>().activation))}},
                size.memory, joined_constant({constant_of(operation, 2), biases}));
}

Kernels svdf_push_kernels(const Operation& operation, const KernelLookup& lookup, const SvdfSize& size,
                          const Field& sizes) {
  const Multiplier multiplier = svdf_scaling(*operation.graph, *operation.node).feature;
  const Tensor& history = operation.input(3);
  const Constant feature_biases = owned_constant(
      folded_biases(operation.input(1), size.filters, operation.input().quantization.zero_point));
  Kernels kernels;
  for (const int64_t tile_filters : tile_sizes(size.filters, 1)) {
    const Kernel product = tile_product(lookup, operation.input(1), 1, tile_filters);
    StagedKernel staged("portable", "svdf_push", feature_biases);
    staged.add("product", &product);
    Kernel& kernel =
        kernels.emplace_back(staged.finish("svdf on " + product.name,
                                           {sizes,
                                            {"tile_filters", tile_filters},
                                            {"multiplier", multiplier_parameter(multiplier)},
                                            {"zero_point", learned(history.quantization.zero_point)}},
                                           tile_filters * element_bytes(DType::int32)));
    const Work item =
        size.filters / tile_filters * (tile_product_work + product.work({})) + Work{40 * size.filters};
    kernel.work = [all = Work{80 + history.size_bytes()} + size.batch * item](CallShape) { return all; };
  }
  return kernels;
}

Kernel svdf_sum_kernel(const Operation& operation, const SvdfSize& size, const Field& sizes) {
  const Tensor &history = operation.input(3), &output = operation.output();
  const Constant biases =
      owned_constant(folded_biases(operation.input(2), size.units, history.quantization.zero_point,
                                   operation.inputs() > 4 ? constant_of(operation, 4) : Constant()));
  const int64_t product_instructions = history.type == DType::int16 ? 2 : 5;
  return file_kernel(
      "svdf_sum",
      {sizes,
       {"multiplier", multiplier_parameter(svdf_scaling(*operation.graph, *operation.node).output)},
       {"limits", limits_parameter(output.quantization.zero_point,
                                   activation_clamp(operation.op<Svdf>().activation, output))}},
      {size.batch * (55 * size.units + product_instructions * size.filters * size.memory)},
      joined_constant({biases, constant_of(operation, 2)}));
}

}  // namespace

Kernels kernels_for(const SvdfLayer& layer, const KernelLookup& lookup) {
  const Operation& operation = layer.operation;
  const SvdfSize size = svdf_size(*operation.graph, *operation.node);
  const DType history_type = operation.input(3).type;
  const Field sizes = {"size", Fields{{"batch", size.batch},
                                      {"inputs", size.inputs},
                                      {"filters", size.filters},
                                      {"memory", size.memory},
                                      {"rank", operation.op<Svdf>().rank},
                                      {"value_bytes", element_bytes(history_type)}}};
  const bool pushes = layer.phase == Phase::accumulate;
  Kernels kernels = history_type == DType::float32
                        ? Kernels{float_svdf_kernel(operation, layer.phase, size, sizes)}
                    : pushes ? svdf_push_kernels(operation, lookup, size, sizes)
                             : Kernels{svdf_sum_kernel(operation, size, sizes)};
  for (Kernel& kernel : kernels) kernel.in_place = pushes;
  return kernels;
}

Kernels kernels_for(const RecurrentLayer& layer, const KernelLookup& lookup) {
  const Operation& operation = layer.operation;
  const RecurrentSize size = recurrent_size(*operation.graph, *operation.node);
  const Field sequence = {"sequence", Fields{{"steps", size.steps},
                                             {"batch", size.batch},
                                             {"hidden_bytes", layer.hidden_bytes},
                                             {"cell_bytes", layer.cell_bytes}}};
  Kernels kernels = operation.input().type == DType::float32
                        ? Kernels{float_kernel(operation, operation.op<Recurrent>(), size, sequence)}
                        : integer_lstm_kernels(operation, lookup, size, sequence);
  // The rows after the last step hold cell states, and take no work.
  for (Kernel& kernel : kernels) {
    kernel.work = [of_steps = kernel.work, step_rows = int64_t{size.steps} * size.batch](CallShape call) {
      return of_steps({std::min(call.rows, step_rows), call.adjacent_input_rows});
    };
  }
  return kernels;
}

}  // namespace snugc::portable

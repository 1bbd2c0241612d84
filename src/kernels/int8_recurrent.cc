#include "kernels/int8_recurrent.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "kernels/runtime.h"
#include "kernels/stages.h"
#include "ops/elements.h"
#include "ops/transcendental.h"

namespace snugc {
namespace {

constexpr int64_t sums_on_stack = 32;  // SNUG_SUMS_ON_STACK
constexpr int64_t sum_bytes = 4;
constexpr Work tile_product_work{55};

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

// The size of the fewest tiles, so that the last has little padding. Dense kernels make four sums at a time.
int64_t tile_size(int64_t units, int64_t most_units, int64_t gates) {
  const int64_t size = ceil_div(units, ceil_div(units, most_units));
  return size == units ? size : round_up(size * gates, 4) / gates;
}

// The stage for snug_tile_product(), given int8 weights [gates, units, depth]. A tile's sums are [units,
// gates].
Kernel tile_product(const KernelLookup& lookup, const Tensor& weights, int64_t gates, int64_t tile_units) {
  const int64_t units = weights.shape[0] / gates, depth = weights.shape[1],
                tiles = ceil_div(units, tile_units);
  const Constant source = weights.constant.value();
  const Constant tiled =
      piecewise_constant(fmt::format("tile({})", source.description()), gates * tile_units * tiles, depth,
                         [=](int64_t piece, std::span<uint8_t> out) {
                           const int64_t sum = piece / tiles, unit = piece % tiles * tile_units + sum / gates;
                           if (unit < units) source.read((sum % gates * units + unit) * depth, out);
                         });
  const PartialDenseLayer layer{static_cast<int>(tiles), static_cast<int>(depth),
                                static_cast<int>(gates * tile_units), tiled};
  return std::ranges::min(lookup.find_stages(layer), {},
                          [&](const Kernel& kernel) { return lookup.cycles_of(kernel); });
}

Kernel with_loop(Kernel kernel, const TileLoop& loop) {
  Source source = *kernel.source;
  source.name += " " + loop.source->name;
  source.callees.push_back(loop.source);
  kernel.source = std::make_shared<Source>(std::move(source));
  return kernel;
}

}  // namespace

Field sequence_field(const RecurrentLayer& layer) {
  const RecurrentSize size = recurrent_size(*layer.operation.graph, *layer.operation.node);
  return {"sequence", Fields{{"steps", size.steps},
                             {"batch", size.batch},
                             {"hidden_bytes", layer.hidden_bytes},
                             {"cell_bytes", layer.cell_bytes}}};
}

Field svdf_size_field(const Operation& operation) {
  const SvdfSize size = svdf_size(*operation.graph, *operation.node);
  return {"size", Fields{{"batch", size.batch},
                         {"inputs", size.inputs},
                         {"filters", size.filters},
                         {"memory", size.memory},
                         {"rank", operation.op<Svdf>().rank},
                         {"value_bytes", element_bytes(operation.input(3).type)}}};
}

std::vector<int32_t> lstm_biases(const Operation& operation, int weights_index) {
  const Tensor& weights = operation.input(weights_index);
  const bool is_of_input = weights_index == 1;
  return folded_biases(weights, weights.shape[0],
                       operation.input(is_of_input ? 0 : 4).quantization.zero_point,
                       is_of_input ? operation.input(3).constant.value() : Constant());
}

std::vector<int32_t> svdf_feature_biases(const Operation& operation) {
  return folded_biases(operation.input(1), operation.input(1).shape[0],
                       operation.input().quantization.zero_point);
}

std::vector<int32_t> svdf_time_biases(const Operation& operation) {
  return folded_biases(operation.input(2), operation.output().shape[1],
                       operation.input(3).quantization.zero_point,
                       operation.inputs() > 4 ? operation.input(4).constant.value() : Constant());
}

Constant sigmoid_lines() {
  const std::array<uint16_t, 256>& table = ops::sigmoid_table();
  const auto line = [](int32_t from, int32_t to) { return (from - 32768) * 65536 + to - from; };
  std::vector<int32_t> words = {line(table[0], table[0])};
  for (size_t entry = 0; entry < table.size(); ++entry)
    words.push_back(line(table.at(entry), table.at(std::min(entry + 1, table.size() - 1))));
  return owned_constant(words);
}

Kernels staged_lstm_kernels(const RecurrentLayer& layer, const KernelLookup& lookup, const Constant& table,
                            const std::function<TileLoop(int64_t tile_units)>& gates_for) {
  const Operation& operation = layer.operation;
  const int64_t units = layer.hidden_bytes, unit_sums = int64_t{2} * gate_count;
  const std::vector<int32_t> of_input = lstm_biases(operation, 1), of_hidden = lstm_biases(operation, 2);
  std::vector<int32_t> biases;
  for (int64_t unit = 0; unit < units; ++unit) {
    for (int64_t row = unit; row < gate_count * units; row += units)
      biases.insert(biases.end(), {of_input[row], of_hidden[row]});
  }
  const Constant own_weights = joined_constant({owned_constant(biases), table});

  // Larger tiles take scratch, and fewer calls.
  Kernels kernels;
  for (const int64_t most_sums : {sums_on_stack, 4 * sums_on_stack}) {
    const int64_t tile_units = tile_size(units, most_sums / unit_sums, gate_count);
    const Kernel first = tile_product(lookup, operation.input(1), gate_count, tile_units);
    const Kernel second = tile_product(lookup, operation.input(2), gate_count, tile_units);
    StagedKernel staged("portable", "lstm_s8", own_weights);
    staged.add("input_product", &first);
    staged.add("hidden_product", &second);
    TileLoop gates = gates_for(tile_units);
    gates.rule.insert(gates.rule.begin(), {"tile_units", tile_units});
    const int64_t tile_sums = tile_units * unit_sums;
    Kernel& kernel = kernels.emplace_back(
        with_loop(staged.finish("lstm on " + first.name,
                                {sequence_field(layer), {"gates", gates.function}, {"rule", gates.rule}},
                                tile_sums > sums_on_stack ? tile_sums * sum_bytes : 0),
                  gates));
    const Work tile =
        2 * tile_product_work + Work{30 + tile_sums} + first.work({}) + second.work({}) + gates.per_call;
    const Work step = Work{110} + ceil_div(units, tile_units) * tile + units * gates.per_result;
    kernel.work = [step](CallShape call) { return Work{40} + call.rows * step; };
    if (tile_units == units) break;
  }
  return kernels;
}

Kernel staged_svdf_kernel(const Operation& operation, const KernelLookup& lookup, const TileLoop& append) {
  const SvdfSize size = svdf_size(*operation.graph, *operation.node);
  const int64_t tile_filters = tile_size(size.filters, sums_on_stack, 1);
  const Kernel product = tile_product(lookup, operation.input(1), 1, tile_filters);
  StagedKernel staged("portable", "svdf_push", owned_constant(svdf_feature_biases(operation)));
  staged.add("product", &product);
  Fields rule = append.rule;
  rule.insert(rule.begin(), svdf_size_field(operation));
  Kernel kernel = with_loop(
      staged.finish("svdf on " + product.name,
                    {{"append", append.function}, {"rule", rule}, {"tile_filters", tile_filters}}, 0),
      append);
  const Work tile = tile_product_work + Work{25 + tile_filters} + product.work({}) + append.per_call;
  const Work item = ceil_div(size.filters, tile_filters) * tile + size.filters * append.per_result;
  const Work all = Work{80} + lookup.copy_work(operation.input(3).size_bytes()) + size.batch * item;
  kernel.work = [all](CallShape) { return all; };
  kernel.in_place = true;
  return kernel;
}

Narrowing svdf_narrowing(const SvdfLayer& layer) {
  const Operation& operation = layer.operation;
  const SvdfScaling scaling = svdf_scaling(*operation.graph, *operation.node);
  const Tensor &history = operation.input(3), &output = operation.output();
  if (layer.phase == Phase::accumulate)
    return {scaling.feature, history.quantization.zero_point, limits_of(history.type)};
  return {scaling.output, output.quantization.zero_point,
          activation_clamp(operation.op<Svdf>().activation, output)};
}

Kernel svdf_items_kernel(std::string name, const SvdfLayer& layer, const KernelLookup& lookup,
                         const SourceRef& routine, Constant weights, Work item) {
  const SvdfSize size = svdf_size(*layer.operation.graph, *layer.operation.node);
  const Tensor& history = layer.operation.input(3);
  const bool pushes = layer.phase == Phase::accumulate;
  const int64_t history_bytes = history.size_bytes() / size.batch;
  const Work all =
      Work{30} + lookup.copy_work(pushes ? history.size_bytes() : 0) + size.batch * (Work{14} + item);
  return {.name = std::move(name),
          .function = "snug_svdf_items",
          .parameters = {{"routine", routine->name},
                         {"batch", size.batch},
                         {"input_bytes", pushes ? size.inputs : history_bytes},
                         {"output_bytes", pushes ? history_bytes : size.units},
                         {"dropped_bytes", pushes ? element_bytes(history.type) : 0}},
          .source = calling(runtime_source("common/svdf_items"), {routine}),
          .weights = std::move(weights),
          .work = [all](CallShape) { return all; },
          .in_place = pushes};
}

}  // namespace snugc

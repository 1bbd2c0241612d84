// Recurrent layers of floats. Their gates are small dense layers, a chunk of units at a time.
#include "ops/recurrent.h"

#include "base/integers.h"
#include "base/text.h"
#include "kernels/int8_recurrent.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/floats/tiles.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

constexpr int64_t float_bytes = sizeof(float);
constexpr int64_t lean_chunk_units = 8;

bool resets_first(const Recurrent& op) { return op.kind == Recurrent::Kind::gru && !op.resets_after_product; }

// The gates of one call of snug_find_gates().
struct Find {
  int64_t first_unit, units, first_gate, gates;
};

// Of [gates, units, anything]. Units beyond the last are zeros.
Constant rows_of(const Constant& all, const RecurrentSize& size, Find find) {
  const int64_t row_bytes = all.size_bytes() / (size.gates * size.units);
  const int64_t real = std::min(find.units, size.units - find.first_unit);
  std::vector<Constant> parts;
  for (int64_t gate = find.first_gate; gate < find.first_gate + find.gates; ++gate) {
    parts.push_back(part_of(all, (gate * size.units + find.first_unit) * row_bytes, real * row_bytes));
    if (real < find.units) parts.push_back(filled_constant((find.units - real) * row_bytes));
  }
  return joined_constant(std::move(parts));
}

// The product of one find with the input, or with the hidden state.
FloatTiles product_of(const Operation& operation, const KernelLookup& lookup, bool is_hidden, Find find) {
  const RecurrentSize size = recurrent_size(*operation.graph, *operation.node);
  const int64_t depth = is_hidden ? size.units : size.inputs;
  const auto rows = [&](int index) { return rows_of(operation.input(index).constant.value(), size, find); };
  const std::optional<int> hidden_biases = hidden_biases_input(*operation.node);
  ConvLayer dense;
  dense.input.channels = static_cast<int>(depth);
  dense.output.channels = static_cast<int>(find.gates * find.units);
  dense.arithmetic = Arithmetic::float32;
  dense.range = real_clamp(Activation::none);
  dense.weights = rows(is_hidden ? 2 : 1);
  if (!is_hidden || hidden_biases) dense.float_bias = rows(is_hidden ? *hidden_biases : 3);
  return {dense, lookup, {1, true, depth, depth}};
}

// Of snug_lstm_chunk() and its kin, for so many vectors of units.
Work squashing_work(const KernelLookup& lookup, int64_t gates, int64_t vectors) {
  const int64_t squashes = gates == 4 ? 5 : gates;
  return Work{60 + 45 * gates} +
         vectors * (squashes * (lane_work(lookup, 12 + squash_instructions, 1)) + Work{8 * gates});
}

Kernel recurrent_kernel(const RecurrentLayer& layer, const KernelLookup& lookup, int64_t chunk_units) {
  const Operation& operation = layer.operation;
  const RecurrentSize size = recurrent_size(*operation.graph, *operation.node);
  const int64_t found_gates = resets_first(operation.op<Recurrent>()) ? 1 : size.gates;
  const int64_t chunks = ceil_div(size.units, chunk_units), finds = chunks * size.gates / found_gates;
  const FloatTiles on_input = product_of(operation, lookup, false, {0, chunk_units, 0, found_gates});
  const FloatTiles on_hidden = product_of(operation, lookup, true, {0, chunk_units, 0, found_gates});

  std::vector<Constant> parts;
  for (int64_t unit = 0; unit < size.units; unit += chunk_units) {
    for (int64_t gate = 0; gate < size.gates; gate += found_gates) {
      for (const bool is_hidden : {false, true}) {
        const FloatTiles product =
            product_of(operation, lookup, is_hidden, {unit, chunk_units, gate, found_gates});
        parts.insert(parts.end(), {product.records(), product.panels()});
      }
    }
  }
  parts.push_back(on_hidden.room());
  const Constant all = joined_constant(std::move(parts));

  Kernel kernel = bare_recurrent_kernel(layer, chunk_units);
  kernel.name = on_hidden.name() + " recurrent";
  kernel.parameters.insert(kernel.parameters.end(),
                           {{"on_input", on_input.parameter()}, {"on_hidden", on_hidden.parameter()}});
  std::vector<SourceRef> callees = on_input.sources();
  callees.insert(callees.end(), on_hidden.sources().begin(), on_hidden.sources().end());
  kernel.source = calling(kernel.source, std::move(callees));
  const std::string description =
      fmt::format("pack({}, {})", operation.input(1).constant.value().description(),
                  operation.input(2).constant.value().description());
  kernel.weights = in_words({description, all.size_bytes(),
                             [all](int64_t offset, std::span<uint8_t> out) { all.read(offset, out); }},
                            float_bytes);
  if (lookup.float_unit() == FloatUnit::avx) kernel.weights_alignment_bytes = 64;
  const Work step = Work{120} + lookup.copy_work(size.steps > 1 ? layer.hidden_bytes : 0) +
                    finds * (Work{55} + on_input.work(1, 1, size.inputs) + on_hidden.work(1, 1, size.units)) +
                    chunks * squashing_work(lookup, size.gates, ceil_div(chunk_units, float_lanes(lookup)));
  kernel.work = [step](CallShape call) { return Work{40} + call.rows * step; };
  return kernel;
}

}  // namespace

Kernel bare_recurrent_kernel(const RecurrentLayer& layer, int64_t chunk_units) {
  const Operation& operation = layer.operation;
  const auto& op = operation.op<Recurrent>();
  const RecurrentSize size = recurrent_size(*operation.graph, *operation.node);
  const int64_t terms = 2 * size.gates * chunk_units;
  return {.function = "snug_float_recurrent",
          .parameters = {sequence_field(layer),
                         {"inputs", size.inputs},
                         {"units", size.units},
                         {"gates", size.gates},
                         {"chunk_units", chunk_units},
                         {"kind", op.kind == Recurrent::Kind::gru    ? "SNUG_GRU"
                                  : op.kind == Recurrent::Kind::lstm ? "SNUG_LSTM"
                                                                     : "SNUG_RNN"},
                         {"squash", op.activation == Unary::Kind::tanh       ? "SNUG_SQUASH_TANH"
                                    : op.activation == Unary::Kind::logistic ? "SNUG_SQUASH_LOGISTIC"
                                                                             : "SNUG_SQUASH_RELU"},
                         {"resets_first", resets_first(op)},
                         {"cell_clip", op.cell_clip}},
          .source = runtime_source("floats/recurrent"),
          .scratch_bytes = ((resets_first(op) ? size.units : 0) + terms) * float_bytes};
}

// A larger chunk takes more scratch, and saves calls. Chunks are as even as whole vectors allow.
Kernels float_kernels(const RecurrentLayer& layer, const KernelLookup& lookup) {
  const int64_t units = recurrent_size(*layer.operation.graph, *layer.operation.node).units;
  const auto chunk_of = [&](int64_t most) {
    return std::min({units, most, round_up(ceil_div(units, ceil_div(units, most)), float_lanes(lookup))});
  };
  Kernels kernels = {recurrent_kernel(layer, lookup, chunk_of(lean_chunk_units))};
  if (units > lean_chunk_units && float_lanes(lookup) > 1)
    kernels.push_back(recurrent_kernel(layer, lookup, chunk_of(32)));
  return kernels;
}

}  // namespace snugc::portable

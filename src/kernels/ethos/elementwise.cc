// Functions of one value and of two.
#include "kernels/ethos/parts.h"
#include "ops/elements.h"
#include "ops/scaling.h"

namespace snugc::ethos {
namespace {

using Kind = Operation::Kind;

constexpr int64_t most_row_operations = 16;

// For operands of one shape, whose order within a row is then of no account. Such a row is taken as pixels
// of one brick, or half of one, if it divides so.
Answer on_whole_rows(std::string name, Operation op, int64_t row_elements,
                     std::vector<uint8_t> constants = {}) {
  const int64_t depth = row_elements % brick_channels == 0 ? brick_channels
                        : row_elements % 8 == 0            ? 8
                                                           : row_elements;
  op.shape = {1, row_elements / depth, depth};
  op.output.place = Map::Place::output;
  if (op.second) op.second->input = 1;
  Job job{.constants = std::move(constants)};
  job.output_view = {View::Kind::shared};
  job.input_views.assign(op.second ? 2 : 1, job.output_view);
  job.operations = [op, row_elements](Range rows) -> std::vector<Operation> {
    Operation placed = op;
    placed.shape.height = rows.size();
    placed.second_shape = placed.shape;
    for (Map* map : {&placed.input, &placed.output, placed.second ? &*placed.second : &placed.input}) {
      map->row_step_bytes = row_elements * map->element_bytes;
      map->offset_bytes = rows.first * map->row_step_bytes;
      map->pixel_step_bytes = op.shape.depth * map->element_bytes;
      map->is_bricks = op.shape.depth == brick_channels;
    }
    return {placed};
  };
  return {std::move(name), std::move(job)};
}

// ---- Two values ----

struct Pair {
  Binary::Kind kind = Binary::Kind::add;
  int element_bytes = 1;
  std::array<int32_t, 2> zero_points{};
  int32_t output_zero_point = 0;
  BinaryScaling scaling;
  Clamp clamp;
  Loops rows;  // with each input's stride in rows
  Loops runs;  // and within a row in elements, the innermost included
};

// With the pair's first input as `input`, and its other as `second`.
std::optional<Operation> arithmetic_of(const Pair& pair) {
  Operation op{.second = Map{}, .least = pair.clamp.min, .most = pair.clamp.max};
  op.input.element_bytes = op.second->element_bytes = op.output.element_bytes = pair.element_bytes;
  if (pair.kind == Binary::Kind::minimum || pair.kind == Binary::Kind::maximum) {
    op.kind = pair.kind == Binary::Kind::minimum ? Kind::minimum : Kind::maximum;
    return op;
  }
  op.input.zero_point = pair.zero_points[0];
  op.second->zero_point = pair.zero_points[1];
  op.output.zero_point = pair.output_zero_point;
  op.scale = scale_of(pair.scaling.output);
  if (pair.kind == Binary::Kind::mul) {
    op.kind = Kind::multiply;
    return may_wrap(int64_t{1} << (pair.element_bytes == 1 ? 16 : 30), pair.scaling.output)
               ? std::nullopt
               : std::optional(op);
  }
  // The operand with the larger step is always halved.
  const Multiplier half = to_multiplier(0.5);
  if (pair.scaling.first != half && pair.scaling.second != half) return std::nullopt;
  op.kind = pair.kind == Binary::Kind::add ? Kind::add : Kind::subtract;
  op.scaled_operand = pair.scaling.second == half ? 1 : 2;
  op.operand_scale = scale_of(op.scaled_operand == 1 ? pair.scaling.first : pair.scaling.second);
  op.operand_scale.shift -= headroom_bits(pair.kind, pair.element_bytes == 1 ? DType::int8 : DType::int16);
  return op;
}

bool is_whole(const Pair& pair, int input) {
  const auto advances = [&](const Loop& loop) { return loop.extent == 1 || loop.strides[input] != 0; };
  return std::ranges::all_of(pair.rows, advances) && std::ranges::all_of(pair.runs, advances);
}

// Only the second operand can be broadcast, but the two can be swapped.
Answer broadcast(std::string name, Operation op, const Pair& pair) {
  const int whole = is_whole(pair, 0) ? 0 : 1, other = 1 - whole;
  if (!is_whole(pair, whole)) return refusal("both of its inputs are broadcast");
  op.is_reversed = whole == 1;
  if (op.is_reversed) std::swap(op.input, op.second.value());
  op.input.input = whole;
  op.second.value().input = other;
  op.output.place = Map::Place::output;

  Loops outer = pair.runs;
  const Loop channels = take_innermost(outer, 2), columns = take_innermost(outer, 2);
  if (iterations(outer) > most_row_operations) return refusal("it broadcasts along too many axes");
  const auto extent = [other](const Loop& loop) { return loop.strides[other] == 0 ? 1 : loop.extent; };
  const int64_t row_elements = iterations(pair.runs);
  const int64_t other_row_elements = position_of(pair.runs, other, row_elements - 1) + 1;
  const auto operations = [=, row_loops = pair.rows](Range rows) {
    const auto place = [](Map& map, int64_t offset, int64_t row_step, int64_t pixel_step) {
      map.offset_bytes = offset * map.element_bytes;
      map.row_step_bytes = row_step * map.element_bytes;
      map.pixel_step_bytes = pixel_step * map.element_bytes;
    };
    std::vector<Operation> all;
    for (const Stretch& stretch : stretches_of(
             rows, [&](int64_t row) { return position_of(row_loops, other, row); },
             [](int64_t step) { return step == 0 || step == 1; })) {
      for (int64_t turn = 0; turn < iterations(outer); ++turn) {
        Operation& placed = all.emplace_back(op);
        placed.shape = {stretch.rows.size(), columns.extent, channels.extent};
        placed.second_shape = {stretch.step == 0 ? 1 : stretch.rows.size(), extent(columns),
                               extent(channels)};
        for (Map* map : {&placed.input, &placed.output})
          place(*map, stretch.rows.first * row_elements + position_of(outer, whole, turn), row_elements,
                channels.extent);
        place(placed.second.value(), stretch.position * other_row_elements + position_of(outer, other, turn),
              other_row_elements, extent(channels));
      }
    }
    return all;
  };
  return {std::move(name), {operations}};
}

Answer answer_of(const Pair& pair) {
  constexpr const char* names[] = {"add", "subtract", "multiply", "minimum", "maximum"};
  if (pair.kind > Binary::Kind::maximum) return refusal();
  const std::optional<Operation> op = arithmetic_of(pair);
  if (!op) return refusal("the NPU cannot round as the reference does at its scales");
  const char* name = names[static_cast<int>(pair.kind)];
  return is_whole(pair, 0) && is_whole(pair, 1) ? on_whole_rows(name, *op, iterations(pair.runs))
                                                : broadcast(name, *op, pair);
}

bool is_quantized(const Tensor& tensor) {
  return (tensor.type == DType::int8 || tensor.type == DType::int16) &&
         tensor.quantization.scales.size() == 1 &&
         (tensor.type == DType::int8 || tensor.quantization.zero_point == 0);
}

bool are_quantized(const snugc::Operation& operation) {
  return is_quantized(operation.output()) && std::ranges::all_of(operation.node->inputs, [&](TensorId id) {
           return is_quantized(operation.graph->tensors[id]);
         });
}

Answer answer_of(const snugc::Operation& operation, const Loops& rows, Loops runs, const Loop& run) {
  const Binary& binary = operation.op<Binary>();
  if (binary.kind > Binary::Kind::maximum || !are_quantized(operation)) return refusal();
  runs.push_back(run);
  return answer_of({binary.kind,
                    element_bytes(operation.output().type),
                    {operation.input(0).quantization.zero_point, operation.input(1).quantization.zero_point},
                    operation.output().quantization.zero_point,
                    binary_scaling(*operation.graph, *operation.node),
                    activation_clamp(binary.activation, operation.output()),
                    rows,
                    std::move(runs)});
}

// ---- One value. A pool of one tap is the NPU's copy. ----

Operation copy_for(const snugc::Operation& operation) {
  Operation op{.has_wide_sums = operation.input().type == DType::int16};
  op.input.element_bytes = element_bytes(operation.input().type);
  op.output.element_bytes = element_bytes(operation.output().type);
  return op;
}

Answer rescaled(const snugc::Operation& operation, Multiplier multiplier, Clamp clamp, int64_t row_elements) {
  Operation op = copy_for(operation);
  if (may_wrap(int64_t{1} << 8 * op.input.element_bytes, multiplier))
    return refusal("its output's step is too fine");
  op.input.zero_point = operation.input().quantization.zero_point;
  op.output.zero_point = operation.output().quantization.zero_point;
  op.scale = scale_of(multiplier);
  op.least = clamp.min;
  op.most = clamp.max;
  return on_whole_rows("rescale", op, row_elements);
}

// The table has the start and the rise of each of 512 straight pieces.
Answer along_curve(const snugc::Operation& operation, int64_t row_elements) {
  const ops::Curve curve = unary_curve(*operation.graph, *operation.node);
  std::vector<int16_t> pieces;
  for (size_t piece = 0; piece + 1 < curve.size(); ++piece) {
    const int rise = curve[piece + 1] - curve[piece];
    if (rise < INT16_MIN || rise > INT16_MAX) return refusal("its curve is too steep");
    pieces.insert(pieces.end(), {curve[piece], static_cast<int16_t>(rise)});
  }
  Operation op = copy_for(operation);
  op.table_bytes = {0, 2 * std::ssize(pieces)};
  return on_whole_rows("table", op, row_elements, owned_constant(pieces).all_bytes());
}

}  // namespace

Answer answer_for(const BinaryLayer& layer) {
  constexpr int64_t endless = int64_t{1} << 31;
  Pair pair{layer.multiplies  ? Binary::Kind::mul
            : layer.subtracts ? Binary::Kind::sub
                              : Binary::Kind::add,
            1,
            {layer.first_zero_point, layer.second_zero_point},
            layer.output_zero_point,
            layer.scaling,
            layer.clamp,
            {},
            {{layer.row_bytes, {1, 1}}}};
  if (layer.vector_bytes > 0) {
    pair.rows = {{endless, {layer.vector_rows, 1}}, {layer.vector_rows, {1, 0}}};
    pair.runs = {{layer.row_bytes / layer.vector_bytes, {layer.vector_bytes, 0}},
                 {layer.vector_bytes, {1, 1}}};
  }
  return answer_of(pair);
}

Answer answer_for(const BroadcastLayer& layer) {
  return answer_of(layer.operation, layer.rows, layer.runs, layer.run);
}

Answer answer_for(const MapLayer& layer) {
  const snugc::Operation& operation = layer.operation;
  const Operator& op = operation.node->op;
  if (!is_one_of<Binary, Unary, Convert>(op) || !are_quantized(operation)) return refusal();
  if (std::holds_alternative<Binary>(op)) {
    const auto stride = [&](int input) -> int64_t {
      return layer.inputs[input].form <= MapLayer::Input::Form::vector ? 1 : 0;
    };
    return answer_of(operation, layer.rows, layer.runs, {layer.length, {stride(0), stride(1)}});
  }
  const int64_t row_elements = iterations(layer.runs) * layer.length;
  if (std::holds_alternative<Convert>(op))
    return rescaled(operation, scale_ratio(*operation.graph, *operation.node), limits_of(layer.output),
                    row_elements);
  using enum Unary::Kind;
  const Unary::Kind kind = std::get<Unary>(op).kind;
  if (kind == logistic || kind == tanh || kind == leaky_relu || kind == abs)
    return refusal("the NPU cannot round it as the reference does in int16");
  if (!is_ramp(kind)) return along_curve(operation, row_elements);
  const RampScaling scaling = ramp_scaling(*operation.graph, *operation.node);
  return rescaled(operation, scaling.positive, scaling.clamp, row_elements);
}

Answer answer_for(const LookupLayer& layer) {
  // The NPU's table starts at -128.
  std::vector<uint8_t> table = layer.table.all_bytes();
  std::ranges::rotate(table, table.begin() + std::ssize(table) / 2);
  const Operation op{.table_bytes = {0, std::ssize(table)}};
  return on_whole_rows("table", op, layer.row_bytes, std::move(table));
}

}  // namespace snugc::ethos

#include "kernels/s16/elementwise.h"

#include <algorithm>
#include <optional>

#include "kernels/drivers.h"
#include "kernels/parameters.h"
#include "kernels/runtime.h"
#include "ops/elements.h"

namespace snugc::s16 {
namespace {

using Kind = Function::Kind;
using Form = MapLayer::Input::Form;

constexpr int32_t half = 1 << 30;        // as a fraction
constexpr int most_headroom_bits = 15;   // of a value less its zero point
constexpr int64_t least_run_values = 4;  // or a call costs more than it saves

bool describe(const Binary& op, const Operation& operation, Function& function) {
  switch (op.kind) {
    case Binary::Kind::add: function.kind = Kind::add; break;
    case Binary::Kind::sub: function.kind = Kind::sub; break;
    case Binary::Kind::mul: function.kind = Kind::mul; break;
    case Binary::Kind::prelu: function.kind = Kind::prelu; break;
    case Binary::Kind::minimum:
    case Binary::Kind::maximum:
      function.kind = op.kind == Binary::Kind::minimum ? Kind::minimum : Kind::maximum;
      for (Function::Input& input : function.inputs) input.zero_point = 0;
      function.limits = {};
      return true;
    default: return false;
  }
  const Clamp clamp = activation_clamp(op.activation, operation.output());
  function.limits = {function.limits.zero_point, clamp.min, clamp.max};
  function.scaling = binary_scaling(*operation.graph, *operation.node);
  return true;
}

bool describe(const Unary& op, const Operation& operation, Function& function) {
  if (op.kind == Unary::Kind::logistic || op.kind == Unary::Kind::tanh) {
    function.kind = op.kind == Unary::Kind::tanh ? Kind::tanh : Kind::logistic;
    function.sigmoid = sigmoid_scaling(op.kind, operation.input().quantization.scale());
    return true;
  }
  if (!is_ramp(op.kind)) return false;
  const RampScaling ramp = ramp_scaling(*operation.graph, *operation.node);
  function.kind = op.kind == Unary::Kind::abs          ? Kind::abs
                  : op.kind == Unary::Kind::leaky_relu ? Kind::leak
                                                       : Kind::rescale;
  function.limits = {function.limits.zero_point, ramp.clamp.min, ramp.clamp.max};
  function.scaling = {ramp.positive, ramp.negative};
  function.negates = op.alpha < 0;
  return true;
}

bool describe(const Convert& /*op*/, const Operation& operation, Function& function) {
  function.scaling.first = scale_ratio(*operation.graph, *operation.node);
  return true;
}

bool describe(const auto& /*op*/, const Operation& /*operation*/, Function& /*function*/) { return false; }

std::optional<Function> function_of(const MapLayer& layer) {
  const Operation& operation = layer.operation;
  const auto is_quantized = [](const Tensor& tensor) {
    return (tensor.type == DType::int16 || tensor.type == DType::int8) &&
           tensor.quantization.scales.size() == 1;
  };
  const Tensor& output = operation.output();
  if (!is_quantized(output) || (operation.input().type != DType::int16 && output.type != DType::int16))
    return std::nullopt;
  const Clamp clamp = limits_of(output.type);
  Function function{.output_bytes = static_cast<int>(element_bytes(output.type)),
                    .limits = {output.quantization.zero_point, clamp.min, clamp.max}};
  for (int index = 0; index < std::ssize(layer.inputs); ++index) {
    const Tensor& input = operation.input(index);
    const Form form = layer.inputs[index].form;
    if (!is_quantized(input)) return std::nullopt;
    function.inputs.push_back({static_cast<int>(element_bytes(input.type)), input.quantization.zero_point,
                               form == Form::scalar || form == Form::single});
  }
  if (!std::visit([&](const auto& op) { return describe(op, operation, function); }, operation.node->op))
    return std::nullopt;
  return function;
}

InnerLoop loop_of(const Function& function, const Prices& prices, const LoopDialect& dialect) {
  constexpr std::array names = {"add",     "sub", "mul",        "prelu",    "minimum", "maximum",
                                "rescale", "abs", "leaky_relu", "logistic", "tanh"};
  const std::string name = names.at(static_cast<size_t>(function.kind));
  const bool has_pairs = function.inputs.size() == 2;
  const auto new_routine = [&] {
    Routine r(prices, "snug_s16_" + name, has_pairs ? "snug_pair_loop" : "snug_map_loop",
              "Its count is of the output's bytes.");
    has_pairs ? r.name_registers(0, {"first", "second", "output", "count"})
              : r.name_registers(0, {"first", "output", "count", "weights"});
    return r;
  };
  // A trial finds the constants, which are set before the loop.
  Routine trial = new_routine();
  const std::unique_ptr<LoopWriter> tried = dialect.writer(trial, function);
  tried->write_setup();
  tried->write_round();
  const std::vector<int32_t>& constants = tried->constants();

  Routine r = new_routine();
  const std::unique_ptr<LoopWriter> writer = dialect.writer(r, function);
  r.enter(4, 3 + static_cast<int>(constants.size()) + LoopWriter::spare_registers);
  if (writer->saved_vectors() > 0) r.save_vectors(writer->saved_vectors());
  writer->write_setup();
  for (size_t index = 0; index < constants.size(); ++index)
    r.set_constant(fmt::format("r{}", 4 + LoopWriter::spare_registers + index), constants[index]);
  LoopCost cost;
  cost.per_group = r.loop(1, 0, [&] {
                      cost.group_elements = writer->write_round();
                      r.op("subs count, #{}", cost.group_elements);
                      r.op("bgt 1b");
                    }).cycles;
  r.leave();
  cost.per_call = r.work().cycles;
  r.name_by_content();
  const SourceRef routine = r.source({dialect.name + "/cpu", has_pairs ? "common/pairs" : "common/map"});
  return {fmt::format("{} int16 {}", dialect.name, replace_all(name, "_", " ")), routine->name, routine,
          function.is_sigmoid() ? dialect.sigmoid_table(function.kind) : Constant(), cost};
}

Kernel spread_kernel(const MapLayer& layer, const Function& function, const InnerLoop& loop) {
  Loops blocks = layer.runs;
  for (Loop& block : blocks) {
    for (const int input : {0, 1}) block.strides[input] *= function.inputs[input].bytes;
  }
  const Loop runs = take_innermost(blocks, 2);
  const auto input = [&](int index) {
    return Fields{{"rows", walk_parameter(layer.rows, index)},
                  {"blocks", walk_parameter(blocks, index)},
                  {"step_bytes", runs.strides[index]}};
  };
  const int64_t run_bytes = layer.length * function.output_bytes;
  const Work block =
      Work{20 + 20 * std::ssize(blocks)} + runs.extent * (Work{18} + loop.cost.of_call(run_bytes));
  const Work row = Work{55 + 20 * std::ssize(layer.rows)} + iterations(blocks) * block;
  return {.name = loop.name,
          .function = "snug_spread_pairs",
          .parameters = {{"loop", loop.function},
                         {"first", input(0)},
                         {"second", input(1)},
                         {"blocks", iterations(blocks)},
                         {"runs", runs.extent},
                         {"run_bytes", run_bytes}},
          .source = calling(runtime_source("s16/spread_pairs"), {loop.source}),
          .work = [row](CallShape call) { return Work{15} + call.rows * row; }};
}

}  // namespace

std::string LoopWriter::constant(int32_t value) {
  if (std::ranges::count(constants_, value) == 0) constants_.push_back(value);
  return fmt::format("r{}",
                     4 + spare_registers + (std::ranges::find(constants_, value) - constants_.begin()));
}

void LoopWriter::rescale(const std::string& value, Multiplier multiplier, const std::string& spare,
                         bool is_last) {
  if (multiplier.exponent > 0) shift_left(value, multiplier.exponent);
  high_product(value, multiplier.fraction);
  if (multiplier.exponent < 0)
    shift_right(value, -multiplier.exponent, !is_last || !function_.limits.hides_negatives(), spare);
}

// A fraction of a half only takes back one bit of a left shift, as long as that shift does not wrap.
void LoopWriter::rescale_input(const std::string& value, int headroom, Multiplier multiplier,
                               const std::string& spare, bool is_last) {
  const int left = headroom + std::max(multiplier.exponent, 0);
  if (multiplier.fraction != half || left < 1 || left > most_headroom_bits) {
    if (headroom > 0) shift_left(value, headroom);
    return rescale(value, multiplier, spare, is_last);
  }
  if (left > 1) shift_left(value, left - 1);
  if (multiplier.exponent < 0) shift_right(value, -multiplier.exponent, true, spare);
}

void LoopWriter::write_formula(const Operands& with) {
  const auto& [a, b, spare] = with;
  const auto& [first, second, output] = function_.scaling;
  for (size_t index = 0; index < function_.inputs.size(); ++index) {
    if (const int32_t zero_point = function_.inputs[index].zero_point; zero_point != 0)
      combine("sub", index == 0 ? a : b, constant(zero_point));
  }
  switch (function_.kind) {
    case Kind::add:
    case Kind::sub:
      rescale_input(a, headroom_bits(Binary::Kind::add, DType::int16), first, spare);
      rescale_input(b, headroom_bits(Binary::Kind::add, DType::int16), second, spare);
      combine(function_.kind == Kind::add ? "add" : "sub", a, b);
      return rescale(a, output, spare, true);
    case Kind::mul: combine("mul", a, b); return rescale(a, output, spare, true);
    case Kind::minimum: return combine("min", a, b);
    case Kind::maximum: return combine("max", a, b);
    case Kind::abs:
      negative_part(b, a);
      combine("sub", a, b);
      combine("sub", a, b);
      return rescale_input(a, 0, first, spare, true);
    // Of the two parts of a value one is 0, and so is what it is rescaled to.
    case Kind::prelu:
      negative_part(spare, a);
      combine("sub", a, spare);
      combine("mul", b, spare);
      break;
    case Kind::leak:
      negative_part(b, a);
      combine("sub", a, b);
      break;
    default: return rescale_input(a, 0, first, spare, true);
  }
  rescale_input(a, 0, first, spare);
  rescale(b, second, spare);
  combine(function_.negates ? "sub" : "add", a, b);
}

Kernels elementwise_kernels(const Layer& layer, const KernelLookup& lookup, const LoopDialect& dialect) {
  const auto* map = std::get_if<MapLayer>(&layer);
  const std::optional<Function> function = map != nullptr ? function_of(*map) : std::nullopt;
  if (!function || (function->is_sigmoid() && dialect.sigmoid_table == nullptr)) return {};
  const bool is_plain = std::ranges::all_of(map->inputs, [&](const MapLayer::Input& input) {
    return input.form == Form::whole && input.type == map->inputs[0].type;
  });
  if (!is_plain && map->length < least_run_values) return {};
  const InnerLoop loop = loop_of(*function, lookup.prices, dialect);
  const int64_t row_bytes = iterations(map->runs) * map->length * function->output_bytes;
  Kernel kernel = map->inputs.size() == 1 ? map_kernel(row_bytes, loop)
                  : is_plain              ? pairs_kernel({{.row_bytes = row_bytes}}, loop)
                                          : spread_kernel(*map, *function, loop);
  kernel.in_place = true;
  return {kernel};
}

}  // namespace snugc::s16

#include "kernels/portable/typed/formula.h"

#include "base/error.h"
#include "base/text.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "ops/elements.h"
#include "ops/parameters.h"
#include "ops/scaling.h"
#include "program/c_type.h"

namespace snugc::portable {
namespace {

constexpr int64_t rescale_instructions = 14;

Setting setting(std::string name, float value) { return {"float", {std::move(name), value}}; }
Setting setting(std::string name, int32_t value) { return {"int32_t", {std::move(name), value}}; }
Setting setting(std::string name, Multiplier value) {
  return {"snug_multiplier", {std::move(name), multiplier_parameter(value)}};
}

// For one that follows from a quantisation.
template <typename Number>
Setting learned_setting(std::string name, Number value) {
  Setting made = setting(std::move(name), value);
  made.field.value.is_learned = true;
  return made;
}

Formula expression(std::string result, int64_t instructions = 1, std::vector<Setting> settings = {}) {
  return {.result = std::move(result), .instructions = instructions, .settings = std::move(settings)};
}

Formula needing(std::string source, Formula formula) {
  formula.needs.push_back(std::move(source));
  return formula;
}

Formula in_lanes(std::string result, int64_t instructions = 1, std::vector<Setting> settings = {}) {
  Formula formula = needing("typed/lanes", expression(std::move(result), instructions, std::move(settings)));
  formula.is_in_lanes = true;
  return formula;
}

Formula exponential(std::string result, int64_t instructions, int64_t divisions,
                    std::vector<Setting> settings = {}) {
  Formula formula = needing("typed/exp", in_lanes(std::move(result), instructions, std::move(settings)));
  formula.divisions = divisions;
  return formula;
}

Formula after(std::vector<std::string> steps, Formula formula) {
  formula.steps = std::move(steps);
  return formula;
}

// Clamps the result, then adds the zero point. In that order the sum cannot overflow.
Formula stored(Formula formula, int32_t zero_point, Clamp clamp) {
  const auto less_zero_point = [&](int64_t limit) {
    return clamped(limit - zero_point, limits_of(DType::int32));
  };
  formula.result = fmt::format("snug_between({}, min, max) + zero_point", formula.result);
  formula.settings.insert(formula.settings.end(), {learned_setting("min", less_zero_point(clamp.min)),
                                                   learned_setting("max", less_zero_point(clamp.max)),
                                                   learned_setting("zero_point", zero_point)});
  formula.instructions += 7;
  return needing("common/fixed_point", std::move(formula));
}

// Signed overflow is undefined in C. So the text computes with U, the unsigned twin of its operands' NUMBER.
Formula wrapping(Formula formula, DType type) {
  const auto spell = [&](std::string& text) {
    text = replace_all(replace_all(text, "NUMBER", operand_type(type)), "U",
                       type == DType::int64 ? "uint64_t" : "uint32_t");
  };
  spell(formula.result);
  std::ranges::for_each(formula.steps, spell);
  return formula;
}

Formula clamped_integer(Formula formula, RealClamp limits, DType type) {
  const auto limit = [&](std::string name, float real) {
    const int64_t value = truncated(real, type);
    return Setting{operand_type(type), {std::move(name), value}};
  };
  formula.steps.push_back(
      fmt::format("const {} x = ({})({});", operand_type(type), c_type(type), formula.result));
  formula.result = "x < min ? min : x > max ? max : x";
  formula.settings = {limit("min", std::min(limits.min, limits.max)), limit("max", limits.max)};
  formula.instructions += 6;
  return formula;
}

const char* comparison_sign(Binary::Kind kind) {
  return std::array{"==", "!=", "<", "<=", ">", ">="}.at(static_cast<int>(kind) -
                                                         static_cast<int>(Binary::Kind::equal));
}

Formula real_binary(Binary::Kind kind) {
  using enum Binary::Kind;
  switch (kind) {
    case add: return in_lanes("a + b");
    case sub: return in_lanes("a - b");
    case mul: return in_lanes("a * b");
    case div: return expression("a / b");
    case minimum: return expression("a < b || isnan(a) ? a : b", 7);
    case maximum: return expression("a > b || isnan(a) ? a : b", 7);
    case prelu: return in_lanes("snug_if_greater(snug_splat(0.0f), a, a * b, a)", 4);
    case pow: return expression("powf(a, b)", 200);
    case squared_difference: return in_lanes("(a - b) * (a - b)", 2);
    case floor_div: return expression("floor((double)a / (double)b)", 700);
    case floor_mod:
      return after({"const float rest = fmodf(a, b);"},
                   expression("rest != 0.0f && (rest < 0.0f) != (b < 0.0f) ? rest + b : rest", 100));
    case truncated_mod: return expression("fmodf(a, b)", 90);
    default: return expression(fmt::format("a {} b", comparison_sign(kind)), 5);
  }
}

Formula integer_binary(Binary::Kind kind) {
  using enum Binary::Kind;
  const std::string quotient = "b == 0 || b == -1 ? (U)a * (U)b : (U)(a / b)";
  const std::string rest = "const NUMBER rest = b == 0 || b == -1 ? 0 : a % b;";
  const std::string is_short = "rest != 0 && (rest < 0) != (b < 0)";
  switch (kind) {
    case add: return expression("(U)a + (U)b");
    case sub: return expression("(U)a - (U)b");
    case mul: return expression("(U)a * (U)b");
    case minimum: return expression("a < b ? a : b", 3);
    case maximum: return expression("a > b ? a : b", 3);
    case prelu: return expression("a < 0 ? (U)a * (U)b : (U)a", 3);
    case div: return expression(quotient, 6);
    case squared_difference: return expression("((U)a - (U)b) * ((U)a - (U)b)", 2);
    case floor_div: return after({rest}, expression(fmt::format("({}) - (U)({})", quotient, is_short), 14));
    case floor_mod: return after({rest}, expression(is_short + " ? rest + b : rest", 12));
    case truncated_mod: return after({rest}, expression("rest", 7));
    case pow:
      return after({"U power = b >= 0 || a == 1 || a == -1, base = (U)a;",
                    "for (U bits = (U)b; bits != 0; bits /= 2, base *= base) power *= bits % 2 ? base : 1;"},
                   expression("power", 40));
    case logical_and: return expression("a & b", 5);
    case logical_or: return expression("a | b", 5);
    case logical_xor: return expression("a ^ b", 5);
    default: return expression(fmt::format("a {} b", comparison_sign(kind)), 4);
  }
}

Formula quantized_binary(const Binary& op, const Graph& graph, const Node& node) {
  using enum Binary::Kind;
  const BinaryScaling scaling = binary_scaling(graph, node);
  const Tensor& output = graph.output(node);
  // Only the sums of int16 values may have zero points.
  const auto has_zero = [&](int index) {
    return graph.input(node, index).type == DType::int8 || op.kind == add || op.kind == sub;
  };
  const std::string a = has_zero(0) ? "(a - a_zero)" : "a", b = has_zero(1) ? "(b - b_zero)" : "b";
  const Setting first = setting("first", scaling.first), second = setting("second", scaling.second);
  const Setting multiplier = setting("multiplier", scaling.output);
  const auto of_both = [&](std::string result, std::vector<Setting> settings) {
    const int factor = 1 << headroom_bits(op.kind, graph.input(node).type);
    return after({fmt::format("const int32_t x = snug_rescale({} * {}, first);", a, factor),
                  fmt::format("const int32_t y = snug_rescale({} * {}, second);", b, factor)},
                 expression(std::move(result), 3 * rescale_instructions, std::move(settings)));
  };
  const auto rescaled = [&](const char* both) {
    return of_both(fmt::format("snug_rescale({}, multiplier)", both), {first, second, multiplier});
  };

  Formula formula;
  switch (op.kind) {
    case add: formula = rescaled("x + y"); break;
    case sub: formula = rescaled("x - y"); break;
    case squared_difference: formula = rescaled("(x - y) * (x - y)"); break;
    case mul:
      formula = expression(fmt::format("snug_rescale({} * {}, multiplier)", a, b), rescale_instructions,
                           {multiplier});
      break;
    case div:
      formula = needing("typed/divide", expression(fmt::format("snug_quotient({}, {}, multiplier)", a, b),
                                                   250, {multiplier}));
      break;
    case prelu:
      formula = expression(
          fmt::format("{0} >= 0 ? snug_rescale({0}, first) : snug_rescale({0} * {1}, second)", a, b),
          rescale_instructions + 3, {first, second});
      break;
    default:
      formula = needing("common/fixed_point",
                        of_both(fmt::format("x {} y", comparison_sign(op.kind)), {first, second}));
  }
  for (const int index : {0, 1}) {
    if (const Tensor& input = graph.input(node, index); has_zero(index))
      formula.settings.push_back(
          learned_setting(index == 0 ? "a_zero" : "b_zero", input.quantization.zero_point));
  }
  formula.name = "_scaled";
  if (is_comparison(op.kind)) return formula;
  return stored(formula, output.quantization.zero_point, activation_clamp(op.activation, output));
}

// Below, a formula's name is what tells it from others for the same operator and types.

Formula formula_for(const Binary& op, const Graph& graph, const Node& node) {
  if (rescales(graph, node)) return quantized_binary(op, graph, node);
  const DType type = graph.input(node).type;
  Formula formula = type == DType::float32 ? needing("typed/real", real_binary(op.kind))
                                           : wrapping(integer_binary(op.kind), type);
  if (op.activation == Activation::none) return formula;
  const RealClamp limits = real_clamp(op.activation);
  formula.name = "_clamped";
  if (type != DType::float32) return clamped_integer(formula, limits, type);
  formula.result =
      fmt::format("snug_clip{}({}, min, max)", formula.is_in_lanes ? "_lanes" : "", formula.result);
  formula.settings = {setting("min", limits.min), setting("max", limits.max)};
  formula.instructions += 8;
  return formula;
}

Formula real_unary(const Unary& op) {
  using enum Unary::Kind;
  const Setting alpha = setting("alpha", op.alpha), beta = setting("beta", op.beta);
  switch (op.kind) {
    case relu: return in_lanes("snug_at_least(a, snug_splat(0.0f))", 3);
    case relu6: return in_lanes("snug_clip_lanes(a, 0.0f, 6.0f)", 7);
    case leaky_relu: return in_lanes("snug_if_greater(snug_splat(0.0f), a, alpha * a, a)", 4, {alpha});
    case logistic: return exponential("snug_logistic(a)", squash_instructions, 1);
    case tanh: return exponential("snug_tanh(a)", squash_instructions, 1);
    case hard_swish:
      return in_lanes("snug_divide_lanes(a * snug_clip_lanes(a + 3.0f, 0.0f, 6.0f), 6.0f)", 10);
    case clip: return in_lanes("snug_clip_lanes(a, alpha, beta)", 7, {alpha, beta});
    case hard_sigmoid: return in_lanes("snug_clip_lanes(alpha * a + beta, 0.0f, 1.0f)", 9, {alpha, beta});
    case elu:
      return exponential("snug_if_greater(snug_splat(0.0f), a, alpha * snug_expm1_of_negative(a), a)",
                         exp_instructions + 5, 0, {alpha});
    case gelu: return exponential("0.5f * a * snug_erfc(a * -0.70710678f)", exp_instructions + 22, 1);
    case gelu_tanh:
      return exponential("0.5f * a * (1.0f + snug_tanh(0.79788456f * (a + 0.044715f * a * a * a)))",
                         squash_instructions + 8, 1);
    case softplus: return expression("(a > 0.0f ? a : 0.0f) + log1pf(expf(-fabsf(a)))", 170);
    case erf: return expression("erff(a)", 100);
    case exp: return exponential("snug_exp(a)", exp_instructions + 10, 0);
    case log: return expression("logf(a)", 80);
    case sqrt: return expression("sqrtf(a)", 4);
    case rsqrt: return expression("1.0f / sqrtf(a)", 5);
    case reciprocal: return expression("1.0f / a");
    case square: return in_lanes("a * a");
    case sin: return expression("sinf(a)", 90);
    case cos: return expression("cosf(a)", 90);
    case atan: return expression("atanf(a)", 70);
    case abs: return expression("fabsf(a)");
    case negate: return expression("-a");
    case sign: return expression("a > 0.0f ? 1.0f : a < 0.0f ? -1.0f : a", 7);
    case ceil: return expression("ceilf(a)", 25);
    case floor: return expression("floorf(a)", 25);
    case round: return expression("nearbyintf(a)", 25);
    case logical_not: break;
  }
  fail_invariant("a function of floats is known");
}

Formula integer_unary(const Unary& op, DType type) {
  using enum Unary::Kind;
  switch (op.kind) {
    case relu: return expression("a < 0 ? 0 : a");
    case relu6: return expression("a < 0 ? 0 : a > 6 ? 6 : a", 4);
    case clip: return clamped_integer(expression("a"), {op.alpha, op.beta}, type);
    case square: return wrapping(expression("(U)a * (U)a"), type);
    case abs: return wrapping(expression("a < 0 ? 0 - (U)a : (U)a", 3), type);
    case negate: return wrapping(expression("0 - (U)a"), type);
    case sign: return expression("(a > 0) - (a < 0)", 4);
    case logical_not: return expression("!a", 2);
    default: return expression("a");
  }
}

Formula int16_ramp(const Unary& op, const RampScaling& scaling) {
  const Setting positive = setting("positive", scaling.positive);
  switch (op.kind) {
    case Unary::Kind::abs:
      return expression("snug_rescale(x < 0 ? -x : x, positive)", rescale_instructions + 3, {positive});
    case Unary::Kind::leaky_relu:
      return expression(
          "x >= 0 ? snug_rescale(x, positive) : sign * snug_rescale(x, negative)", rescale_instructions + 3,
          {positive, setting("negative", scaling.negative), setting("sign", op.alpha < 0 ? -1 : 1)});
    default: return expression("snug_rescale(x, positive)", rescale_instructions, {positive});
  }
}

Formula int16_unary(const Unary& op, const Graph& graph, const Node& node) {
  if (is_ramp(op.kind)) {
    const RampScaling scaling = ramp_scaling(graph, node);
    Formula formula = after({"const int32_t x = a - a_zero;"}, int16_ramp(op, scaling));
    formula.settings.push_back(learned_setting("a_zero", graph.input(node).quantization.zero_point));
    return stored(formula, graph.output(node).quantization.zero_point, scaling.clamp);
  }
  if (op.kind == Unary::Kind::rsqrt) {
    const Multiplier to_output =
        ops::root_multiplier(graph.input(node).quantization.scale(), graph.output(node).quantization.scale());
    return needing("common/inverse_root", expression("snug_inverse_root_int16(a, to_output)", 220,
                                                     {setting("to_output", to_output)}));
  }
  if (op.kind != Unary::Kind::logistic && op.kind != Unary::Kind::tanh) {
    const ops::Curve curve = unary_curve(graph, node);
    Formula formula = needing("typed/curve", expression("snug_follow_curve(table, a)", 10));
    formula.table = owned_constant(std::vector(curve.begin(), curve.end()));
    return formula;
  }
  static const Constant table =
      owned_constant(std::vector(ops::sigmoid_table().begin(), ops::sigmoid_table().end()));
  const auto [factor, shift] = sigmoid_scaling(op.kind, graph.input(node).quantization.scale());
  Formula formula = expression(
      fmt::format("snug_table_{}(table, (a * factor + half) >> shift)", type_name(graph, node)), 24,
      {learned_setting("factor", factor), learned_setting("half", static_cast<int32_t>(1U << shift >> 1)),
       learned_setting("shift", shift)});
  formula.table = table;
  return needing("typed/sigmoid", formula);
}

Formula formula_for(const Unary& op, const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  if (input.type == DType::float32) return needing("typed/real", real_unary(op));
  if (domain_of(input) != Domain::quantized) return integer_unary(op, input.type);
  Formula formula = int16_unary(op, graph, node);
  formula.name = "_scaled";
  return formula;
}

// Gives the formula `scale` and `zero_point`. With one for each channel, its table has all the scales, and
// then all the zero points.
Formula with_scale(Formula formula, const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization;
  if (quantization.scales.size() == 1) {
    formula.settings.insert(formula.settings.end(), {learned_setting("scale", quantization.scale()),
                                                     learned_setting("zero_point", quantization.zero(0))});
    return formula;
  }
  const AroundAxis shape = around_axis(tensor.shape, quantization.axis);
  std::vector<int32_t> zero_points(shape.depth);
  for (int64_t channel = 0; channel < shape.depth; ++channel)
    zero_points[channel] = quantization.zero(channel);
  formula.name += "_by_channel";
  formula.table = joined_constant({owned_constant(quantization.scales), owned_constant(zero_points)});
  formula.table_type = DType::float32;
  formula.settings = {setting("channels", static_cast<int32_t>(shape.depth)),
                      setting("inner", static_cast<int32_t>(shape.inner))};
  formula.steps.insert(
      formula.steps.begin(),
      {"const int32_t channel = (row * length + i) / inner % channels;",
       "const float scale = table[channel];",
       "const int32_t zero_point = ((const int32_t *)(const void *)table)[channels + channel];"});
  formula.instructions += 10;
  return formula;
}

Formula formula_for(const Convert& op, const Graph& graph, const Node& node) {
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const Clamp limits = limits_of(output.type);
  if (input.type == DType::float32) {
    const char* rule = op.ties_to_even ? "even" : "away";
    Formula formula = expression(
        fmt::format(
            "snug_round_{}(a / scale, (float)({} - zero_point), (float)({} - zero_point)) + zero_point", rule,
            limits.min, limits.max),
        20);
    formula.name = fmt::format("_{}", rule);
    return with_scale(needing("typed/rounding", formula), output);
  }
  if (output.type == DType::float32)
    return with_scale(expression("scale * (float)(int32_t)((uint32_t)a - (uint32_t)zero_point)", 4), input);
  return stored(
      expression("snug_rescale((int32_t)((uint32_t)a - (uint32_t)a_zero), multiplier)", rescale_instructions,
                 {learned_setting("a_zero", input.quantization.zero(0)),
                  setting("multiplier", scale_ratio(graph, node))}),
      output.quantization.zero(0), limits);
}

Formula formula_for(const Cast& /*op*/, const Graph& graph, const Node& node) {
  const DType to = graph.output(node).type;
  if (to == DType::boolean) return expression("a != 0", 4);
  if (graph.input(node).type != DType::float32 || to == DType::float32) return expression("a", 2);
  // What is out of range saturates, and NaN gives 0.
  const std::string type = c_type(to), name = to_upper(std::string(name_of(to)));
  const std::string min = to == DType::uint8 ? "0" : name + "_MIN";
  return expression(
      fmt::format("a >= (float){0}_MAX ? {0}_MAX : a > (float){1} ? ({2})a : a < 0.0f ? {1} : 0", name, min,
                  type),
      12);
}

Formula formula_for(const Lookup& /*op*/, const Graph& graph, const Node& node) {
  const Tensor& table = graph.input(node, 1);
  const bool is_aligned = table.type != DType::int16 && table.type != DType::int64;
  Formula formula = expression(
      is_aligned ? "table[a & 255]" : fmt::format("snug_read_{}(table + (a & 255))", name_of(table.type)), 2);
  formula.table = table.constant.value_or(Constant());
  formula.table_type = table.type;
  return formula;
}

Formula formula_for(const Select& /*op*/, const Graph& /*graph*/, const Node& /*node*/) {
  return expression("a ? b : c", 3);
}

Formula formula_for(const Broadcast& /*op*/, const Graph& /*graph*/, const Node& /*node*/) {
  return expression("a", 0);
}

Formula named(std::string name, Formula formula) {
  formula.name = std::move(name);
  return formula;
}

FoldFormulas sum_formulas(const Graph& graph, const Node& node, DType total_type) {
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const auto count = static_cast<int32_t>(element_count(input.shape) / element_count(output.shape));
  const bool averages = std::holds_alternative<Mean>(node.op);
  FoldFormulas fold{total_type, "0", sum_formula(total_type), named("total", expression("a", 0))};
  if (domain_of(input) == Domain::quantized) {
    const Formula rescaled = expression(
        "snug_rescale(a - offset, multiplier)", rescale_instructions,
        {learned_setting("offset", count * input.quantization.zero_point),
         setting("multiplier", averages ? mean_multiplier(graph, node) : scale_ratio(graph, node))});
    fold.finish =
        named("rescale_total", stored(rescaled, output.quantization.zero_point, limits_of(output.type)));
  } else if (averages) {
    fold.finish = named("average",
                        expression("a / count", 1,
                                   {input.type == DType::float32 ? setting("count", static_cast<float>(count))
                                                                 : setting("count", count)}));
  }
  return fold;
}

}  // namespace

std::string operand_type(DType type) { return c_type(element_bytes(type) < 4 ? DType::int32 : type); }

Formula formula_of(const Graph& graph, const Node& node) {
  Formula formula = std::visit(
      [&](const auto& op) -> Formula {
        if constexpr (requires { formula_for(op, graph, node); }) return formula_for(op, graph, node);
        fail_invariant("an operator that works on single values has a formula");
      },
      node.op);
  formula.name = type_name(graph, node) + formula.name;
  return formula;
}

Formula sum_formula(DType type) {
  return named("sum", type == DType::float32 ? expression("a + b")
                                             : wrapping(integer_binary(Binary::Kind::add), type));
}

FoldFormulas fold_formulas_of(const Operation& operation) {
  const auto* reduce = std::get_if<Reduce>(&operation.node->op);
  const DType type = total_type(operation);
  if (reduce == nullptr || reduce->kind == Reduce::Kind::sum)
    return sum_formulas(*operation.graph, *operation.node, type);
  const bool is_real = type == DType::float32;
  FoldFormulas fold{.total_type = type, .finish = named("total", expression("a", 0))};
  if (reduce->kind == Reduce::Kind::product) {
    fold.start = "1";
    fold.step =
        named("product", is_real ? expression("a * b") : wrapping(integer_binary(Binary::Kind::mul), type));
    return fold;
  }
  const bool largest = reduce->kind == Reduce::Kind::maximum;
  fold.step =
      named(largest ? "largest" : "least", expression(largest ? "a < b ? b : a" : "b < a ? b : a", 4));
  if (is_real) {
    fold.start = largest ? "-INFINITY" : "INFINITY";
    fold.step.needs = {"typed/real"};
  } else if (type == DType::boolean || type == DType::uint8) {
    fold.start = largest ? "0" : "UINT8_MAX";
  } else {
    fold.start = to_upper(std::string(name_of(type))) + (largest ? "_MIN" : "_MAX");
  }
  return fold;
}

}  // namespace snugc::portable

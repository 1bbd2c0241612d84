#include "kernels/portable/typed/loops.h"

#include <algorithm>

#include "base/text.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/portable.h"
#include "kernels/portable/typed/formula.h"
#include "kernels/runtime.h"
#include "program/c_type.h"

namespace snugc::portable {
namespace {

constexpr const char* each_row =
    "for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++)";

// These may lie at any address, and so are reached through the helpers of runtime/typed.
bool is_unaligned(DType type) { return type == DType::int16 || type == DType::int64; }

std::string stored_type(DType type) {
  return is_unaligned(type) ? fmt::format("snug_{}", name_of(type)) : c_type(type);
}

std::string load(DType type, const std::string& element) {
  if (is_unaligned(type)) return fmt::format("snug_read_{}(&{})", name_of(type), element);
  return type == DType::boolean ? element + " != 0" : element;
}

std::string store(DType type, const std::string& element, const std::string& value) {
  const bool is_name = value.find_first_of(" (") == std::string::npos;
  const std::string cast = fmt::format(fmt::runtime(is_name ? "({}){}" : "({})({})"), c_type(type), value);
  if (is_unaligned(type)) return fmt::format("snug_write_{}(&{}, {});", name_of(type), element, cast);
  return fmt::format("{} = {};", element, cast);
}

// Collects a kernel's parameters and the lines of its function.
class Writer {
 public:
  Writer(std::string name, const std::vector<DType>& types) : name_(std::move(name)) {
    need("typed/each");
    for (size_t index = 0; index < types.size(); ++index) {
      if (std::ranges::all_of(types, [&](DType other) { return other == types[0]; }) && index > 0) break;
      append(name_, "_{}", name_of(types[index]));
      if (is_unaligned(types[index])) need(fmt::format("typed/{}", name_of(types[index])));
    }
  }

  void add_to_name(std::string_view part) { append(name_, "_{}", part); }
  void need(const std::string& source) { needs_.push_back(runtime_source(source)); }

  void parameter(std::string_view type, const Field& field) {
    append(members_, "  {} {};\n", type, field.name);
    member_types_.emplace_back(type);
    parameters_.push_back(field);
  }

  // A parameter with a local copy, which no store to the output can seem to change.
  void local(std::string_view type, const Field& field) {
    parameter(type, field);
    line("const {0} {1} = p->{1};", type, field.name);
  }

  void use(const Formula& formula) {
    for (const std::string& source : formula.needs) need(source);
    for (const Setting& setting : formula.settings) local(setting.type, setting.field);
    weights_ = in_words(formula.table, element_bytes(formula.table_type));
    if (!weights_.empty())
      line("const {} *table = (const void *)call->weights;", stored_type(formula.table_type));
  }

  // Indents by the braces at the ends of lines.
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    const std::string text = fmt::format(format, std::forward<Args>(args)...);
    depth_ -= text.starts_with('}') ? 1 : 0;
    append(body_, "{:{}}{}\n", "", 2 * depth_, text);
    depth_ += text.ends_with('{') ? 1 : 0;
  }

  void operand(char name, DType type, const std::string& element) {
    line("const {} {} = {};", operand_type(type), name, load(type, element));
  }

  void close_all() {
    while (depth_ > 1) line("}}");
  }

  Kernel finish(int64_t row_instructions) && {
    close_all();
    const std::string head =
        fmt::format("void snug_{0}(const snug_{0}_params *p, const snug_call *call)", name_);
    Source source{.name = "typed/" + name_,
                  .declarations =
                      fmt::format("typedef struct {{\n{}}} snug_{}_params;\n\n{};\n", members_, name_, head),
                  .definitions = fmt::format("{} {{\n{}}}\n", head, body_),
                  .needs = std::move(needs_),
                  .structs = {{fmt::format("snug_{}_params", name_), std::move(member_types_)}}};
    return {.name = replace_all(name_, "_", " "),
            .function = "snug_" + name_,
            .parameters = std::move(parameters_),
            .source = std::make_shared<Source>(std::move(source)),
            .weights = std::move(weights_),
            .work = work_by_rows({row_instructions})};
  }

 private:
  std::string name_;
  std::string members_;
  std::vector<std::string> member_types_;
  std::string body_;
  int depth_ = 1;
  Fields parameters_;
  std::vector<SourceRef> needs_;
  Constant weights_;
};

using Form = MapLayer::Input::Form;

bool is_spread(const MapLayer::Input& input) {
  return input.form == Form::vector || input.form == Form::scalar;
}

// Calls visit(index, name, input), where the names are a, b and c.
template <typename Visit>
void each_input(const MapLayer& layer, Visit visit) {
  for (size_t index = 0; index < layer.inputs.size(); ++index)
    visit(index, static_cast<char>('a' + index), layer.inputs[index]);
}

// The loops as one array sees them, which are often fewer.
Parameter own_walk(const Loops& loops, int array) {
  Loops own;
  for (const Loop& loop : loops) {
    if (!own.empty() || loop.strides[array] != 0) own.push_back({loop.extent, {loop.strides[array]}});
  }
  return walk_parameter(merged(own), 0);
}

// The loop over one run.
void write_elements(Writer& c, const Formula& formula, const MapLayer& layer, const char* length) {
  c.line("{}, {}, {{", formula.is_in_lanes ? "SNUG_FOR_LANES(i, n" : "SNUG_FOR_EACH(i", length);
  each_input(layer, [&](size_t, char name, const MapLayer::Input& input) {
    if (input.form != Form::whole && input.form != Form::vector) return;
    formula.is_in_lanes ? c.line("const snug_lanes {0} = snug_load_floats({0}_run + i, n);", name)
                        : c.operand(name, input.type, fmt::format("{}_run[i]", name));
  });
  for (const std::string& step : formula.steps) c.line("{}", step);
  formula.is_in_lanes ? c.line("snug_store_floats(out + i, {}, n);", formula.result)
                      : c.line("{}", store(layer.output, "out[i]", formula.result));
  c.line("}});");
}

// Of a kernel whose formula is in lanes. Where it joins rows, those that are adjacent are one run.
std::function<Work(CallShape)> work_in_lanes(const Formula& formula, const MapLayer& layer,
                                             const KernelLookup& lookup, bool joins_rows) {
  const int64_t inputs = std::ssize(layer.inputs), lanes = float_lanes(lookup), length = layer.length;
  const Work vector = lane_work(lookup, 3 + inputs + formula.instructions, formula.divisions);
  if (!joins_rows) {
    const Work run =
        Work{12 + 20 * std::ranges::count_if(layer.inputs, is_spread)} + ceil_div(length, lanes) * vector;
    return work_by_rows(Work{15 * inputs} + iterations(layer.runs) * run);
  }
  return [=, start = Work{25 + formula.instructions / 2}](CallShape call) {
    const int64_t runs = ceil_div(call.rows, std::max<int64_t>(call.adjacent_input_rows, 1));
    return start + runs * Work{15 + 22 * inputs} + ceil_div(call.rows * length, lanes) * vector;
  };
}

Kernel map_kernel(const Formula& formula, const MapLayer& layer, const KernelLookup& lookup) {
  std::vector<DType> types;
  types.reserve(layer.inputs.size());
  for (const MapLayer::Input& input : layer.inputs) types.push_back(input.type);
  types.push_back(layer.output);
  Writer c(formula.name, types);
  const bool has_runs = std::ranges::any_of(layer.inputs, is_spread);
  const bool joins_rows = formula.is_in_lanes && !has_runs;
  const auto hold = [&](char name, DType type, const std::string& element) {
    formula.is_in_lanes ? c.line("const snug_lanes {} = snug_splat({});", name, element)
                        : c.operand(name, type, element);
  };
  c.local("int32_t", {"length", layer.length});
  if (has_runs) c.parameter("int32_t", {"runs", iterations(layer.runs)});
  c.use(formula);
  each_input(layer, [&](size_t index, char name, const MapLayer::Input& input) {
    if (input.form == Form::whole) return;
    c.add_to_name(fmt::format("{}_{}", name,
                              input.form == Form::single   ? "single"
                              : input.form == Form::vector ? "vector"
                                                           : "scalar"));
    if (input.form == Form::single)
      return hold(
          name, input.type,
          fmt::format("*(const {} *)(const void *)snug_row(call, {}, 0)", stored_type(input.type), index));
    c.need("typed/spread");
    c.parameter("snug_spread",
                {std::string(1, name), Fields{{"rows", own_walk(layer.rows, static_cast<int>(index))},
                                              {"runs", own_walk(layer.runs, static_cast<int>(index))}}});
  });

  c.line("{} *out = call->output;", stored_type(layer.output));
  if (joins_rows) {
    c.line(
        "for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {{");
    c.line("rows = end - row;");
  } else {
    c.line("{} {{", each_row);
  }
  each_input(layer, [&](size_t index, char name, const MapLayer::Input& input) {
    if (joins_rows && input.form == Form::whole)
      c.line("rows = snug_adjacent_rows(call, {}, row, rows);", index);
    if (input.form == Form::whole)
      c.line("const {} *{}_run = (const void *)snug_row(call, {}, row);", stored_type(input.type), name,
             index);
    if (is_spread(input))
      c.line("const {0} *{1}_row = (const void *)snug_row(call, {2}, snug_walk_at(&p->{1}.rows, row));",
             stored_type(input.type), name, index);
  });
  if (has_runs) c.line("for (int32_t run = 0; run < p->runs; run++) {{");
  each_input(layer, [&](size_t, char name, const MapLayer::Input& input) {
    const std::string start = fmt::format("{0}_row[snug_walk_at(&p->{0}.runs, run)]", name);
    if (input.form == Form::vector) c.line("const {} *{}_run = &{};", stored_type(input.type), name, start);
    if (input.form == Form::scalar) hold(name, input.type, start);
  });
  const char* const length = joins_rows ? "rows * length" : "length";
  write_elements(c, formula, layer, length);
  each_input(layer, [&](size_t, char name, const MapLayer::Input& input) {
    if (has_runs && input.form == Form::whole) c.line("{}_run += length;", name);
  });
  c.line("out += {};", length);
  const int64_t element_instructions = 3 + std::ssize(layer.inputs) + formula.instructions;
  Kernel kernel = std::move(c).finish(iterations(layer.runs) *
                                      ((has_runs ? 20 : 0) + layer.length * element_instructions));
  if (formula.is_in_lanes) kernel.work = work_in_lanes(formula, layer, lookup, joins_rows);
  return kernel;
}

Kernel extreme_kernel(const ArgExtreme& op, DType input, DType output, AroundAxis row) {
  Writer c(fmt::format("{}arg_{}", op.last_of_equals ? "last_" : "", op.largest ? "max" : "min"),
           {input, output});
  for (const Field& field : Fields{{"outer", row.outer}, {"depth", row.depth}, {"inner", row.inner}})
    c.local("int32_t", field);
  c.line("{} *out = call->output;", stored_type(output));
  c.line("{} {{", each_row);
  c.line("const {} *in = (const void *)snug_row(call, 0, row);", stored_type(input));
  c.line("for (int32_t block = 0; block < outer; block++, in += depth * inner, out += inner) {{");
  c.line("for (int32_t i = 0; i < inner; i++) {{");
  c.line("{} held = {};", operand_type(input), load(input, "in[i]"));
  c.line("int32_t best = 0;");
  c.line("for (int32_t index = 1; index < depth; index++) {{");
  c.operand('x', input, "in[index * inner + i]");
  c.line("if (x {}{} held{}) held = x, best = index;", op.largest ? ">" : "<", op.last_of_equals ? "=" : "",
         input == DType::float32 ? " || (held != held && x == x)" : "");
  c.line("}}");
  c.line("{}", store(output, "out[i]", "best"));
  return std::move(c).finish(row.outer * row.inner * (10 + 9 * row.depth));
}

Kernel cumulative_sum_kernel(const CumulativeSum& op, DType type, AroundAxis row) {
  Writer c(op.exclusive ? "exclusive_sum" : "cumulative_sum", {type});
  for (const Field& field : Fields{{"outer", row.outer},
                                   {"depth", row.depth},
                                   {"inner", row.inner},
                                   {"start", op.reverse ? (row.depth - 1) * row.inner : 0},
                                   {"step", op.reverse ? -row.inner : row.inner}}) {
    c.local("int32_t", field);
  }
  c.line("{} *out = call->output;", stored_type(type));
  c.line("{} {{", each_row);
  c.line("const {} *in = (const void *)snug_row(call, 0, row);", stored_type(type));
  c.line("for (int32_t block = 0; block < outer; block++, in += depth * inner, out += depth * inner) {{");
  c.line("for (int32_t i = 0; i < inner; i++) {{");
  const bool in_blocks = type == DType::float32;
  const std::string total = in_blocks ? "earlier + a" : "a";
  c.line("{} a = 0{};", operand_type(type), in_blocks ? ", earlier = 0" : "");
  c.line("for (int32_t index = 0; index < depth; index++) {{");
  if (in_blocks) {
    c.need("common/block_sum");
    c.line("if (index % SNUG_BLOCK_VALUES == 0) earlier += a, a = 0;");
  }
  c.line("const int32_t at = start + index * step + i;");
  c.operand('b', type, "in[at]");
  if (op.exclusive) c.line("{}", store(type, "out[at]", total));
  c.line("a = ({})({});", c_type(type), sum_formula(type).result);
  if (!op.exclusive) c.line("{}", store(type, "out[at]", total));
  Kernel kernel = std::move(c).finish(row.outer * row.inner * (8 + 8 * row.depth));
  kernel.in_place = true;
  return kernel;
}

}  // namespace

Kernel typed_fold_kernel(const FoldLayer& layer) {
  const FoldFormulas formulas = fold_formulas_of(layer.operation);
  const DType input = layer.operation.input().type;
  const DType total = formulas.total_type;
  Writer c("fold_" + formulas.step.name, {input, total});
  c.need("common/walk");
  c.local("int32_t", {"height", layer.height});
  if (layer.width > 1) c.local("int32_t", {"width", layer.width});
  for (const Field& field :
       Fields{{"fold", layer.fold}, {"row_totals", layer.row_totals}, {"blocks", iterations(layer.targets)}})
    c.parameter("int32_t", field);
  c.parameter("snug_walk", {"targets", walk_parameter(layer.targets, 0)});
  c.use(formulas.step);

  c.line("{} *totals = call->output;", stored_type(total));
  c.line("{} {{", each_row);
  c.line("const {} *in = (const void *)snug_row(call, 0, row);", stored_type(input));
  c.line("if (row % p->fold == 0) {{");
  c.line("if (row != call->first_row) totals += p->row_totals;");
  c.line("for (int32_t i = 0; i < p->row_totals; i++) {}", store(total, "totals[i]", formulas.start));
  c.line("}}");
  c.line("for (int32_t block = 0; block < p->blocks; block++) {{");
  c.line("{} *target = totals + snug_walk_at(&p->targets, block);", stored_type(total));
  if (layer.width > 1) {
    c.line("for (int32_t line = 0; line < height; line++, in += width) {{");
    c.line("SNUG_FOR_EACH(i, width, {{");
    c.operand('a', total, "target[i]");
    c.operand('b', input, "in[i]");
    c.line("{}", store(total, "target[i]", formulas.step.result));
    c.line("}});");
  } else {
    c.add_to_name("lines");
    c.line("{} a = {};", operand_type(total), load(total, "target[0]"));
    c.line("for (int32_t i = 0; i < height; i++, in++) {{");
    c.operand('b', input, "in[0]");
    c.line("a = ({})({});", c_type(total), formulas.step.result);
    c.line("}}");
    c.line("{}", store(total, "target[0]", "a"));
  }
  const int64_t line_instructions =
      layer.width > 1 ? 6 + layer.width * (5 + formulas.step.instructions) : 3 + formulas.step.instructions;
  return std::move(c).finish(iterations(layer.targets) * (20 + layer.height * line_instructions));
}

Kernels kernels_for(const MapLayer& layer, const KernelLookup& lookup) {
  Kernel kernel = map_kernel(formula_of(*layer.operation.graph, *layer.operation.node), layer, lookup);
  kernel.in_place = true;
  return {kernel};
}

Kernels kernels_for(const TotalsLayer& layer, const KernelLookup& lookup) {
  const FoldFormulas formulas = fold_formulas_of(layer.operation);
  Kernel kernel = map_kernel(formulas.finish,
                             {.inputs = {{formulas.total_type}},
                              .output = layer.operation.output().type,
                              .length = layer.row_totals},
                             lookup);
  kernel.in_place = true;
  return {kernel};
}

Kernels kernels_for(const AxisLayer& layer, const KernelLookup& /*lookup*/) {
  const Operation& operation = layer.operation;
  if (const auto* extreme = std::get_if<ArgExtreme>(&operation.node->op))
    return {extreme_kernel(*extreme, operation.input().type, operation.output().type, layer.row)};
  return {cumulative_sum_kernel(operation.op<CumulativeSum>(), operation.input().type, layer.row)};
}

Kernel typed_file_kernel(const std::string& name, Fields parameters, Work row, Constant weights) {
  return {.name = replace_all(name, "_", " "),
          .function = "snug_" + name,
          .parameters = std::move(parameters),
          .source = runtime_source("typed/" + name),
          .weights = std::move(weights),
          .work = work_by_rows(row)};
}

}  // namespace snugc::portable

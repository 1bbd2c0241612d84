#include "import/tflite/tflite.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "import/tflite/builtins.h"
#include "import/tflite/signature.h"
#include "import/tflite/subgraph.h"
#include "import/tflite/translators.h"
#include "ops/ops.h"
#include "rewrite/quantized.h"

namespace snugc::tflite {
namespace {

// A subgraph is imported afresh for each call. These stop a file whose calls go round or multiply.
constexpr int most_depth = 16;
constexpr int most_subgraphs = 4096;

bool has_free_axes(const File& file, TensorId id) {
  return is_list(file, id) || std::ranges::count(read_integers(file.tensors[id]->free_shape()), -1) > 0;
}

// The converter stores 1 for a free axis. That stands for a batch, and is no size for any other axis.
std::optional<std::string> missing_shape_flag(const std::string& name, const Shape& stored,
                                              const Shape& declared) {
  std::vector<std::string> axes;
  for (size_t axis = 0; axis < std::min(stored.size(), declared.size()); ++axis) {
    const bool is_missing = declared[axis] < 0 && stored[axis] <= 1 && (axis > 0 || stored.size() == 1);
    axes.push_back(is_missing ? "<size>" : std::to_string(stored[axis]));
  }
  if (std::ranges::count(axes, "<size>") == 0) return std::nullopt;
  return fmt::format("--shape {}={}", printable(name), join(axes, "x"));
}

// An input answers to its name in the signature, and to its tensor's.
// Returns those that are not made constants.
std::vector<TensorId> fix_inputs(const File& file, const Signature& signature, ModelScope& model,
                                 Assembler& assembler) {
  const ImportOptions& options = model.options;
  std::vector<std::string> names, flags;
  for (const TensorId id : file.inputs) {
    Tensor& input = assembler.tensor(id);
    const std::string signed_name = name_in(signature.inputs, id);
    const bool is_named = options.shapes.contains(input.name) || options.constants.contains(input.name);
    names.push_back(signed_name.empty() || is_named ? input.name : signed_name);
    const Shape declared =
        has_free_axes(file, id) ? read_integers(file.tensors[id]->free_shape()) : input.shape;
    if (const std::optional<Shape> given = given_shape(options, names.back(), declared)) {
      input.shape = *given;
    } else if (const std::optional<std::string> flag =
                   missing_shape_flag(names.back(), input.shape, declared)) {
      flags.push_back(*flag);
    }
    if (!declared.empty() && declared[0] < 0 && !input.shape.empty()) model.batch = input.shape[0];
  }
  check_input_names(options, names);
  ask_for_shapes(flags);
  std::vector<TensorId> inputs;
  for (size_t index = 0; index < names.size(); ++index) {
    Tensor& input = assembler.tensor(file.inputs[index]);
    if (options.constants.contains(names[index])) check_tensor(input);
    input.constant = given_constant(options, names[index], input);
    if (!input.constant) inputs.push_back(file.inputs[index]);
  }
  return inputs;
}

// A tensor answers to its name in the signature, to its own, and to the first of those that the converter
// joined.
std::vector<TensorId> chosen_outputs(const File& file, const Signature& signature,
                                     const std::vector<std::string>& names) {
  std::map<std::string, TensorId> known;
  for (const Operation& operation : file.operations) {
    for (const TensorId id : operation.outputs) {
      const std::string name = read_name(file, id);
      known[name] = id;
      known.emplace(name.substr(0, name.find(';')), id);
    }
  }
  for (const auto& [id, name] : signature.outputs) known[name] = id;
  std::vector<TensorId> outputs;
  for (const std::string& name : names) {
    if (!known.contains(name)) {
      const auto keys = std::views::keys(known);
      refuse_output_name(name, {keys.begin(), keys.end()});
    }
    outputs.push_back(known[name]);
  }
  return outputs;
}

void name_ports(const File& file, const Signature& signature, Graph& graph) {
  for (size_t i = 0; i < file.outputs.size(); ++i)
    graph.tensors[graph.outputs[i]].signature_name = name_in(signature.outputs, file.outputs[i]);
  for (const TensorId id : graph.inputs) graph.tensors[id].signature_name = name_in(signature.inputs, id);
}

// Whether it may read or write a variable.
bool is_stateful(const File& file, const Operation& operation) {
  using enum schema::Builtin;
  const bool calls = operation.code == IF || operation.code == WHILE || operation.code == STABLEHLO_COMPOSITE;
  return operation.outputs.empty() || operation.code == READ_VARIABLE || (calls && file.has_variables) ||
         std::ranges::any_of(operation.inputs, [&](TensorId id) { return holds_state(file, id); });
}

// With `with_effects`, whatever may write a variable counts too.
std::vector<bool> find_needed(const File& file, bool with_effects) {
  IdVector<TensorId, bool> wanted(file.tensors.size());
  for (const TensorId id : file.outputs) wanted[id] = true;
  std::vector<bool> needed(file.operations.size());
  for (size_t index = needed.size(); index-- > 0;) {
    const Operation& operation = file.operations[index];
    needed[index] = (with_effects && is_stateful(file, operation)) ||
                    std::ranges::any_of(operation.outputs, [&](TensorId id) -> bool { return wanted[id]; });
    if (!needed[index]) continue;
    for (const TensorId id : operation.inputs) {
      if (id == omitted) continue;
      // A shape that the file states needs no operation. One with free axes is inferred from them.
      if (operation.code != schema::Builtin::SHAPE || has_free_axes(file, id)) wanted[id] = true;
    }
  }
  return needed;
}

// The operations that the outputs of this run or a later one depend on.
std::vector<bool> find_needed(const File& file) {
  std::vector<bool> needed = find_needed(file, false);
  bool sees_state =
      file.index > 0 || std::ranges::any_of(file.outputs, [&](TensorId id) { return holds_state(file, id); });
  for (size_t index = 0; index < needed.size(); ++index)
    sees_state = sees_state || (needed[index] && is_stateful(file, file.operations[index]));
  return sees_state ? find_needed(file, true) : needed;
}

std::string describe(const File& file, int index) {
  const Operation& operation = file.operations[index];
  const std::string names = operation.outputs.empty() ? "" : read_name(file, operation.outputs[0]);
  // The converter joins the names of everything that it fused, to hundreds of letters.
  const std::string name = names.substr(0, names.find(';'));
  return fmt::format("operator {}{}, {}{}", index,
                     file.index > 0 ? fmt::format(" of subgraph {}", file.index) : "", operation.type,
                     name.empty() ? "" : " '" + printable(name) + "'");
}

// Few operations know that a complex tensor has one more axis here, or what a list is.
auto translator_for(const Call& call, const BuiltinOperator& builtin) {
  using enum schema::Builtin;
  const auto has = [&](bool (*is_such)(const File&, TensorId)) {
    const auto test = [&](TensorId id) { return is_such(call.file(), id); };
    return std::ranges::any_of(call.operation().inputs, test) ||
           std::ranges::any_of(call.operation().outputs, test);
  };
  if (has(is_list) && call.code() != WHILE && !builtin.custom_name.starts_with("FlexTensorList"))
    fail(Fault::unsupported, "it takes or gives a list of tensors");
  if (!has(is_complex) || builtin.types == "complex64") return builtin.translate;
  if (call.code() == RESHAPE || call.code() == SQUEEZE || call.code() == EXPAND_DIMS)
    return &translate_complex_view;
  fail(Fault::unsupported, "it takes or gives complex numbers");
}

// Returns the outputs.
std::vector<TensorId> translate_operations(const File& file, Loader& loader, Assembler& assembler) {
  const std::vector<bool> needed = find_needed(file);
  const auto count = static_cast<int>(needed.size());
  for (int index = 0; index < count; ++index) {
    if (!needed[index]) continue;
    assembler.attempt(describe(file, index), [&] {
      const Call call(file, index, loader, assembler);
      const BuiltinOperator& builtin = find_builtin(call.operation());
      translator_for(call, builtin)(call);
      if (builtin.has_one_output && call.output_count() != 1)
        fail(Fault::invalid, "it has {} outputs, not one", call.output_count());
    });
  }

  std::vector<TensorId> outputs = file.outputs;
  for (size_t i = 0; i < outputs.size(); ++i)
    assembler.attempt(fmt::format("output {}", i),
                      [&] { outputs[i] = loader.load_to_read(outputs[i], count); });
  return outputs;
}

void pass_argument(const File& file, TensorId id, const Argument& argument, Loader& loader,
                   Assembler& assembler) {
  if (argument.variable) return loader.variables().bind(id, *argument.variable);
  Tensor& input = assembler.tensor(loader.load(id));
  if (has_free_axes(file, id)) input.shape = argument.tensor.shape;
  if (input.type != argument.tensor.type)
    fail(Fault::invalid, "it is {}, but is passed {}", name_of(input.type), name_of(argument.tensor.type));
  input.constant = argument.tensor.constant;
  check_tensor(input);
}

}  // namespace

bool is_model(std::span<const uint8_t> bytes) {
  return bytes.size() >= 8 && schema::ModelBufferHasIdentifier(bytes.data());
}

Graph import(const SharedBytes& bytes, const ImportOptions& options) {
  const File first = read_structure(bytes);
  const Signature signature = find_signature(first, options.signature);
  File file = signature.subgraph == 0 ? first : read_subgraph(first, signature.subgraph);
  if (!options.outputs.empty()) file.outputs = chosen_outputs(file, signature, options.outputs);
  if (file.outputs.empty()) fail(Fault::invalid, "the model has no outputs");
  ModelScope model{options, find_assigned(file)};
  Assembler assembler;
  Variables variables(model, assembler);
  Loader loader(file, assembler, variables);
  for (size_t i = 0; i < file.inputs.size(); ++i) {
    assembler.attempt(fmt::format("input {}", i), [&] {
      if (is_list(file, file.inputs[i])) fail(Fault::unsupported, "it is a list of tensors");
      loader.load(file.inputs[i]);
    });
  }
  std::vector<TensorId> inputs = fix_inputs(file, signature, model, assembler);

  std::vector<TensorId> outputs = translate_operations(file, loader, assembler);
  for (const auto& [key, variable] : variables.touched())
    assembler.add_state(
        {variable.before, variable.current, model.initial_value(key, assembler.tensor(variable.before))});
  Graph graph = std::move(assembler).finish(std::move(inputs), std::move(outputs), keep_int8_weights);
  name_ports(file, signature, graph);
  if (!options.signature && !signature.others.empty()) {
    graph.notes.push_back(fmt::format("This is the signature '{}'. --signature chooses another: '{}'.",
                                      printable(signature.name), printable(join(signature.others, "', '"))));
  }
  return graph;
}

Subgraph import_subgraph(ModelScope& model, const File& file, const std::vector<Argument>& arguments) {
  if (model.depth >= most_depth || ++model.subgraph_count > most_subgraphs)
    fail(Fault::unsupported, "subgraphs are called more than {} deep or {} times", most_depth,
         most_subgraphs);
  Assembler assembler;
  Variables variables(model, assembler);
  Loader loader(file, assembler, variables);
  std::vector<TensorId> inputs;
  for (size_t i = 0; i < arguments.size(); ++i) {
    assembler.attempt(fmt::format("input {}", i),
                      [&] { pass_argument(file, file.inputs[i], arguments[i], loader, assembler); });
    if (!arguments[i].is_static()) inputs.push_back(file.inputs[i]);
  }
  ++model.depth;
  std::vector<TensorId> outputs = translate_operations(file, loader, assembler);
  --model.depth;

  // The variables count as inputs, and as outputs, which keeps the nodes that make their last values.
  const size_t input_count = inputs.size();
  for (const auto& [key, variable] : variables.touched()) {
    inputs.push_back(variable.before);
    outputs.push_back(variable.current);
  }
  Graph graph = std::move(assembler).finish(std::move(inputs), std::move(outputs), keep_int8_weights);
  graph.inputs.resize(input_count);
  graph.outputs.resize(file.outputs.size());
  return {std::move(graph), variables.touched()};
}

}  // namespace snugc::tflite

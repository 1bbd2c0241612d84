#include "import/onnx/onnx.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "import/onnx/dynamic.h"
#include "import/onnx/scope.h"
#include "ops/ops.h"

namespace snugc::onnx {
namespace {

// Whether the first axis is the batch, as it is unless its name or a recurrent layer shows that it is time.
bool starts_with_batch(const GraphProto& graph, const ValueInfo& input) {
  if (input.axis_names.size() < 2) return false;
  const std::string name = to_lower(input.axis_names[0]);
  const auto is_in_name = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (is_in_name("batch")) return true;
  if (name == "t" ||
      std::ranges::any_of(std::array{"time", "seq", "frame", "step", "len", "token"}, is_in_name))
    return false;
  return std::ranges::none_of(graph.nodes, [&](const NodeProto& node) {
    const auto layout = std::ranges::find(node.attributes, "layout", &Attribute::name);
    return (node.type == "LSTM" || node.type == "GRU" || node.type == "RNN") && !node.inputs.empty() &&
           node.inputs[0] == input.name && (layout == node.attributes.end() || layout->integer == 0);
  });
}

// The extents of free axes by name: as --shape gives them for any input, and otherwise 1 for a batch.
std::map<Name, int64_t> named_extents(const GraphProto& graph, const ImportOptions& options) {
  const std::vector<ValueInfo>& inputs = graph.inputs;
  std::map<Name, int64_t> extents;
  for (const ValueInfo& input : inputs) {
    const std::optional<Shape> given =
        input.shape ? given_shape(options, std::string(input.name), *input.shape) : std::nullopt;
    for (size_t axis = 0; given && axis < given->size(); ++axis)
      extents.emplace(input.axis_names[axis], (*given)[axis]);
  }
  for (const ValueInfo& input : inputs) {
    if (starts_with_batch(graph, input)) extents.emplace(input.axis_names[0], 1);
  }
  // Some exporters give all free axes the same name.
  extents.erase("");
  extents.erase("?");
  extents.erase("None");
  return extents;
}

// With -1 for each axis that stays free, and nothing if even the rank does.
std::optional<Shape> input_shape(const GraphProto& graph, const ValueInfo& input,
                                 const ImportOptions& options, const std::map<Name, int64_t>& extents) {
  if (const auto given = options.shapes.find(std::string(input.name)); given != options.shapes.end())
    return given->second;
  if (!input.shape) return std::nullopt;
  Shape shape = *input.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0) continue;
    if (axis == 0 && starts_with_batch(graph, input)) shape[axis] = 1;
    if (extents.contains(input.axis_names[axis])) shape[axis] = extents.at(input.axis_names[axis]);
  }
  return shape;
}

// As in "--shape image=1x3x<height>x<width>".
std::string flag_for(const ValueInfo& input, const std::optional<Shape>& shape) {
  std::vector<std::string> axes;
  for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
    const Name name = input.axis_names[axis];
    axes.push_back((*shape)[axis] >= 0 ? std::to_string((*shape)[axis])
                                       : fmt::format("<{}>", name.empty() ? "size" : printable(name)));
  }
  return fmt::format("--shape {}={}", printable(input.name), shape ? join(axes, "x") : "<shape>");
}

std::vector<Shape> input_shapes(const GraphProto& graph, const ImportOptions& options) {
  const std::vector<ValueInfo>& inputs = graph.inputs;
  std::vector<std::string> names(inputs.size()), flags;
  std::ranges::transform(inputs, names.begin(), &ValueInfo::name);
  check_input_names(options, names);
  const std::map<Name, int64_t> extents = named_extents(graph, options);
  std::vector<Shape> shapes;
  for (const ValueInfo& input : inputs) {
    const std::optional<Shape> shape = input_shape(graph, input, options, extents);
    const bool is_tensor = input.type != ElementType::undefined;
    if (is_tensor && (!shape || std::ranges::count(*shape, -1) > 0)) flags.push_back(flag_for(input, shape));
    shapes.push_back(shape.value_or(Shape()));
  }
  ask_for_shapes(flags);
  return shapes;
}

void check_output(const ValueInfo& declared, const Value& value, bool has_fixed_sizes) {
  const DType type = outer_type(declared.type);
  if (!value.builder) return;
  if (type != value.type)
    fail(Fault::invalid, "it is declared {} but is {}", name_of(type), name_of(value.type));
  // Exporters often leave the outputs of a model with free axes as their example made them.
  const auto allows = [](int64_t fixed, int64_t extent) { return fixed < 0 || fixed == extent; };
  if (has_fixed_sizes && declared.shape && !std::ranges::equal(*declared.shape, value.shape, allows)) {
    fail(Fault::invalid, "it is declared {} but is {}", replace_all(to_text(*declared.shape), "-1", "?"),
         to_text(value.shape));
  }
}

// An inner value's declaration may be stale, and is not held against it.
void choose_outputs(GraphProto& graph, const std::vector<std::string>& names) {
  std::set<Name> known;
  for (const NodeProto& node : graph.nodes) known.insert(node.outputs.begin(), node.outputs.end());
  known.erase("");
  std::vector<ValueInfo> outputs;
  for (const std::string& name : names) {
    if (!known.contains(name)) refuse_output_name(name, {known.begin(), known.end()});
    outputs.push_back({*known.find(name)});
  }
  graph.outputs = std::move(outputs);
}

bool is_map_of_scores(const GraphProto& graph, Name output) {
  return std::ranges::any_of(graph.nodes, [&](const NodeProto& node) {
    return node.type == "ZipMap" && std::ranges::count(node.outputs, output) > 0;
  });
}

void add_locations(const GraphProto& graph, std::set<std::string_view>& locations) {
  const auto add = [&](const TensorProto& tensor) {
    if (tensor.is_external && tensor.link.contains("location")) locations.insert(tensor.link.at("location"));
  };
  for (const auto& [name, tensor] : graph.initializers) add(tensor);
  for (const NodeProto& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.tensor) add(*attribute.tensor);
      if (attribute.graph) add_locations(*attribute.graph, locations);
    }
  }
}

}  // namespace

bool is_model(std::span<const uint8_t> bytes) {
  // Its version, as field 1, and then a later field.
  return bytes.size() > 2 && bytes[0] == 0x08 && bytes[1] > 0 && bytes[1] < 32 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a\x42").find(static_cast<char>(bytes[2])) !=
             std::string_view::npos;
}

Graph import(const SharedBytes& bytes, const std::optional<std::filesystem::path>& path,
             const ImportOptions& options) {
  Model model = read_model(bytes.bytes);
  if (!options.outputs.empty()) choose_outputs(model.graph, options.outputs);
  remove_dynamic_quantization(model.graph);
  const GraphProto& graph = model.graph;
  if (graph.outputs.empty()) fail(Fault::invalid, "the ONNX model has no outputs");
  Import shared{model, options, DataFiles(bytes, path)};
  Builder builder;
  Scope scope(shared, builder);

  const std::vector<Shape> shapes = input_shapes(graph, options);
  // How many boxes are kept is as free as an axis is.
  bool has_fixed_sizes = std::ranges::count(graph.nodes, "NonMaxSuppression", &NodeProto::type) == 0;
  std::vector<std::string> notes;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const ValueInfo& input = graph.inputs[i];
    has_fixed_sizes &= input.shape == shapes[i];
    if (input.shape && shapes[i].size() > 1 && input.shape->at(0) < 0 && shapes[i][0] == 1 &&
        !options.shapes.contains(std::string(input.name)) &&
        to_lower(input.axis_names[0]).find("batch") == std::string::npos) {
      notes.push_back(
          fmt::format("The first axis of '{}' is free, and is taken for a batch of 1; --shape sets it.",
                      printable(input.name)));
    }
    Value value;
    builder.assembler().attempt(fmt::format("input '{}'", printable(input.name)), [&] {
      Tensor tensor{std::string(input.name), outer_type(input.type), shapes[i]};
      check_tensor(tensor);
      tensor.constant = given_constant(options, tensor.name, tensor);
      value = tensor.constant ? builder.add(tensor) : builder.add_input(tensor, true);
    });
    scope.define(input.name, value);
  }

  const Values outputs = scope.run();
  std::vector<std::string> names;
  for (size_t i = 0; i < outputs.size(); ++i) {
    names.emplace_back(graph.outputs[i].name);
    if (!options.outputs.empty() || is_map_of_scores(graph, graph.outputs[i].name)) continue;
    builder.assembler().attempt(fmt::format("output '{}'", printable(names[i])),
                                [&] { check_output(graph.outputs[i], outputs[i], has_fixed_sizes); });
  }
  Graph imported = std::move(builder).finish(outputs, names);
  imported.files = shared.data.files();
  imported.notes = std::move(notes);
  for (const NodeProto& node : graph.nodes) {
    const std::string name(node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name);
    for (const Attribute& attribute : node.attributes) {
      if (states_bits(attribute.name))
        imported.stated_bits[name][std::string(attribute.name)] = attribute.integer;
    }
  }
  return imported;
}

std::vector<std::filesystem::path> data_paths(std::span<const uint8_t> bytes,
                                              const std::filesystem::path& path) {
  std::set<std::string_view> locations;
  const Model model = read_model(bytes);
  add_locations(model.graph, locations);
  for (const auto& [key, function] : model.functions) add_locations(function.body, locations);
  std::vector<std::filesystem::path> paths;
  for (const std::string_view location : locations) {
    if (const auto data = data_path(path, location)) paths.push_back(*data);
  }
  return paths;
}

}  // namespace snugc::onnx

#include "import/onnx/onnx.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/onnx/scope.h"

namespace snugc::onnx {
namespace {

// The extents of free axes by name: as --shape gives them for any input, and otherwise 1 for a batch.
std::map<Name, int64_t> named_extents(const std::vector<ValueInfo>& inputs, const ImportOptions& options) {
  std::map<Name, int64_t> extents;
  for (const ValueInfo& input : inputs) {
    const std::optional<Shape> given =
        input.shape ? given_shape(options, std::string(input.name), *input.shape) : std::nullopt;
    for (size_t axis = 0; given && axis < given->size(); ++axis)
      extents.emplace(input.axis_names[axis], (*given)[axis]);
  }
  for (const ValueInfo& input : inputs) {
    if (input.axis_names.size() > 1) extents.emplace(input.axis_names[0], 1);
  }
  // Some exporters give all free axes the same name.
  extents.erase("");
  extents.erase("?");
  extents.erase("None");
  return extents;
}

// With -1 for each axis that stays free, and nothing if even the rank does.
std::optional<Shape> input_shape(const ValueInfo& input, const ImportOptions& options,
                                 const std::map<Name, int64_t>& extents) {
  if (const auto given = options.shapes.find(std::string(input.name)); given != options.shapes.end())
    return given->second;
  if (!input.shape) return std::nullopt;
  Shape shape = *input.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0) continue;
    if (axis == 0 && shape.size() > 1) shape[axis] = 1;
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

std::vector<Shape> input_shapes(const std::vector<ValueInfo>& inputs, const ImportOptions& options) {
  std::vector<std::string> names(inputs.size()), flags;
  std::ranges::transform(inputs, names.begin(), &ValueInfo::name);
  check_shape_names(options, names);
  const std::map<Name, int64_t> extents = named_extents(inputs, options);
  std::vector<Shape> shapes;
  for (const ValueInfo& input : inputs) {
    const std::optional<Shape> shape = input_shape(input, options, extents);
    const bool is_tensor = input.type != ElementType::undefined;
    if (is_tensor && (!shape || std::ranges::count(*shape, -1) > 0)) flags.push_back(flag_for(input, shape));
    shapes.push_back(shape.value_or(Shape()));
  }
  if (!flags.empty())
    fail(Fault::invalid, "its inputs have free axes, and snugc needs their sizes: pass {}", join(flags, " "));
  return shapes;
}

void check_output(const ValueInfo& declared, const Value& value, bool has_fixed_inputs) {
  const DType type = outer_type(declared.type);
  if (!value.builder) return;
  if (type != value.type)
    fail(Fault::invalid, "it is declared {} but is {}", name_of(type), name_of(value.type));
  // Exporters often leave the outputs of a model with free axes as their example made them.
  const auto allows = [](int64_t fixed, int64_t extent) { return fixed < 0 || fixed == extent; };
  if (has_fixed_inputs && declared.shape && !std::ranges::equal(*declared.shape, value.shape, allows)) {
    fail(Fault::invalid, "it is declared {} but is {}", replace_all(to_text(*declared.shape), "-1", "?"),
         to_text(value.shape));
  }
}

}  // namespace

bool is_model(std::span<const uint8_t> bytes) {
  // Its version, as field 1, and then a later field.
  return bytes.size() > 2 && bytes[0] == 0x08 && bytes[1] > 0 && bytes[1] < 32 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a\x42").find(static_cast<char>(bytes[2])) !=
             std::string_view::npos;
}

Graph import(const SharedBytes& bytes, const std::optional<std::filesystem::path>& folder,
             const ImportOptions& options) {
  const Model model = read_model(bytes.bytes);
  const GraphProto& graph = model.graph;
  if (graph.outputs.empty()) fail(Fault::invalid, "the ONNX model has no outputs");
  Import shared{model, options, DataFiles(bytes, folder)};
  Builder builder;
  Scope scope(shared, builder);

  const std::vector<Shape> shapes = input_shapes(graph.inputs, options);
  bool has_fixed_inputs = true;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const ValueInfo& input = graph.inputs[i];
    has_fixed_inputs &= input.shape == shapes[i];
    Value value;
    builder.assembler().attempt(fmt::format("input '{}'", printable(input.name)), [&] {
      value = builder.add_input({std::string(input.name), outer_type(input.type), shapes[i]}, true);
    });
    scope.define(input.name, value);
  }

  const Values outputs = scope.run();
  std::vector<std::string> names;
  for (size_t i = 0; i < outputs.size(); ++i) {
    names.emplace_back(graph.outputs[i].name);
    builder.assembler().attempt(fmt::format("output '{}'", printable(names[i])),
                                [&] { check_output(graph.outputs[i], outputs[i], has_fixed_inputs); });
  }
  return std::move(builder).finish(outputs, names);
}

}  // namespace snugc::onnx

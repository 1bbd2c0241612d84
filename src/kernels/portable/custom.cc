// A custom operator is a call to the user's function, with whole tensors.
#include <cctype>

#include "base/text.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

// Distinct names stay distinct.
std::string identifier_for(const std::string& name) {
  std::string identifier;
  for (size_t at = 0; at < name.size(); ++at) {
    const auto letter = static_cast<unsigned char>(name[at]);
    const bool starts_escape = name.compare(at, 3, "_0x") == 0;
    const bool ends_prefix = at >= 4 && to_upper(name.substr(at - 4, 5)) == "SNUG_";
    const bool plain = std::isalnum(letter) != 0 || (letter == '_' && !starts_escape && !ends_prefix);
    identifier += plain ? std::string(1, name[at]) : fmt::format("_0x{:02x}", letter);
  }
  return identifier;
}

Parameter operand_parameter(const Tensor& tensor, int64_t offset_bytes) {
  Fields fields = {{"type", "SNUG_" + to_upper(std::string(name_of(tensor.type)))},
                   {"bytes", tensor.size_bytes()},
                   {"rank", tensor.shape.size()}};
  if (!tensor.shape.empty()) fields.push_back({"shape", list_of(tensor.shape)});
  if (tensor.quantization.scales.size() == 1) {
    fields.push_back({"scale", tensor.quantization.scale()});
    fields.push_back({"zero_point", tensor.quantization.zero_point});
  }
  return Parameter::List{fields, offset_bytes};
}

std::string tensor_list(const Graph& graph, const std::vector<TensorId>& ids) {
  std::string text;
  for (const TensorId id : ids)
    append(text, "{}{} {}", text.empty() ? "" : ", ", name_of(graph.tensors[id].type),
           to_text(graph.tensors[id].shape));
  return text;
}

}  // namespace

Kernels kernels_for(const CustomLayer& layer, const KernelLookup& /*lookup*/) {
  const Graph& graph = *layer.operation.graph;
  const Node& node = *layer.operation.node;
  const auto& op = layer.operation.op<Custom>();
  const std::string function = "snug_custom_" + identifier_for(op.name);
  Parameter::List operands;
  operands.reserve(node.inputs.size());
  for (const TensorId id : node.inputs) operands.push_back(operand_parameter(graph.tensors[id], 0));
  for (size_t index = 0; index < node.outputs.size(); ++index)
    operands.push_back(
        operand_parameter(graph.tensors[node.outputs[index]], layer.output_offsets_bytes[index]));

  // The header has each function once, and a line for each way in which it is called.
  const std::string use =
      fmt::format("/* {}: ({}) to ({}), with {} bytes of options */\n", function,
                  tensor_list(graph, node.inputs), tensor_list(graph, node.outputs), op.options.size());

  const Source declaration{.name = function,
                           .needs = {runtime_source("common/custom")},
                           .interface = fmt::format("snug_user_function {};\n", function)};
  const Source source{.name = use, .needs = {std::make_shared<const Source>(declaration)}, .interface = use};

  const Fields fields = {{"function", function},
                         {"instance", index_of(node.origins.at(0))},
                         {"input_count", node.inputs.size()},
                         {"output_count", node.outputs.size()},
                         {"options_bytes", op.options.size()},
                         {"operands", pointer_to("snug_operand", operands)}};
  return {{.name = "custom",
           .function = "snug_call_user",
           .parameters = fields,
           .source = std::make_shared<const Source>(source),
           .weights = owned_constant(op.options),
           .work = [](CallShape) { return Work{}; }}};
}

}  // namespace snugc::portable

#include "import/onnx/dynamic.h"

#include <algorithm>

namespace snugc::onnx {
namespace {

class Layers {
 public:
  explicit Layers(GraphProto& graph) {
    for (const ValueInfo& output : graph.outputs) ++uses_[output.name];
    for (NodeProto& node : graph.nodes) {
      for (const Name name : node.outputs) writers_[name] = &node;
      for (const Name name : node.inputs) ++uses_[name];
      for (const Name name : node.captures) ++uses_[name];
    }
  }

  // `node` may be a layer's last product, with the sums as its input `side`.
  void rewrite(NodeProto& node, int side) {
    if (!is(node, "Mul", 2)) return;
    NodeProto *cast = writer(node.inputs[side], "Cast", 1), *scales = writer(node.inputs[1 - side], "Mul", 2);
    if (cast == nullptr || scales == nullptr || uses_[cast->outputs[0]] != 1 || uses_[cast->inputs[0]] != 1)
      return;
    const NodeProto* conv = writer(cast->inputs[0], "ConvInteger", 3);
    const NodeProto* layer = conv != nullptr ? conv : writer(cast->inputs[0], "MatMulInteger", 3);
    const NodeProto* input = layer != nullptr ? quantizer_of(layer->inputs[0], layer->inputs[2]) : nullptr;
    if (input == nullptr || std::ranges::count(scales->inputs, input->outputs[1]) != 1) return;
    const Name scale = scales->inputs[scales->inputs[0] == input->outputs[1] ? 1 : 0];
    const Name zero = layer->inputs.size() > 3 ? layer->inputs[3] : Name();

    Name weights = cast->outputs[0];
    if (const NodeProto* second = quantizer_of(layer->inputs[1], zero);
        second != nullptr && second->outputs[1] == scale) {
      weights = second->inputs[0];
    } else {
      // Several scales would go with the last axis of the sums, which for a convolution is no axis of the
      // weights.
      const Attribute axis{
          .name = "axis", .kind = Attribute::Kind::integer, .integer = conv != nullptr ? max_rank : -1};
      *cast = {.name = cast->name,
               .type = "DequantizeLinear",
               .inputs = {layer->inputs[1], scale, zero},
               .outputs = {weights},
               .attributes = {axis}};
    }
    node = {.name = layer->name,
            .type = conv != nullptr ? "Conv" : "MatMul",
            .inputs = {input->inputs[0], weights},
            .outputs = node.outputs,
            .attributes = layer->attributes};
  }

 private:
  static bool is(const NodeProto& node, Name type, size_t least_inputs) {
    return node.domain.empty() && node.type == type && node.inputs.size() >= least_inputs &&
           !node.outputs.empty();
  }

  NodeProto* writer(Name name, Name type, size_t least_inputs) const {
    const auto entry = writers_.find(name);
    return !name.empty() && entry != writers_.end() && is(*entry->second, type, least_inputs) ? entry->second
                                                                                              : nullptr;
  }

  const NodeProto* quantizer_of(Name values, Name zero) const {
    const NodeProto* node = writer(values, "DynamicQuantizeLinear", 1);
    return node != nullptr && node->outputs.size() == 3 && node->outputs[0] == values &&
                   node->outputs[2] == zero
               ? node
               : nullptr;
  }

  std::map<Name, NodeProto*> writers_;
  std::map<Name, int> uses_;
};

}  // namespace

void remove_dynamic_quantization(GraphProto& graph) {
  for (NodeProto& node : graph.nodes) {
    for (Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      auto inner = std::make_shared<GraphProto>(*attribute.graph);
      remove_dynamic_quantization(*inner);
      attribute.graph = std::move(inner);
    }
  }
  if (std::ranges::count(graph.nodes, "DynamicQuantizeLinear", &NodeProto::type) == 0) return;
  Layers layers(graph);
  for (NodeProto& node : graph.nodes) {
    layers.rewrite(node, 0);
    layers.rewrite(node, 1);
  }
}

}  // namespace snugc::onnx

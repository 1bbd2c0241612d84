#include "ops/rewrite.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "base/text.h"
#include "ops/ops.h"
#include "ops/strided.h"

namespace snugc {
namespace {

// A read goes one call deeper for each transform that a description names. Past this length a recipe is
// worked out at once, so that no model can exhaust the stack.
constexpr size_t longest_description = 1000;

Constant gathered(std::string description, Constant source, StridedView view, int64_t element_size_bytes) {
  const int64_t size_bytes = element_count(view.shape) * element_size_bytes;
  const bool rows_are_contiguous = !view.shape.empty() && view.strides.back() == 1;
  const int64_t run_bytes = (rows_are_contiguous ? view.shape.back() : 1) * element_size_bytes;
  return {std::move(description), size_bytes,
          [=, source = std::move(source), view = std::move(view)](int64_t offset, std::span<uint8_t> out) {
            while (!out.empty()) {
              const int64_t taken = std::min<int64_t>(run_bytes - offset % run_bytes, std::ssize(out));
              const int64_t element = view.locate(offset / element_size_bytes);
              source.read(element * element_size_bytes + offset % element_size_bytes, out.first(taken));
              out = out.subspan(taken);
              offset += taken;
            }
          }};
}

// A node with its own copy of its tensors, since a recipe outlives the graph that it came from.
class Evaluation {
 public:
  Evaluation(const Graph& graph, const Node& node, std::vector<Constant> inputs)
      : node_{.op = node.op}, inputs_(std::move(inputs)) {
    for (const TensorId id : node.inputs) node_.inputs.push_back(graph_.tensors.add(graph.tensors[id]));
    node_.outputs.push_back(graph_.tensors.add(graph.output(node)));
  }

  const Bytes& result() {
    std::call_once(once_, [&] {
      std::vector<Bytes> values(inputs_.size());
      std::vector<const Bytes*> operands(inputs_.size());
      for (size_t i = 0; i < inputs_.size(); ++i) operands[i] = &(values[i] = inputs_[i].elements<uint8_t>());
      result_ = std::move(evaluate(graph_, node_, operands)[0]);
    });
    return result_;
  }

 private:
  Graph graph_;
  Node node_;
  std::vector<Constant> inputs_;
  std::once_flag once_;
  Bytes result_;
};

Constant recipe_for(const Graph& graph, const Node& node, std::vector<Constant> inputs) {
  if (std::holds_alternative<Reshape>(node.op)) return inputs[0];

  std::vector<std::string> sources(inputs.size());
  std::ranges::transform(inputs, sources.begin(), &Constant::description);
  std::string description = fmt::format("{}({})", type_name(graph, node), join(sources, ", "));
  const Shape& shape = graph.input(node).shape;
  const Tensor& output = graph.output(node);
  const int size = element_bytes(output.type);
  if (const auto* transpose = std::get_if<Transpose>(&node.op))
    return gathered(std::move(description), inputs[0], transposed_view(shape, *transpose), size);
  if (const auto* slice = std::get_if<Slice>(&node.op))
    return gathered(std::move(description), inputs[0], sliced_view(shape, *slice, output.shape), size);

  const auto evaluation = std::make_shared<Evaluation>(graph, node, std::move(inputs));
  return {std::move(description), output.size_bytes(), [evaluation](int64_t offset, std::span<uint8_t> out) {
            std::copy_n(evaluation->result().begin() + offset, out.size(), out.begin());
          }};
}

}  // namespace

bool can_fold(const Node& node) {
  return node.outputs.size() == 1 && !std::holds_alternative<Custom>(node.op) &&
         !std::holds_alternative<If>(node.op) && !std::holds_alternative<While>(node.op);
}

bool is_too_deep(const Constant& recipe) { return recipe.description().size() > longest_description; }

Constant fold_node(const Graph& graph, const Node& node, std::vector<Constant> inputs) {
  Constant recipe = recipe_for(graph, node, std::move(inputs));
  if (is_too_deep(recipe)) return owned_constant(recipe.elements<uint8_t>());
  return recipe;
}

Tensor fold_tensors(Operator op, std::vector<Tensor> inputs, Tensor output) {
  Graph graph;
  Node node{.op = std::move(op), .outputs = {graph.tensors.add(output)}};
  std::vector<Constant> values;
  for (Tensor& input : inputs) {
    values.push_back(input.constant.value());
    node.inputs.push_back(graph.tensors.add(std::move(input)));
  }
  output.constant = fold_node(graph, node, std::move(values));
  return output;
}

void fold_constants(Graph& graph) {
  for (const Node& node : graph.nodes) {
    std::vector<Constant> inputs;
    for (const TensorId id : node.inputs) {
      if (const std::optional<Constant>& constant = graph.tensors[id].constant) inputs.push_back(*constant);
    }
    if (inputs.size() == node.inputs.size() && can_fold(node))
      graph.tensors[node.outputs[0]].constant = fold_node(graph, node, std::move(inputs));
  }
}

void drop_unused_nodes(Graph& graph) {
  IdVector<TensorId, bool> needed(graph.tensors.size());
  const auto need = [&](TensorId id) { needed[id] = !graph.tensors[id].constant; };
  const auto is_needed = [&](const Node& node) {
    return std::ranges::any_of(node.outputs, [&](TensorId id) -> bool { return needed[id]; });
  };
  const auto is_unread = [&](const State& state) { return !needed[state.before]; };
  std::ranges::for_each(graph.outputs, need);
  // A state that is read needs its next value, which may read other states.
  for (int64_t unread = -1, earlier = 0; unread != earlier;) {
    for (int index = graph.nodes.size(); index-- > 0;) {
      if (is_needed(graph.nodes[NodeId{index}]))
        std::ranges::for_each(graph.nodes[NodeId{index}].inputs, need);
    }
    earlier = std::exchange(unread, std::ranges::count_if(graph.states, is_unread));
    for (const State& state : graph.states) {
      if (!is_unread(state)) need(state.after);
    }
  }
  std::erase_if(graph.states, is_unread);
  std::vector<Node> kept;
  for (Node& node : graph.nodes) {
    if (is_needed(node)) kept.push_back(std::move(node));
  }
  graph.nodes = {};
  for (Node& node : kept) graph.nodes.add(std::move(node));
}

}  // namespace snugc

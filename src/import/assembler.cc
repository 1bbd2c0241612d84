#include "import/assembler.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "ops/ops.h"
#include "ops/rewrite.h"
#include "ops/turns.h"
#include "rewrite/affine.h"
#include "rewrite/long_sums.h"
#include "rewrite/picks.h"
#include "rewrite/scans.h"

namespace snugc {
namespace {

// A file may list a tensor as the output of an operation that gives it no value, such as a variable's handle.
void check_all_have_values(const Graph& graph) {
  IdVector<TensorId, bool> has_value(graph.tensors.size());
  const auto check = [&](TensorId id) {
    if (!has_value[id] && !graph.tensors[id].constant)
      fail(Fault::invalid, "tensor '{}' is read, but nothing gives it a value",
           printable(graph.tensors[id].name));
  };
  for (const TensorId id : graph.inputs) has_value[id] = true;
  for (const State& state : graph.states) has_value[state.before] = true;
  for (const Node& node : graph.nodes) {
    std::ranges::for_each(node.inputs, check);
    for (const TensorId id : node.outputs) has_value[id] = true;
  }
  std::ranges::for_each(graph.outputs, check);
  for (const State& state : graph.states) check(state.after);
}

}  // namespace

TensorId Assembler::add_tensor(Tensor tensor) {
  folded_.add(std::nullopt);
  return graph_.tensors.add(std::move(tensor));
}

const std::optional<Constant>& Assembler::value_of(TensorId id) const {
  return graph_.tensors[id].constant ? graph_.tensors[id].constant : folded_[id];
}

void Assembler::add_node(Node node) {
  std::vector<Node> nodes = shifter_.shift(graph_, std::move(node));
  while (folded_.size() < graph_.tensors.size()) folded_.add(std::nullopt);
  for (Node& each : nodes) check_and_add(std::move(each));
}

void Assembler::check_and_add(Node node) {
  check_node(graph_, node);
  if (auto* loop = std::get_if<While>(&node.op)) {
    std::vector<std::optional<Constant>> known(node.inputs.size());
    std::ranges::transform(node.inputs, known.begin(), [&](TensorId id) { return value_of(id); });
    loop->turns = count_turns(*loop, known);
  }
  work_ += count_work(graph_, node);
  check_limits();
  std::vector<Constant> values;
  for (const TensorId id : node.inputs) {
    if (const std::optional<Constant>& value = value_of(id)) values.push_back(*value);
  }
  if (values.size() == node.inputs.size() && can_fold(node))
    folded_[node.outputs[0]] = fold_node(graph_, node, std::move(values));
  graph_.nodes.add(std::move(node));
}

void Assembler::check_limits() const {
  check_limit(operator_limit, graph_.nodes.size());
  check_limit(work_limit, work_);
}

const Node* Assembler::recent_writer(TensorId id) const {
  constexpr int most_nodes = 1024;
  for (int index = graph_.nodes.size(); index-- > std::max(graph_.nodes.size() - most_nodes, 0);) {
    if (graph_.nodes[NodeId{index}].outputs[0] == id) return &graph_.nodes[NodeId{index}];
  }
  return nullptr;
}

bool Assembler::make_constant(TensorId id) {
  if (folded_[id]) tensor(id).constant = folded_[id];
  return tensor(id).constant.has_value();
}

void Assembler::attempt(const std::string& what, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    check_limits();  // past one, nothing more is tried
    // A refused part leaves its results' shapes unknown, so what follows may only seem to be invalid.
    if (error.fault() == Fault::invalid && !refusals_.empty()) return;
    if (error.fault() != Fault::unsupported) fail(error.fault(), "{}: {}", what, error.what());
    refusals_.push_back(fmt::format("{}: {}", what, error.what()));
  }
}

Graph Assembler::finish(std::vector<TensorId> inputs, std::vector<TensorId> outputs,
                        void (*rewrite)(Graph&)) && {
  if (!refusals_.empty()) {
    fail(Fault::unsupported, "{} of the model {} unsupported:\n  {}",
         refusals_.size() == 1 ? "one part" : fmt::format("{} parts", refusals_.size()),
         refusals_.size() == 1 ? "is" : "are", replace_all(join(refusals_, "\n"), "\n", "\n  "));
  }
  graph_.inputs = std::move(inputs);
  graph_.outputs = std::move(outputs);
  if (rewrite) rewrite(graph_);
  for (const Node& node : graph_.nodes) {
    if (!std::holds_alternative<Binary>(node.op) || graph_.output(node).type != DType::float32) continue;
    for (const TensorId id : node.inputs) make_constant(id);
  }
  drop_unused_nodes(graph_);
  check_all_have_values(graph_);
  scan_loops(graph_);
  keep_items_with_scores(graph_);
  fold_affine(graph_);
  split_long_sums(graph_);
  for (const NodeId id : graph_.nodes.ids()) graph_.nodes[id].origins = {id};
  return std::move(graph_);
}

}  // namespace snugc

#include "ops/turns.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/integers.h"
#include "base/limits.h"
#include "ops/interpreter.h"
#include "ops/rewrite.h"

namespace snugc {
namespace {

constexpr int64_t most_effort = int64_t{1} << 26;  // in elements
constexpr int64_t node_effort = 256;

// What computes these outputs of the graph.
Graph part_for(Graph graph, std::vector<TensorId> outputs) {
  graph.outputs = std::move(outputs);
  drop_unused_nodes(graph);
  return graph;
}

void add_inputs_read(const Graph& graph, std::set<size_t>& indices) {
  const IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  for (size_t index = 0; index < graph.inputs.size(); ++index) {
    const TensorId input = graph.inputs[index];
    if (!readers[input].empty() || is_result(graph, input)) indices.insert(index);
  }
}

std::vector<TensorId> picked(const std::vector<TensorId>& ids, const std::set<size_t>& indices) {
  std::vector<TensorId> some;
  for (const size_t index : indices) {
    if (index < ids.size()) some.push_back(ids[index]);
  }
  return some;
}

int64_t effort_of(const Graph& graph) {
  int64_t effort = node_effort + graph.tensors.size();
  for (const Node& node : graph.nodes) {
    if (is_one_of<If, While, ScanLoop, Custom>(node.op)) return most_effort;
    effort += node_effort + std::min(count_work(graph, node), most_effort) + graph.output(node).size_bytes();
    for (const TensorId input : node.inputs) effort += graph.tensors[input].size_bytes();
  }
  return effort;
}

}  // namespace

std::optional<int64_t> count_turns(const While& loop, const std::vector<std::optional<Constant>>& inputs) {
  Graph condition = part_for(*loop.condition, loop.condition->outputs), body;
  std::set<size_t> deciding;
  add_inputs_read(condition, deciding);
  for (size_t earlier = SIZE_MAX; std::exchange(earlier, deciding.size()) != deciding.size();) {
    body = part_for(*loop.body, picked(loop.body->outputs, deciding));
    add_inputs_read(body, deciding);
  }
  condition.inputs = picked(condition.inputs, deciding);
  body.inputs = picked(body.inputs, deciding);
  const int64_t most_turns = most_effort / (effort_of(condition) + effort_of(body));
  if (most_turns == 0) return std::nullopt;

  try {
    std::vector<Bytes> values;
    for (const size_t index : deciding) {
      const std::optional<Constant>& input = inputs[index];
      if (!input) return std::nullopt;
      values.push_back(input->all_bytes());
    }
    for (int64_t turns = 0; turns < most_turns; ++turns) {
      if (interpret(condition, values)[0].front() == 0) return turns;
      std::ranges::move(interpret(body, values), values.begin());
    }
  } catch (const Error& error) {
    // Missing data or a bad index is reported where it matters: when the model is written, or runs.
    if (error.fault() != Fault::invalid) throw;
  }
  return std::nullopt;
}

int64_t over_turns(const While& loop, int64_t cost_of_turn) {
  return std::min(saturating_product(cost_of_turn, loop.turns.value_or(1)), work_limit.most);
}

bool has_uncounted_loop(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    const auto* loop = std::get_if<While>(&node.op);
    return (loop != nullptr && !loop->turns) ||
           std::ranges::any_of(subgraphs_of(node.op),
                               [](const Graph* inner) { return has_uncounted_loop(*inner); });
  });
}

}  // namespace snugc

#include "hop/window.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ops/rows.h"
#include "rewrite/carry.h"
#include "simplify/simplify.h"

namespace snugc {

SlidingWindow rows_of_input(const Graph& imported) {
  if (imported.window) return *imported.window;
  // Only then does a transpose to channels-last come first. Weights have no say in that.
  const Graph graph = simplify(imported, false);
  const TensorId input = graph.inputs[0];
  const Shape& shape = graph.tensors[input].shape;
  if (element_count(shape) == 1) return {input, 0, 1};
  const std::vector<NodeId> readers = find_readers(graph)[input];
  if (const auto* transpose =
          readers.empty() ? nullptr : std::get_if<Transpose>(&graph.nodes[readers[0]].op)) {
    const int axis = transpose->order[first_long_axis(graph.output(graph.nodes[readers[0]]).shape)];
    return {input, axis, shape[axis]};
  }
  const int axis = first_long_axis(shape);
  // Samples that no layer cuts into rows are a row each.
  const int64_t preferred = preferred_rows(graph)[input], rows = preferred > 1 ? preferred : shape[axis];
  if (shape[axis] % rows != 0) {
    fail(Fault::unsupported,
         "the {} rows of input 0, which is {}, do not lie along one axis, as a stream's must",
         with_commas(rows), to_text(shape));
  }
  return {input, axis, rows};
}

void put_nodes_first(Graph& graph, std::vector<Node> nodes) {
  std::ranges::move(graph.nodes, std::back_inserter(nodes));
  graph.nodes = {};
  for (Node& node : nodes) {
    node.origins = {NodeId{graph.nodes.size()}};
    graph.nodes.add(std::move(node));
  }
}

TensorId keep_earlier_input(Graph& graph, int axis, int64_t fresh) {
  const TensorId whole = graph.inputs[0];
  Tensor input = graph.tensors[whole], kept = input;
  input.shape[axis] = fresh;
  kept.shape[axis] -= fresh;
  kept.name += " (earlier rows)";
  graph.inputs[0] = graph.tensors.add(input);
  const State state{graph.tensors.add(kept), graph.tensors.add(kept), zeros_like(kept)};
  graph.states.push_back(state);

  Slice slice{Shape(kept.shape.size()), Shape(kept.shape.size(), 1)};
  slice.first[axis] = fresh;
  graph.nodes.add({kept.name, slice, {whole}, {state.after}});
  put_nodes_first(graph,
                  {{input.name + " (window)", Concat{axis}, {state.before, graph.inputs[0]}, {whole}}});
  return state.before;
}

Graph with_window(Graph graph, int64_t hop_rows) {
  if (graph.inputs.empty()) fail(Fault::invalid, "--hop needs a model with an input");
  SlidingWindow window = rows_of_input(graph);
  const Shape shape = graph.tensors[graph.inputs[0]].shape;
  if (hop_rows > window.rows) {
    fail(Fault::invalid, "--hop {} is more than the window: input 0, which is {}, has {} row{}", hop_rows,
         to_text(shape), with_commas(window.rows), window.rows == 1 ? "" : "s");
  }
  window.hop_rows = hop_rows;
  if (hop_rows < window.rows)
    window.earlier = keep_earlier_input(graph, window.axis, shape[window.axis] / window.rows * hop_rows);
  graph.window = window;
  return graph;
}

}  // namespace snugc

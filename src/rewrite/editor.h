// What the rewrites of an imported graph work with. Each copies the graph node by node, and may put other
// nodes in the place of any. A node that it makes needless is simply left unread.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace snugc {

class Editor {
 public:
  // Adds what stands for the node, and returns true; or returns false, and the node is kept.
  using Rule = std::function<bool(Editor&, const Node&)>;

  static void apply(Graph& graph, const Rule& rule);

  // A copy, since adding a tensor moves the others.
  Tensor tensor(TensorId id) const { return graph_.tensors[id]; }
  Graph& graph() const { return graph_; }

  // Among the nodes added so far. Null if there is none.
  const Node* writer(TensorId id) const;
  // Among the nodes that the graph had before. A null one stands for the model's caller.
  const std::vector<const Node*>& readers(TensorId id) const;

  // Whether the node passes check_node().
  bool supports(const Node& node) const;

  TensorId add_tensor(Tensor tensor) { return graph_.tensors.add(std::move(tensor)); }
  void add(Node node);
  // Adds a node together with its output, which it returns.
  TensorId add(std::string name, Operator op, std::vector<TensorId> inputs, Tensor output);
  // The node's output is `same`, which later nodes and, if it can be, the caller read in its place.
  void bypass(const Node& node, TensorId same);

 private:
  explicit Editor(Graph& graph) : graph_(graph) {}

  Graph& graph_;
  std::deque<Node> added_;
  std::map<TensorId, const Node*> writers_;
  std::map<TensorId, std::vector<const Node*>> readers_;
  std::map<TensorId, TensorId> bypassed_;
};

// Whether the node takes weights and a bias.
inline bool is_layer(const Node& node) {
  return is_one_of<Conv, DepthwiseConv, TransposedConv, Dense>(node.op);
}

}  // namespace snugc

// A uint8 value less 128 is an int8 value, and with its zero point less 128 it stands for the same number.
// So arithmetic on uint8 tensors runs on the int8 kernels, and only the model's two ends convert.
#pragma once

#include <map>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// The int8 tensor with the same real values. Any other than a quantised uint8 one stays as it is.
Tensor as_signed(Tensor tensor);

// Is shown each node of a graph, in order.
class SignShifter {
 public:
  // A conversion to or from uint8 needs no int8 form, unless later rewrites are to see through it.
  explicit SignShifter(bool shifts_conversions = false) : shifts_conversions_(shifts_conversions) {}

  // The nodes that stand for `node`, which is not checked yet; their new tensors are added to the graph.
  // They still write a uint8 output, in a last node that is left unread if its readers are shifted too.
  std::vector<Node> shift(Graph& graph, Node node);

 private:
  bool is_worth_shifting(const Graph& graph, const Node& node) const;
  TensorId signed_input(Graph& graph, TensorId id, std::vector<Node>& nodes);

  bool shifts_conversions_;
  std::map<TensorId, TensorId> signed_;
};

}  // namespace snugc

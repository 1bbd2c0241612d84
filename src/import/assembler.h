#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "rewrite/unsigned.h"

namespace snugc {

// What importers of every format share: a graph under construction, the tensors whose values are known
// already, and the list of what is unsupported.
class Assembler {
 public:
  TensorId add_tensor(Tensor tensor);
  Tensor& tensor(TensorId id) { return graph_.tensors[id]; }

  // Checks the node first. Arithmetic on quantised uint8 tensors is added in its int8 form.
  void add_node(Node node);

  void add_state(State state) { graph_.states.push_back(std::move(state)); }

  // The node whose first output this is, if it was added lately. It lasts until the next is.
  const Node* recent_writer(TensorId id) const;

  // Whether the tensor is a constant. One that is computed from constants alone becomes one now.
  bool make_constant(TensorId id);

  // Runs `step`, which imports the part of the model called `what`. If that is unsupported, the reason
  // is kept for finish(), and importing goes on. Any other error is passed on, with `what` before it,
  // unless an earlier refusal could be its cause.
  void attempt(const std::string& what, const std::function<void()>& step);

  // Throws Fault::unsupported if any attempt was. `rewrite` sees the graph before unused nodes are dropped.
  Graph finish(std::vector<TensorId> inputs, std::vector<TensorId> outputs,
               void (*rewrite)(Graph&) = nullptr) &&;

 private:
  const std::optional<Constant>& value_of(TensorId id) const;
  void check_and_add(Node node);
  void check_limits() const;

  Graph graph_;
  SignShifter shifter_;
  IdVector<TensorId, std::optional<Constant>> folded_;
  std::vector<std::string> refusals_;
  int64_t work_ = 0;
};

}  // namespace snugc

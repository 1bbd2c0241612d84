// A streaming model keeps the rows that its convolutions will see again. Its graph joins them to the fresh
// rows, and cuts from that window the next state and what each filter reads:
//
//   state ─┬─ concat ─┬─ slice ─ next state
//   fresh ─┘          └─ slice ─ depthwise convolution
//
// Here the state instead slides in place, and a filter reads its taps where they lie. The window is then made
// only if something else reads it. The state keeps the model's size and order.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "lower/builder.h"

namespace snugc {

class Histories {
 public:
  explicit Histories(const Graph& graph);

  // In which to lower the nodes. A state slides after its other readers.
  const std::vector<NodeId>& order() const { return order_; }

  // Returns whether the node is one of these, and has been lowered.
  bool lower(Builder::Shared& shared, NodeId id) const;

  // Once the nodes and the outputs are lowered. Drops the moves that nothing reads any more, and makes each
  // slide wait for the other readers of its state.
  void settle(Builder::Shared& shared) const;

 private:
  // Neighbouring elements of a tensor.
  struct Piece {
    TensorId tensor;
    Range elements;
  };
  struct Slide {
    TensorId before;
    Piece fresh;
  };

  Piece first_piece(const Node& move, Range elements) const;
  std::vector<Piece> pieces_of(const Node& move, Range elements) const;
  std::optional<Slide> slide_of(const State& state, const Node& move) const;
  void postpone(const std::vector<NodeId>& nodes, TensorId before);
  bool lower_filter(Builder::Shared& shared, NodeId id) const;

  const Graph& graph_;
  // The reshapes, slices and concatenations of states, by their results. A next state is not among them.
  std::map<TensorId, NodeId> moves_;
  std::map<TensorId, std::set<TensorId>> states_in_;  // each of those results, and each state
  std::map<NodeId, Slide> slides_;
  std::vector<NodeId> order_;
};

}  // namespace snugc

#include "lower/history.h"

#include <algorithm>

#include "lower/state.h"

namespace snugc {
namespace {

// Each may have to be traced by itself.
constexpr int64_t most_state_elements = 1 << 20;

// The node that makes a tensor's bytes, and then the reshapes that lead from there to the tensor.
std::vector<NodeId> makers_of(const Graph& graph, TensorId tensor) {
  std::vector<NodeId> nodes;
  for (int index = graph.nodes.size() - 1; index >= 0; --index) {
    const Node& node = graph.nodes[NodeId{index}];
    if (std::ranges::count(node.outputs, tensor) == 0) continue;
    nodes.insert(nodes.begin(), NodeId{index});
    if (!is_one_of<Reshape>(node.op)) break;
    tensor = node.inputs[0];
  }
  return nodes;
}

Operand read_whole(Builder::Shared& shared, TensorId tensor) {
  const ValueId id = shared.value_of(tensor);
  Value& value = shared.program.values[id];
  if (value.rows > 1) value.contiguous = true;
  return {id, value.size_bytes(), [](Range) { return Range{0, 1}; }};
}

// Returns whether the taps are still evenly spaced.
bool add_tap(HistoryFilterLayer::Taps& taps, int64_t offset_bytes) {
  if (taps.count == 0) taps.start_bytes = offset_bytes;
  if (taps.count == 1) taps.step_bytes = offset_bytes - taps.start_bytes;
  return offset_bytes == taps.start_bytes + taps.count++ * taps.step_bytes;
}

}  // namespace

Histories::Histories(const Graph& graph) : graph_(graph) {
  for (const NodeId id : graph.nodes.ids()) order_.push_back(id);
  if (graph.states.empty()) return;
  std::vector<std::vector<NodeId>> makers;
  std::set<NodeId> next_states;
  for (const State& state : graph.states) {
    states_in_[state.before] = {state.before};
    const std::vector<NodeId>& own = makers.emplace_back(makers_of(graph, state.after));
    next_states.insert(own.begin(), own.end());
  }
  for (const NodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    if (!is_one_of<Reshape, Slice, Concat>(node.op) || next_states.contains(id)) continue;
    for (const TensorId input : node.inputs) {
      if (!states_in_.contains(input)) continue;
      moves_[node.outputs[0]] = id;
      states_in_[node.outputs[0]].merge(std::set(states_in_.at(input)));
    }
  }

  const IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  for (size_t index = 0; index < makers.size(); ++index) {
    const std::vector<NodeId>& nodes = makers[index];
    const std::optional<Slide> slide =
        nodes.empty() ? std::nullopt : slide_of(graph.states[index], graph.nodes[nodes[0]]);
    if (!slide) continue;
    slides_.emplace(nodes[0], *slide);
    const auto is_own = [&](NodeId id) { return std::ranges::count(nodes, id) > 0; };
    if (std::ranges::all_of(nodes, [&](NodeId id) {
          return std::ranges::all_of(readers[graph.nodes[id].outputs[0]], is_own);
        }))
      postpone(nodes, slide->before);
  }
}

// Where some elements of a move's result start, and how many of them follow there.
Histories::Piece Histories::first_piece(const Node& move, Range elements) const {
  const Shape& shape = graph_.output(move).shape;
  const int rank = static_cast<int>(shape.size());
  Piece piece{move.inputs[0], elements};
  const auto move_to = [&](int64_t first, int64_t most) {
    piece.elements = {first, first + std::min(most, elements.size())};
  };
  if (const auto* slice = std::get_if<Slice>(&move.op); slice && rank > 0) {
    const std::vector<int64_t> from = strides_of(graph_.input(move).shape), to = strides_of(shape);
    int64_t first = 0;
    for (int axis = 0; axis < rank; ++axis)
      first +=
          (slice->first[axis] + elements.first / to[axis] % shape[axis] * slice->step[axis]) * from[axis];
    move_to(first, slice->step.back() == 1 ? shape.back() - elements.first % shape.back() : 1);
  } else if (const auto* concat = std::get_if<Concat>(&move.op)) {
    const int64_t period = extent_of(shape, concat->axis, rank);
    int64_t place = elements.first % period;
    for (const TensorId input : move.inputs) {
      const int64_t share = extent_of(graph_.tensors[input].shape, concat->axis, rank);
      piece.tensor = input;
      move_to(elements.first / period * share + place, share - place);
      if (place < share) break;
      place -= share;
    }
  }
  return moves_.contains(piece.tensor) ? first_piece(graph_.nodes[moves_.at(piece.tensor)], piece.elements)
                                       : piece;
}

// It stops at the third.
std::vector<Histories::Piece> Histories::pieces_of(const Node& move, Range elements) const {
  std::vector<Piece> pieces;
  while (!elements.empty() && pieces.size() < 3) {
    const Piece next = first_piece(move, elements);
    elements.first += next.elements.size();
    if (pieces.empty() || pieces.back().tensor != next.tensor ||
        pieces.back().elements.end != next.elements.first) {
      pieces.push_back(next);
    } else {
      pieces.back().elements.end = next.elements.end;
    }
  }
  return pieces;
}

std::optional<Histories::Slide> Histories::slide_of(const State& state, const Node& move) const {
  const int64_t count = element_count(graph_.tensors[state.before].shape);
  if (!is_one_of<Slice, Concat>(move.op) || count > most_state_elements) return std::nullopt;
  const std::vector<Piece> pieces = pieces_of(move, {0, count});
  if (pieces.size() != 2 || pieces[0].tensor != state.before || pieces[0].elements.end != count)
    return std::nullopt;
  // The fresh rows are read whole. Many of them are better left to stream through a cascade.
  const Piece& fresh = pieces[1];
  if (states_in_.contains(fresh.tensor) || element_count(graph_.tensors[fresh.tensor].shape) >= count)
    return std::nullopt;
  return Slide{state.before, fresh};
}

// Moves the nodes behind the last that reads the state, or a move of it.
void Histories::postpone(const std::vector<NodeId>& nodes, TensorId before) {
  const auto is_own = [&](NodeId id) { return std::ranges::count(nodes, id) > 0; };
  const auto holds_state = [&](TensorId id) {
    return states_in_.contains(id) && states_in_.at(id).contains(before);
  };
  const auto last = std::find_if(order_.rbegin(), order_.rend(), [&](NodeId id) {
    return is_own(id) || std::ranges::any_of(graph_.nodes[id].inputs, holds_state);
  });
  std::stable_partition(order_.begin(), last.base(), std::not_fn(is_own));
}

bool Histories::lower_filter(Builder::Shared& shared, NodeId id) const {
  Builder builder(shared, id);
  const auto* op = std::get_if<DepthwiseConv>(&builder.node.op);
  if (op == nullptr || !moves_.contains(builder.node.inputs[0]) || builder.publishes_weights()) return false;
  const Shape& input = builder.input().shape;
  const auto& [y, x] = op->window;
  const int64_t channels = input[3];
  if (element_count(builder.output().shape) != channels || y.pad != 0 || x.pad != 0 || y.span() > input[1] ||
      x.span() > input[2] || int64_t{y.size} * x.size > HistoryFilterLayer::most_taps)
    return false;

  HistoryFilterLayer layer{
      convolution_layer(builder, ConvLayer::Kind::depthwise, op->window, op->activation)};
  if (layer.filter.arithmetic != Arithmetic::int8) return false;
  std::vector<TensorId> sources;
  for (int64_t tap = 0; tap < int64_t{y.size} * x.size; ++tap) {
    const int64_t first = (tap / x.size * y.dilation * input[2] + tap % x.size * x.dilation) * channels;
    const std::vector<Piece> pieces =
        pieces_of(graph_.nodes[moves_.at(builder.node.inputs[0])], {first, first + channels});
    if (sources.empty() || sources.back() != pieces[0].tensor) sources.push_back(pieces[0].tensor);
    if (pieces.size() > 1 || sources.size() > layer.parts.size() ||
        !add_tap(layer.parts.at(sources.size() - 1), pieces[0].elements.first))
      return false;
  }
  Kernels kernels = builder.kernels_for(layer);
  if (kernels.empty()) return false;
  builder.write(1, {read_whole(shared, sources.front()), read_whole(shared, sources.back())},
                std::move(kernels));
  return true;
}

bool Histories::lower(Builder::Shared& shared, NodeId id) const {
  if (!slides_.contains(id)) return lower_filter(shared, id);
  Builder builder(shared, id);
  const auto& [before, fresh] = slides_.at(id);
  const int64_t bytes = element_bytes(builder.output().type), fresh_bytes = fresh.elements.size() * bytes;
  const SlideLayer layer{builder.output().size_bytes() - fresh_bytes, fresh_bytes,
                         fresh.elements.first * bytes};
  builder.write(1, {read_whole(shared, before), read_whole(shared, fresh.tensor)},
                builder.kernels_for(layer));
  return true;
}

void Histories::settle(Builder::Shared& shared) const {
  Program& program = shared.program;
  IdVector<ValueId, std::vector<ValueId>> readers(program.values.size());
  for (const Port& port : program.outputs) readers[port.value].push_back(port.value);
  for (int index = program.values.size() - 1; index >= 0; --index) {
    const ValueId id{index};
    Value& value = program.values[id];
    const auto is_moved = [&](TaskId maker) {
      const std::vector<NodeId>& nodes = program.tasks[maker].nodes;
      return !nodes.empty() && moves_.contains(graph_.nodes[nodes[0]].outputs[0]);
    };
    if (readers[id].empty() && std::ranges::any_of(value.makers, is_moved)) value.makers.clear();
    if (value.makers.empty()) continue;
    for (const Operand& input : program.tasks[value.makers[0]].inputs) readers[input.value].push_back(id);
  }
  for (const auto& [node, slide] : slides_) {
    const ValueId after = shared.value_of(graph_.nodes[node].outputs[0]);
    for (const ValueId reader : readers[shared.value_of(slide.before)]) {
      // The slide is in place, and must not be taken to lie over what it only waits for.
      if (reader < after && program.values[reader].row_bytes != program.values[after].row_bytes)
        wait_for(program, after, reader);
    }
  }
}

}  // namespace snugc

#include "hop/front_end.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "hop/window.h"
#include "ops/ops.h"
#include "ops/rows.h"

namespace snugc {
namespace {

std::string type_text(const Tensor& tensor) {
  return fmt::format("{} {}", name_of(tensor.type), to_text(tensor.shape));
}

TensorId add_node(Graph& graph, Operator op, std::vector<TensorId> inputs, const Tensor& output) {
  const TensorId id = graph.tensors.add(output);
  graph.nodes.add({output.name, std::move(op), std::move(inputs), {id}});
  return id;
}

Tensor reshaped(Tensor tensor, Shape shape) {
  tensor.shape = std::move(shape);
  return tensor;
}

void keep_overlap(Graph& front_end, int64_t step) {
  const Tensor frame = front_end.tensors[front_end.inputs[0]];
  const int64_t length = frame.shape.empty() ? 1 : frame.shape[first_long_axis(frame.shape)];
  if (step > length)
    fail(Fault::invalid, "--frame-step {} is more than the front end's frame, which is {}", step,
         type_text(frame));
  if (step < length) keep_earlier_input(front_end, first_long_axis(frame.shape), step);
}

// A graph that runs another once for each of several frames. Its states are carried from step to step.
Graph repeated(Graph once, int64_t frames) {
  const auto for_each_frame = [&](TensorId id) {
    return reshaped(once.tensors[id], {frames, element_count(once.tensors[id].shape)});
  };
  Graph graph{.files = once.files, .hash = once.hash, .notes = once.notes};
  Tensor samples = once.tensors[once.inputs[0]];
  if (samples.shape.empty()) samples.shape = {1};
  samples.shape[first_long_axis(samples.shape)] *= frames;
  graph.inputs = {graph.tensors.add(samples)};
  graph.outputs = {graph.tensors.add(for_each_frame(once.outputs[0]))};

  Node scan{"front end", {}, {}, graph.outputs};
  std::vector<Node> lasts;
  std::vector<TensorId> befores, afters;
  for (const State& state : std::exchange(once.states, {})) {
    befores.push_back(state.before);
    afters.push_back(state.after);
    const Tensor each = for_each_frame(state.after);
    scan.inputs.push_back(graph.tensors.add(once.tensors[state.before]));
    scan.outputs.push_back(graph.tensors.add(each));
    const TensorId last = graph.tensors.add(reshaped(each, {1, each.shape[1]}));
    lasts.push_back({each.name, Slice{{frames - 1, 0}, {1, 1}}, {scan.outputs.back()}, {last}});
    graph.states.push_back({scan.inputs.back(), last, state.initial});
  }
  scan.inputs.push_back(graph.inputs[0]);
  once.inputs.insert(once.inputs.begin(), befores.begin(), befores.end());
  once.outputs.insert(once.outputs.begin(), afters.begin(), afters.end());
  once.outputs.insert(once.outputs.end(), afters.begin(), afters.end());
  scan.op =
      ScanLoop{std::make_shared<const Graph>(std::move(once)), frames, static_cast<int>(befores.size()), 1};
  graph.nodes.add(std::move(scan));
  for (Node& node : lasts) graph.nodes.add(std::move(node));
  return graph;
}

// The front end's output becomes a tensor like the network's input. Integers that have no scale pass as they
// are.
void adapt_output(Graph& front_end, const Tensor& wanted, int64_t frames, bool is_time_last) {
  TensorId& id = front_end.outputs[0];
  const Tensor given = front_end.tensors[id];
  const bool is_raw =
      given.type == wanted.type && (given.quantization.scales.empty() || wanted.quantization.scales.empty());
  if (!is_raw && (given.type != wanted.type || given.quantization != wanted.quantization)) {
    id = add_node(front_end, Convert{}, {id}, reshaped(wanted, given.shape));
    try {
      check_node(front_end, front_end.nodes[NodeId{front_end.nodes.size() - 1}]);
    } catch (const Error& error) {
      fail(Fault::invalid, "the front end gives {}, which cannot be converted to the model's {}: {}",
           type_text(given), type_text(wanted), error.what());
    }
  }
  if (!is_time_last) return;
  const Tensor rows = front_end.tensors[id];
  const int64_t channels = element_count(wanted.shape) / frames;
  id = add_node(front_end, Reshape{}, {id}, reshaped(rows, {frames, channels}));
  id = add_node(front_end, Transpose{{1, 0}}, {id}, reshaped(rows, {channels, frames}));
}

}  // namespace

bool makes_whole_input(const Graph& front_end, const Graph& network) {
  return !network.inputs.empty() && !front_end.outputs.empty() &&
         element_count(front_end.tensors[front_end.outputs[0]].shape) ==
             element_count(network.tensors[network.inputs[0]].shape);
}

Graph with_front_end(Graph network, Graph front_end, std::optional<int64_t> frame_step) {
  if (network.inputs.empty()) fail(Fault::invalid, "--front-end needs a model with an input");
  if (front_end.inputs.size() != 1 || front_end.outputs.size() != 1) {
    fail(Fault::invalid, "a front end has one input and one output, but this has {} and {}",
         front_end.inputs.size(), front_end.outputs.size());
  }
  const TensorId features = network.inputs[0];
  const Tensor wanted = network.tensors[features], given = front_end.tensors[front_end.outputs[0]];
  const int64_t frames = element_count(wanted.shape) / element_count(given.shape);
  // Several frames must each be whole rows: leading ones, or else one index of the last axis.
  const int row_axis = frames > 1 ? rows_of_input(network).axis : 0;
  const bool is_time_last = frames > 1 && row_axis != first_long_axis(wanted.shape);
  if (element_count(wanted.shape) % element_count(given.shape) != 0 ||
      (is_time_last && (frames != wanted.shape[row_axis] || row_axis + 1 != std::ssize(wanted.shape)))) {
    fail(Fault::invalid, "the front end gives {}, and no number of those makes the model's input, {}{}",
         type_text(given), type_text(wanted), network.window ? " for each hop" : "");
  }
  if (frame_step) keep_overlap(front_end, *frame_step);
  if (frames > 1) front_end = repeated(std::move(front_end), frames);
  adapt_output(front_end, wanted, frames, is_time_last);

  // The network's tensors keep their ids.
  const int offset = network.tensors.size();
  const auto move = [&](TensorId& id) { id = TensorId{index_of(id) + offset}; };
  for (Tensor& tensor : front_end.tensors) network.tensors.add(std::move(tensor));
  std::vector<Node> nodes;
  for (Node& node : front_end.nodes) {
    std::ranges::for_each(node.inputs, move);
    std::ranges::for_each(node.outputs, move);
    nodes.push_back(std::move(node));
  }
  for (State& state : front_end.states) {
    move(state.before);
    move(state.after);
    network.states.push_back(state);
  }
  move(front_end.inputs[0]);
  move(front_end.outputs[0]);
  network.inputs[0] = front_end.inputs[0];
  nodes.push_back({wanted.name, Reshape{}, front_end.outputs, {features}});
  put_nodes_first(network, std::move(nodes));

  std::ranges::move(front_end.files, std::back_inserter(network.files));
  std::ranges::move(front_end.notes, std::back_inserter(network.notes));
  network.hash = network.hash && front_end.hash ? std::optional(*network.hash ^ std::rotl(*front_end.hash, 1))
                                                : std::nullopt;
  return network;
}

}  // namespace snugc

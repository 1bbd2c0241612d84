#include "hop/timeline.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "ops/ops.h"
#include "ops/scaling.h"

namespace snugc::hop {
namespace {

// The output's axis of time, and how it is read; or nothing, if a row may depend on the whole window.
struct Passage {
  int axis = 0;
  Reading reading;
};

// How time passes through a node, from an axis of its first input that is not constant.
struct PassageThrough {
  const Graph& graph;
  const Node& node;
  const Shape& input;
  int axis;
  const Shape& output = graph.output(node).shape;
  using Result = std::optional<Passage>;

  Result unchanged_if(bool holds) const { return holds ? Result(Passage{axis}) : std::nullopt; }
  bool is_last() const { return axis + 1 == std::ssize(input); }

  // For an operator that turns each `unit` neighbouring elements into its own part of an output of any shape.
  Result regrouped(int64_t unit) const {
    const auto [outer, rows, inner] = around_axis(input, axis);
    for (int to = 0; to < std::ssize(output); ++to) {
      const int64_t new_rows = output[to];
      if (new_rows == 1 || around_axis(output, to).outer != outer) continue;
      if (rows * inner % (new_rows * unit) != 0) break;
      if (rows % new_rows == 0) return Passage{to, {.stride = rows / new_rows, .span = rows / new_rows}};
      if (new_rows % rows == 0) return Passage{to, {.split = new_rows / rows}};
    }
    return std::nullopt;
  }

  Result reduced(const std::vector<int>& axes) const {
    if (std::ranges::count(axes, axis) > 0) return std::nullopt;
    Shape results = input;
    for (const int each : axes) results[each] = 1;
    const Result passage = PassageThrough{graph, node, results, axis}.regrouped(1);
    return passage && output[passage->axis] == input[axis] ? passage : std::nullopt;
  }

  // Each operand either has the output's rows, or is constant and the same for all of them.
  Result broadcast() const {
    const int64_t from_end = std::ssize(input) - axis;
    for (const TensorId id : node.inputs) {
      const Tensor& operand = graph.tensors[id];
      const int64_t rows = std::ssize(operand.shape) < from_end ? 1 : operand.shape.end()[-from_end];
      if (rows != (operand.constant ? 1 : input[axis])) return std::nullopt;
    }
    return Passage{static_cast<int>(std::ssize(output) - from_end)};
  }

  Result windowed(const Window& window) const {
    if (axis == 0 || is_last()) return unchanged_if(axis == 0);
    const WindowAxis& along = axis == 1 ? window.y : window.x;
    return Passage{axis, {along.stride, along.pad, along.span()}};
  }

  Result operator()(const Conv& op) const { return windowed(op.window); }
  Result operator()(const DepthwiseConv& op) const { return windowed(op.window); }
  Result operator()(const Pool& op) const { return windowed(op.window); }
  Result operator()(const Frames& op) const { return windowed(op.window); }
  Result operator()(const Fourier& op) const {
    return regrouped(input.back() * (op.is_real && !op.is_inverse ? 1 : input.end()[-2]));
  }
  Result operator()(const Signal& op) const {
    const bool adds_pairs =
        std::holds_alternative<Energy>(op.step) && graph.input(node).type == DType::float32;
    return adds_pairs ? regrouped(2) : std::nullopt;
  }
  Result operator()(const Dense&) const { return regrouped(graph.input(node, 1).shape[1]); }
  Result operator()(const Reshape&) const { return regrouped(1); }
  Result operator()(const Binary&) const { return broadcast(); }
  Result operator()(const Select&) const { return broadcast(); }
  Result operator()(const Mean& op) const { return reduced(op.axes); }
  Result operator()(const Reduce& op) const { return reduced(op.axes); }
  Result operator()(const ArgExtreme& op) const {
    return op.axis == axis ? std::nullopt : reduced({op.axis});
  }
  Result operator()(const Transpose& op) const {
    return Passage{static_cast<int>(std::ranges::find(op.order, axis) - op.order.begin())};
  }
  Result operator()(const Slice& op) const {
    return op.step[axis] > 0 ? Result(Passage{axis, {op.step[axis], -op.first[axis]}}) : std::nullopt;
  }
  Result operator()(const Pad& op) const {
    const int64_t before = op.before[axis], after = output[axis] - input[axis] - before;
    if (op.mode == Pad::Mode::wrap && before + after > 0) return std::nullopt;
    return Passage{
        axis, {.pad = before, .mirrored = op.mode == Pad::Mode::constant ? 0 : std::max(before, after) + 1}};
  }
  Result operator()(const Concat& op) const {
    const auto is_constant = [&](TensorId id) { return graph.tensors[id].constant.has_value(); };
    return unchanged_if(op.axis != axis && std::ranges::none_of(node.inputs, is_constant));
  }
  Result operator()(const auto&) const {
    const bool maps_values = is_one_of<Unary, Lookup, Convert, Cast>(node.op);
    const bool maps_vectors = is_one_of<Softmax, Normalize>(node.op) && !is_last();
    const auto is_constant = [&](TensorId id) { return graph.tensors[id].constant.has_value(); };
    return unchanged_if((maps_values || maps_vectors) &&
                        std::ranges::all_of(node.inputs.begin() + 1, node.inputs.end(), is_constant));
  }
};

// A tensor moves by `rows` of its own for each `window_rows` of the window.
struct Pace {
  int64_t rows = 1;
  int64_t window_rows = 1;
  bool operator==(const Pace&) const = default;
};

Pace in_lowest_terms(int64_t rows, int64_t window_rows) {
  const int64_t common = std::gcd(rows, window_rows);
  return {rows / common, window_rows / common};
}

[[noreturn]] void refuse_hop(const SlidingWindow& window, int64_t period, const Node& layer) {
  std::vector<int64_t> hops;
  for (int64_t hop = period; hop < window.rows && hops.size() < 4; hop += period) hops.push_back(hop);
  const int64_t most = (window.rows - 1) / period * period;
  fail(Fault::invalid, "--hop {} does not suit the strides up to '{}'. These hops do: {}{}{}",
       window.hop_rows, printable(layer.name), join(hops, ", "),
       !hops.empty() && most > hops.back()
           ? fmt::format(" and each further multiple of {} up to {}", period, most)
           : "",
       fmt::format("{}{}, the whole window", hops.empty() ? "" : "; and ", window.rows));
}

}  // namespace

Timelines find_timelines(const Graph& graph, TensorId window) {
  const SlidingWindow& sliding = graph.window.value();
  const int64_t extent = graph.tensors[window].shape[sliding.axis];
  Timelines timelines = {{window, {sliding.axis, extent, {0, extent}}}};
  std::map<TensorId, Pace> paces = {{window, {extent / sliding.rows}}};
  int64_t period = 1;
  const Node* last_to_stride = nullptr;

  for (const Node& node : graph.nodes) {
    std::vector<TensorId> inputs = node.inputs;
    std::erase_if(inputs, [&](TensorId id) { return graph.tensors[id].constant.has_value(); });
    const auto is_timed = [&](TensorId id) { return timelines.contains(id); };
    if (inputs.empty() || node.outputs.size() != 1 || !std::ranges::all_of(inputs, is_timed)) continue;
    const Shape& shape = graph.tensors[inputs[0]].shape;
    const Timeline first = timelines.at(inputs[0]);
    const std::optional<Passage> passage =
        std::visit(PassageThrough{graph, node, shape, first.axis}, node.op);
    const auto shares_axis = [&](TensorId id) {
      return std::ssize(graph.tensors[id].shape) - timelines.at(id).axis == std::ssize(shape) - first.axis;
    };
    if (!passage || graph.output(node).shape[passage->axis] == 1 || !std::ranges::all_of(inputs, shares_axis))
      continue;

    Range steady = first.steady;
    const Pace pace = paces.at(inputs[0]);
    for (const TensorId id : inputs)
      steady = paces.at(id) == pace ? intersection(steady, timelines.at(id).steady) : Range{};
    const auto& [stride, pad, span, split, mirrored] = passage->reading;
    const int64_t rows = graph.output(node).shape[passage->axis];
    if (!steady.empty()) {
      steady = intersection({0, rows}, {ceil_div(steady.first + pad, stride) * split,
                                        (floor_div(steady.end + pad - span, stride) + 1) * split});
    }
    const bool can_keep = steady.size() > 1;
    const Pace own = can_keep ? in_lowest_terms(pace.rows * split, pace.window_rows * stride) : Pace{};
    paces[node.outputs[0]] = own;
    timelines[node.outputs[0]] = {passage->axis, rows, can_keep ? steady : Range{}, 0, passage->reading};
    // A reshape's stride matters only if a layer comes after it.
    if (count_work(graph, node) > 0 && period % own.window_rows != 0 && period < sliding.rows) {
      period = std::lcm(period, own.window_rows);
      last_to_stride = &node;
    }
  }
  if (sliding.hop_rows % period != 0) refuse_hop(sliding, period, *last_to_stride);

  for (auto& [id, timeline] : timelines) {
    const Pace& pace = paces.at(id);
    if (sliding.hop_rows % pace.window_rows != 0) timeline.steady = {};
    if (!timeline.steady.empty()) timeline.hop = sliding.hop_rows / pace.window_rows * pace.rows;
  }
  return timelines;
}

Cut cut_for(const Timeline& output, int64_t input_rows, Range rows) {
  const auto& [stride, pad, span, split, mirrored] = output.reading;
  Range places = {rows.first / split, ceil_div(rows.end, split)};
  // A cut of nothing but padding takes in the nearest place that reads a row.
  places.first = std::max<int64_t>(std::min(places.first, floor_div(input_rows - 1 + pad, stride)), 0);
  places.end = std::min(std::max(places.end, ceil_div(pad - span + 1, stride) + 1), output.rows / split);
  Range input = {places.first * stride - pad, (places.end - 1) * stride - pad + span};
  if (mirrored > 0) {
    const Range reached = input;
    if (reached.first < 0) input.end = std::max(input.end, mirrored);
    if (reached.end > input_rows) input.first = std::min(input.first, input_rows - mirrored);
    // A border that is longer than the input goes back and forth over all of it.
    if (input != reached) input = hull(reached, intersection(input, {0, input_rows}));
    places = {input.first + pad, input.end + pad};
  }
  input = intersection(input, {0, input_rows});
  if (input.empty()) return {{0, input_rows}, {0, output.rows}};
  return {input, {places.first * split, places.end * split}};
}

Operator cut_operator(Operator op, const Timeline& output, const Cut& cut) {
  const int axis = output.axis;
  const int64_t pad = cut.input.first - (cut.output.first * output.reading.stride - output.reading.pad);
  if (auto* slice = std::get_if<Slice>(&op)) {
    slice->first[axis] = -pad;
    if (cut.output.size() == 1) slice->step[axis] = 1;
  }
  if (auto* signal = std::get_if<Signal>(&op)) {
    Range& bins = std::get<Energy>(signal->step).bins;
    bins.end = bins.end / output.rows * cut.output.size();
  }
  if (auto* border = std::get_if<Pad>(&op)) border->before[axis] = pad;
  std::visit(
      [&](auto& chosen) {
        if constexpr (requires { chosen.window.y; }) {
          if (axis > 0) (axis == 1 ? chosen.window.y : chosen.window.x).pad = static_cast<int>(pad);
        }
      },
      op);
  return op;
}

}  // namespace snugc::hop

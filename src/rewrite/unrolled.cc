// An unrolled cell as steps. Dense layers that share weights mark where the steps divide: the nodes between
// the inputs of the last two are the pattern. Laying it over the step before shows which of its inputs are
// carried, which move along a sequence and which never change. It is then laid over earlier and later steps
// for as long as it fits, quantisation and constants included.
#include <algorithm>
#include <deque>
#include <set>

#include "rewrite/carry.h"
#include "rewrite/cells.h"
#include "rewrite/scans.h"

namespace snugc {
namespace {

constexpr size_t most_pattern_nodes = 256;
constexpr size_t least_steps = 3;

// From each of the pattern's tensors to that of one step.
using Step = std::map<TensorId, TensorId>;

// A slice that moves along one axis from step to step.
struct Reading {
  const Node* slice = nullptr;
  int axis = 0;
  int64_t stride = 0;
};

// Where a step's tensor lies among all of them.
struct Piece {
  TensorId stacked{};
  int64_t step = 0;
};

// Slices are compared by the caller. An operator that cannot be compared is in no cell.
bool are_alike(const Operator& first, const Operator& second) {
  if (first.index() != second.index()) return false;
  return std::visit(
      [&]<typename Op>([[maybe_unused]] const Op& op) {
        if constexpr (std::is_same_v<Op, Slice>) {
          return op.step == std::get<Op>(second).step;
        } else if constexpr (std::equality_comparable<Op>) {
          return op == std::get<Op>(second);
        } else {
          return false;
        }
      },
      first);
}

class Roller {
 public:
  explicit Roller(Graph& graph)
      : graph_(graph), writers_(find_writers(graph)), readers_(find_readers(graph)) {}

  // `states` are the inputs of three layers in a row.
  bool roll(const std::array<TensorId, 3>& states) {
    result_ = states[2];
    if (!find_pattern(states[1]) || !classify_inputs(states[0], states[1])) return false;
    while (extend_backwards()) {
    }
    while (extend_forwards()) {
    }
    if (steps_.size() < least_steps) return false;
    include_folded_first_step();
    return replace();
  }

 private:
  bool find_pattern(TensorId earlier) {
    IdVector<TensorId, bool> is_earlier(graph_.tensors.size());
    is_earlier[earlier] = true;
    for (int index = graph_.nodes.size(); index-- > 0;) {
      const Node& node = graph_.nodes[NodeId{index}];
      if (std::ranges::none_of(node.outputs, [&](TensorId id) -> bool { return is_earlier[id]; })) continue;
      for (const TensorId id : node.outputs) is_earlier[id] = true;
      for (const TensorId id : node.inputs) is_earlier[id] = true;
    }
    for (std::vector<TensorId> waiting{result_}; !waiting.empty() && inner_.size() <= most_pattern_nodes;) {
      const TensorId id = waiting.back();
      waiting.pop_back();
      if (is_earlier[id] || writers_[id] == nullptr || !inner_.insert(id).second) continue;
      waiting.insert(waiting.end(), writers_[id]->inputs.begin(), writers_[id]->inputs.end());
    }
    return !inner_.empty() && inner_.size() <= most_pattern_nodes;
  }

  bool lay_over(TensorId pattern, TensorId id, Step& step) const {
    if (const auto [entry, is_new] = step.emplace(pattern, id); !is_new) return entry->second == id;
    const Tensor &expected = graph_.tensors[pattern], &found = graph_.tensors[id];
    if (expected.type != found.type || expected.shape != found.shape ||
        expected.quantization != found.quantization)
      return false;
    if (expected.constant)
      return found.constant && (pattern == id || have_equal_bytes(*expected.constant, *found.constant));
    if (!inner_.contains(pattern)) return true;
    const Node *model = writers_[pattern], *node = writers_[id];
    return node != nullptr && are_alike(model->op, node->op) &&
           std::ranges::equal(model->inputs, node->inputs,
                              [&](TensorId a, TensorId b) { return lay_over(a, b, step); });
  }

  std::optional<Step> step_to(TensorId result) const {
    Step step;
    return lay_over(result_, result, step) ? std::optional(step) : std::nullopt;
  }

  const Slice& slice_in(const Step& step, TensorId pattern) const {
    return std::get<Slice>(writers_[step.at(pattern)]->op);
  }

  bool classify_inputs(TensorId two_back, TensorId one_back) {
    const std::optional<Step> own = step_to(result_), earlier = step_to(one_back);
    if (!own || !earlier || !earlier->contains(one_back) || earlier->at(one_back) != two_back) return false;
    for (const auto& [pattern, id] : *earlier) {
      if (graph_.tensors[pattern].constant) continue;
      if (inner_.contains(pattern)) {
        if (own->contains(id)) carried_[id] = pattern;
        if (is_one_of<Slice>(writers_[pattern]->op)) note_slice(pattern, *own, *earlier);
      } else if (pattern == id) {
        fixed_.insert(id);
      }
    }
    const auto is_explained = [&](const auto& entry) {
      const TensorId id = entry.first;
      return graph_.tensors[id].constant ||
             (inner_.contains(id) ? 1 : 0) + carried_.count(id) + fixed_.count(id) == 1;
    };
    const auto reads_fixed = [&](const Reading& reading) {
      const TensorId source = reading.slice->inputs[0];
      return (fixed_.contains(source) || graph_.tensors[source].constant) &&
             graph_.output(*reading.slice).shape[reading.axis] == 1;
    };
    steps_ = {*own};
    return std::ranges::all_of(*own, is_explained) && std::ranges::all_of(readings_, reads_fixed);
  }

  void note_slice(TensorId pattern, const Step& own, const Step& earlier) {
    const std::vector<int64_t>&now = slice_in(own, pattern).first, &then = slice_in(earlier, pattern).first;
    const auto axis = static_cast<int>(std::ranges::mismatch(now, then).in1 - now.begin());
    if (axis < std::ssize(now)) readings_.push_back({writers_[pattern], axis, now[axis] - then[axis]});
  }

  // Where the slice of the step before starts.
  std::vector<int64_t> first_before(const Step& step, TensorId pattern) const {
    std::vector<int64_t> first = slice_in(step, pattern).first;
    for (const Reading& reading : readings_) {
      if (reading.slice != writers_[pattern]) continue;
      first[reading.axis] -= reading.stride;
    }
    return first;
  }

  bool follows(const Step& earlier, const Step& later) const {
    const auto carries = [&](const auto& ends) { return later.at(ends.first) == earlier.at(ends.second); };
    const auto stays = [&](TensorId id) { return later.at(id) == earlier.at(id); };
    const auto moves_evenly = [&](TensorId id) {
      return !is_one_of<Slice>(writers_[id]->op) || slice_in(earlier, id).first == first_before(later, id);
    };
    return std::ranges::all_of(carried_, carries) && std::ranges::all_of(fixed_, stays) &&
           std::ranges::all_of(inner_, moves_evenly);
  }

  TensorId state() const {
    return std::ranges::find(carried_, result_, [](const auto& ends) { return ends.second; })->first;
  }

  bool extend_backwards() {
    const std::optional<Step> earlier = step_to(steps_.front().at(state()));
    if (!earlier || !follows(*earlier, steps_.front())) return false;
    steps_.push_front(*earlier);
    return true;
  }

  // The next result is among the first tensors that depend on this one.
  bool extend_forwards() {
    std::vector<TensorId> later{steps_.back().at(result_)};
    std::set<TensorId> seen;
    for (size_t at = 0; at < later.size() && at < 4 * most_pattern_nodes; ++at) {
      if (const std::optional<Step> step = step_to(later[at]); step && follows(steps_.back(), *step)) {
        steps_.push_back(*step);
        return true;
      }
      for (const NodeId reader : readers_[later[at]]) {
        const TensorId output = graph_.nodes[reader].outputs[0];
        if (seen.insert(output).second) later.push_back(output);
      }
    }
    return false;
  }

  // Without its sequences, which are yet to be added.
  Steps described(const std::vector<TensorId>& results) const {
    Steps steps{.name = writers_[steps_.back().at(result_)]->name,
                .count = std::ssize(steps_),
                .carried = static_cast<int>(carried_.size()),
                .sequences = static_cast<int>(readings_.size())};
    std::vector<TensorId> inputs, outputs;
    for (const auto& [input, output] : carried_) {
      inputs.push_back(input);
      outputs.push_back(output);
      steps.inputs.push_back(steps_.front().at(input));
    }
    for (const Reading& reading : readings_) inputs.push_back(reading.slice->outputs[0]);
    for (const TensorId id : fixed_) {
      const auto is_read_whole = [&](NodeId reader) {
        const Node* node = &graph_.nodes[reader];
        return inner_.contains(node->outputs[0]) && std::ranges::count(readings_, node, &Reading::slice) == 0;
      };
      if (std::ranges::none_of(readers_[id], is_read_whole)) continue;
      inputs.push_back(id);
      steps.inputs.push_back(id);
    }
    outputs.insert(outputs.end(), results.begin(), results.end());
    steps.body = part_between(graph_, inputs, outputs);
    return steps;
  }

  // That step has only the tensors that it shares with the next, and starts from zeros.
  void include_folded_first_step() {
    const std::optional<TensorId> input = input_of_first_step(described({}), graph_);
    if (!input) return;
    const TensorId pattern = readings_[0].slice->outputs[0];
    Step first;
    if (!lay_over(pattern, *input, first) || writers_[*input]->inputs != readings_[0].slice->inputs ||
        slice_in(first, pattern).first != first_before(steps_.front(), pattern))
      return;
    for (const auto& [before, after] : carried_) {
      first[after] = steps_.front().at(before);
      Tensor zeros = with_shape(graph_.tensors[before], graph_.tensors[before].shape);
      zeros.constant = zeros_like(zeros);
      first[before] = graph_.tensors.add(std::move(zeros));
    }
    // The rest of its nodes are no readers to count.
    for (std::vector<TensorId> waiting{first.at(result_)}; !waiting.empty();) {
      const TensorId id = waiting.back();
      waiting.pop_back();
      if (id == input || writers_[id] == nullptr || !replaced_.insert(id).second) continue;
      waiting.insert(waiting.end(), writers_[id]->inputs.begin(), writers_[id]->inputs.end());
    }
    steps_.push_front(first);
  }

  // The pattern's tensors that depend on what is carried. Whoever else reads another can keep its own nodes.
  std::set<TensorId> find_stateful() const {
    std::set<TensorId> stateful;
    const auto is_stateful = [&](TensorId id) { return carried_.contains(id) || stateful.contains(id); };
    for (const Node& node : graph_.nodes) {
      if (inner_.contains(node.outputs[0]) && std::ranges::any_of(node.inputs, is_stateful))
        stateful.insert(node.outputs[0]);
    }
    return stateful;
  }

  bool is_wanted(const Step& step, TensorId pattern) const {
    if (!step.contains(pattern)) return false;
    const auto is_outside = [&](NodeId reader) {
      return !replaced_.contains(graph_.nodes[reader].outputs[0]);
    };
    return is_result(graph_, step.at(pattern)) || std::ranges::any_of(readers_[step.at(pattern)], is_outside);
  }

  bool replace();

  Graph& graph_;
  IdVector<TensorId, const Node*> writers_;
  IdVector<TensorId, std::vector<NodeId>> readers_;

  // The pattern.
  TensorId result_{};
  std::set<TensorId> inner_;
  std::map<TensorId, TensorId> carried_;  // from each input to the tensor that is the next step's
  std::set<TensorId> fixed_;
  std::vector<Reading> readings_;

  std::deque<Step> steps_;
  std::set<TensorId> replaced_;  // all that the steps write
};

// Consecutive pieces, as a concatenation along `axis` would join them if each were like `each`.
TensorId add_joined(Editor& editor, const std::string& name, Piece first, int64_t stride, int64_t count,
                    const Tensor& each, int axis) {
  const int64_t outer = element_count({each.shape.begin(), each.shape.begin() + axis}),
                rest = element_count(each.shape) / outer;
  const int64_t steps = editor.tensor(first.stacked).shape[0];
  const TensorId all = editor.add(name, Reshape{}, {first.stacked}, with_shape(each, {steps, outer, rest}));
  const TensorId some = editor.add(name, Slice{{first.step, 0, 0}, {stride, 1, 1}}, {all},
                                   with_shape(each, {count, outer, rest}));
  const TensorId turned =
      outer == 1 ? some
                 : editor.add(name, Transpose{{1, 0, 2}}, {some}, with_shape(each, {outer, count, rest}));
  Shape shape = each.shape;
  shape[axis] *= count;
  return editor.add(name, Reshape{}, {turned}, with_shape(each, shape));
}

// A concatenation of steps takes each run of them in one piece.
bool join_pieces(Editor& editor, Node concat, const std::map<TensorId, Piece>& pieces) {
  const std::vector<TensorId> parts = std::exchange(concat.inputs, {});
  for (size_t first = 0, end = 1; first < parts.size(); first = end++) {
    const auto stride_to = [&](size_t at) -> int64_t {
      if (at >= parts.size() || !pieces.contains(parts[at - 1]) || !pieces.contains(parts[at])) return 0;
      const Piece &earlier = pieces.at(parts[at - 1]), &later = pieces.at(parts[at]);
      return earlier.stacked == later.stacked ? later.step - earlier.step : 0;
    };
    const int64_t stride = stride_to(end);
    while (stride != 0 && stride_to(end) == stride) ++end;
    concat.inputs.push_back(stride == 0
                                ? parts[first]
                                : add_joined(editor, concat.name, pieces.at(parts[first]), stride,
                                             static_cast<int64_t>(end - first), editor.tensor(parts[first]),
                                             std::get<Concat>(concat.op).axis));
  }
  if (concat.inputs.size() == parts.size()) return false;
  if (concat.inputs.size() == 1) concat.op = Reshape{};
  editor.add(std::move(concat));
  return true;
}

bool Roller::replace() {
  const std::set<TensorId> stateful = find_stateful();
  std::vector<TensorId> results;
  std::vector<bool> is_last_only;
  for (const Step& step : steps_) {
    for (const TensorId pattern : inner_) {
      if (step.contains(pattern)) replaced_.insert(step.at(pattern));
    }
  }
  for (const TensorId pattern : inner_) {
    const auto first =
        std::ranges::find_if(steps_, [&](const Step& step) { return is_wanted(step, pattern); });
    if (first == steps_.end() || !stateful.contains(pattern)) continue;
    results.push_back(pattern);
    is_last_only.push_back(first + 1 == steps_.end());
  }
  Steps steps = described(results);
  steps.is_last_only = is_last_only;

  // Everything that the steps read is known where the first one ends.
  const TensorId start = steps_.front().at(result_);
  std::map<TensorId, TensorId> last_values;
  std::map<TensorId, Piece> pieces;
  const auto add_all = [&](Editor& editor) {
    for (int index = 0; index < steps.sequences; ++index) {
      const auto& [slice, axis, stride] = readings_[index];
      steps.inputs.insert(steps.inputs.begin() + steps.carried + index,
                          add_sequence(editor, slice->inputs[0], slice_in(steps_.front(), slice->outputs[0]),
                                       graph_.output(*slice).shape, axis, stride, steps.count));
    }
    const std::vector<TensorId> made = add_steps(editor, steps);
    for (size_t at = 0; at < made.size(); ++at) {
      if (is_last_only[at]) last_values[steps_.back().at(results[at])] = made[at];
      for (int64_t step = 0; step < steps.count && !is_last_only[at]; ++step) {
        if (steps_[step].contains(results[at])) pieces[steps_[step].at(results[at])] = {made[at], step};
      }
    }
  };
  Editor::apply(graph_, [&](Editor& editor, const Node& node) {
    const TensorId output = node.outputs[0];
    if (output == start) add_all(editor);
    if (last_values.contains(output)) {
      editor.add({node.name, Reshape{}, {last_values[output]}, {output}});
      return true;
    }
    if (pieces.contains(output)) {
      const Tensor flat = with_shape(editor.tensor(output), {element_count(editor.tensor(output).shape)});
      editor.add(
          {node.name, Reshape{}, {add_joined(editor, node.name, pieces[output], 1, 1, flat, 0)}, {output}});
      return true;
    }
    if (is_one_of<Reshape>(node.op) && pieces.contains(node.inputs[0]))
      pieces[output] = pieces[node.inputs[0]];
    return is_one_of<Concat>(node.op) && join_pieces(editor, node, pieces);
  });
  return !pieces.empty() || !last_values.empty();
}

// The inputs of the dense layers that share each tensor of weights, in the order of first use. A state that
// is larger than the weights is better left to cascades.
std::vector<std::pair<TensorId, std::vector<TensorId>>> inputs_by_weights(const Graph& graph) {
  std::vector<std::pair<TensorId, std::vector<TensorId>>> groups;
  std::map<TensorId, size_t> places;
  for (const Node& node : graph.nodes) {
    if (!is_one_of<Dense>(node.op) || !graph.input(node, 1).constant ||
        graph.input(node).size_bytes() > graph.input(node, 1).size_bytes())
      continue;
    const auto [entry, is_new] = places.emplace(node.inputs[1], groups.size());
    if (is_new) groups.emplace_back().first = node.inputs[1];
    groups[entry->second].second.push_back(node.inputs[0]);
  }
  return groups;
}

}  // namespace

void roll_unrolled_cells(Graph& graph) {
  // Each attempt goes through the whole graph.
  int64_t attempts_left = std::max((1 << 20) / (graph.nodes.size() + 1), 8);
  std::set<TensorId> hopeless;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const auto& [weights, inputs] : inputs_by_weights(graph)) {
      if (inputs.size() < least_steps || hopeless.contains(weights) || attempts_left-- <= 0) continue;
      has_changed = Roller(graph).roll({inputs.end()[-3], inputs.end()[-2], inputs.back()});
      if (has_changed) break;
      hopeless.insert(weights);
    }
  }
  for (const NodeId id : graph.nodes.ids()) graph.nodes[id].origins = {id};
}

}  // namespace snugc

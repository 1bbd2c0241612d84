// A While as steps. Its counters are run while compiling, which shows what it reads and writes in each turn.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "ops/elements.h"
#include "ops/interpreter.h"
#include "ops/rewrite.h"
#include "rewrite/scans.h"
#include "rewrite/steps.h"

namespace snugc {
namespace {

// An index that is first + turn * stride.
struct Progression {
  int64_t first = 0;
  int64_t stride = 1;
};

bool can_count(const Tensor& tensor) {
  return tensor.type != DType::float32 && element_count(tensor.shape) <= max_rank;
}

// The carried values that depend on nothing but constants and each other, and the tensors that follow from
// them.
struct Clock {
  std::vector<int> carried;
  IdVector<TensorId, bool> is_known;
};

Clock find_clock(const Editor& editor, const Node& loop, const Graph& body) {
  constexpr size_t most_counters = 16;
  Clock clock;
  for (int index = 0; index < std::ssize(loop.outputs) && clock.carried.size() < most_counters; ++index) {
    const Tensor first = editor.tensor(loop.inputs[index]);
    if (first.constant && can_count(first)) clock.carried.push_back(index);
  }
  const auto is_known = [&](TensorId id) {
    return clock.is_known[id] || (body.tensors[id].constant && can_count(body.tensors[id]));
  };
  for (bool has_changed = true; has_changed;) {
    clock.is_known = IdVector<TensorId, bool>(body.tensors.size());
    for (const int index : clock.carried) clock.is_known[body.inputs[index]] = true;
    for (const Node& node : body.nodes)
      clock.is_known[node.outputs[0]] =
          can_fold(node) && can_count(body.output(node)) && std::ranges::all_of(node.inputs, is_known);
    has_changed = std::erase_if(clock.carried, [&](int index) { return !is_known(body.outputs[index]); }) > 0;
  }
  return clock;
}

// Of the first element of each index that goes on evenly.
std::map<TensorId, Progression> find_progressions(const Editor& editor, const Node& loop) {
  constexpr int64_t most_effort = 1 << 20;  // in nodes that are run
  const Graph& body = *std::get<While>(loop.op).body;
  const int64_t turns = std::get<While>(loop.op).turns.value();
  const Clock clock = find_clock(editor, loop, body);
  std::vector<TensorId> inputs, outputs;
  std::vector<Bytes> values;
  for (const int index : clock.carried) {
    inputs.push_back(body.inputs[index]);
    outputs.push_back(body.outputs[index]);
    values.push_back(editor.tensor(loop.inputs[index]).constant.value().all_bytes());
  }
  std::map<TensorId, Progression> found;
  for (const Node& node : body.nodes) {
    const TensorId index = node.inputs.back();
    if (is_one_of<Gather, UpdateSlice>(node.op) && clock.is_known[index] &&
        found.emplace(index, Progression{}).second)
      outputs.push_back(index);
  }
  const Graph part = part_between(body, inputs, outputs);
  if (turns * part.tensors.size() > most_effort) return {};
  for (int64_t turn = 0; turn < turns && !found.empty(); ++turn) {
    std::vector<Bytes> results = interpret(part, values);
    for (size_t at = inputs.size(); at < outputs.size(); ++at) {
      const auto entry = found.find(outputs[at]);
      if (entry == found.end()) continue;
      const int64_t index =
          std::clamp<int64_t>(integer_at(results[at], body.tensors[outputs[at]].type, 0), -1, INT32_MAX);
      Progression& progression = entry->second;
      if (turn == 0) progression.first = index;
      if (turn == 1) progression.stride = index - progression.first;
      if (index < 0 || progression.stride == 0 || index != progression.first + turn * progression.stride)
        found.erase(entry);
    }
    results.resize(inputs.size());
    values = std::move(results);
  }
  return found;
}

class LoopReader {
 public:
  LoopReader(Editor& editor, const Node& loop)
      : editor_(editor),
        loop_(loop),
        body_(*std::get<While>(loop.op).body),
        turns_(std::get<While>(loop.op).turns.value()),
        writers_(find_writers(body_)),
        progressions_(find_progressions(editor, loop)) {}

  bool rewrite() {
    for (const Node& node : body_.nodes) add_if_sequence(node);
    Steps steps{.name = loop_.name, .count = turns_};
    std::vector<int> wanted;
    std::vector<TensorId> results;
    for (int index = 0; index < carried(); ++index) {
      if (editor_.readers(loop_.outputs[index]).empty()) continue;
      const std::optional<TensorId> item = appended_item(index);
      wanted.push_back(index);
      results.push_back(item.value_or(body_.outputs[index]));
      steps.is_last_only.push_back(!item);
    }
    if (sequences_.empty() && std::ranges::count(steps.is_last_only, false) == 0) return false;
    fill_in(steps, results);

    const std::vector<TensorId> made = add_steps(editor_, steps);
    for (size_t at = 0; at < made.size(); ++at) {
      const TensorId output = loop_.outputs[wanted[at]];
      const Node* convert = steps.is_last_only[at] ? nullptr : writer_if<Convert>(body_.outputs[wanted[at]]);
      TensorId source = made[at];
      if (convert != nullptr) {
        const Tensor real = editor_.tensor(output);
        source =
            editor_.add(convert->name, convert->op, {source}, with_shape(real, editor_.tensor(source).shape));
      }
      editor_.add({loop_.name, Reshape{}, {source}, {output}});
    }
    return !made.empty();
  }

 private:
  int carried() const { return static_cast<int>(loop_.outputs.size()); }

  template <typename Op>
  const Node* writer_if(TensorId id) const {
    return writers_[id] != nullptr && is_one_of<Op>(writers_[id]->op) ? writers_[id] : nullptr;
  }

  // The same value outside the loop, if no turn changes it. A quantised body converts a whole sequence in
  // each turn, and that moves outside too.
  std::optional<TensorId> outside(TensorId id) {
    std::vector<const Node*> conversions;
    while (const Node* convert = writer_if<Convert>(id)) id = conversions.emplace_back(convert)->inputs[0];
    const auto index = std::ranges::find(body_.inputs, id) - body_.inputs.begin();
    if (index < carried() || index == std::ssize(body_.inputs)) return std::nullopt;
    TensorId outer = editor_.add(loop_.name, Reshape{}, {loop_.inputs[index]},
                                 with_shape(body_.tensors[id], body_.tensors[id].shape));
    for (; !conversions.empty(); conversions.pop_back())
      outer = editor_.add(conversions.back()->name, conversions.back()->op, {outer},
                          body_.output(*conversions.back()));
    return outer;
  }

  void add_if_sequence(const Node& node) {
    const auto* gather = std::get_if<Gather>(&node.op);
    if (gather == nullptr || !progressions_.contains(node.inputs[1]) ||
        element_count(body_.input(node, 1).shape) != 1)
      return;
    const auto [first, stride] = progressions_.at(node.inputs[1]);
    Shape shape = body_.input(node).shape;
    if (std::max(first, first + (turns_ - 1) * stride) >= shape[gather->axis]) return;
    const std::optional<TensorId> source = outside(node.inputs[0]);
    if (!source) return;
    Slice slice{Shape(shape.size(), 0), Shape(shape.size(), 1)};
    slice.first[gather->axis] = first;
    sequences_[node.outputs[0]] = add_sequence(editor_, *source, slice, shape, gather->axis, stride, turns_);
  }

  // If turn t replaces row t of a carried value, and so all of them in the end: what it puts there. A list of
  // floats may be quantised for that and dequantised again, which leaves earlier rows as they were.
  std::optional<TensorId> appended_item(int index) const {
    const Node* dequantize = writer_if<Convert>(body_.outputs[index]);
    const Node* update =
        writer_if<UpdateSlice>(dequantize != nullptr ? dequantize->inputs[0] : body_.outputs[index]);
    if (update == nullptr || !progressions_.contains(update->inputs[2])) return std::nullopt;
    const Node* quantize = writer_if<Convert>(update->inputs[0]);
    const Tensor& list = body_.output(*update);
    if ((quantize != nullptr ? quantize->inputs[0] : update->inputs[0]) != body_.inputs[index] ||
        (quantize == nullptr) != (dequantize == nullptr))
      return std::nullopt;
    if (quantize != nullptr &&
        (body_.input(*quantize).type != DType::float32 || list.quantization.scales.size() != 1 ||
         body_.output(*quantize).quantization != list.quantization))
      return std::nullopt;
    const auto [first, stride] = progressions_.at(update->inputs[2]);
    const Tensor& item = body_.input(*update, 1);
    const bool fills = first == 0 && stride == 1 && list.shape[0] == turns_ && item.shape[0] == 1 &&
                       item.size_bytes() * turns_ == list.size_bytes();
    return fills ? std::optional(update->inputs[1]) : std::nullopt;
  }

  // What the results depend on, in this turn or through an earlier one.
  std::set<TensorId> needed_for(std::vector<TensorId> waiting) const {
    std::map<TensorId, TensorId> next_values;
    for (int index = 0; index < carried(); ++index) next_values[body_.inputs[index]] = body_.outputs[index];
    std::set<TensorId> needed;
    while (!waiting.empty()) {
      const TensorId id = waiting.back();
      waiting.pop_back();
      if (!needed.insert(id).second || sequences_.contains(id)) continue;
      if (next_values.contains(id)) waiting.push_back(next_values[id]);
      if (const Node* writer = writers_[id])
        waiting.insert(waiting.end(), writer->inputs.begin(), writer->inputs.end());
    }
    return needed;
  }

  void fill_in(Steps& steps, const std::vector<TensorId>& results) const {
    const std::set<TensorId> needed = needed_for(results);
    std::vector<TensorId> inputs, outputs;
    const auto pass = [&](TensorId inner, TensorId outer) {
      if (!needed.contains(inner)) return false;
      inputs.push_back(inner);
      steps.inputs.push_back(outer);
      return true;
    };
    for (int index = 0; index < carried(); ++index) {
      if (pass(body_.inputs[index], loop_.inputs[index])) outputs.push_back(body_.outputs[index]);
    }
    steps.carried = static_cast<int>(outputs.size());
    for (const auto& [inner, outer] : sequences_) steps.sequences += pass(inner, outer) ? 1 : 0;
    for (size_t index = carried(); index < body_.inputs.size(); ++index)
      pass(body_.inputs[index], loop_.inputs[index]);
    outputs.insert(outputs.end(), results.begin(), results.end());
    steps.body = part_between(body_, inputs, outputs);
  }

  Editor& editor_;
  const Node& loop_;
  const Graph& body_;
  int64_t turns_;
  IdVector<TensorId, const Node*> writers_;
  std::map<TensorId, Progression> progressions_;
  std::map<TensorId, TensorId> sequences_;  // from a step's part, in the body, to the whole outside
};

bool scan_loop(Editor& editor, const Node& node) {
  const auto* loop = std::get_if<While>(&node.op);
  if (loop == nullptr || loop->turns.value_or(0) < 1) return false;
  try {
    return LoopReader(editor, node).rewrite();
  } catch (const Error& error) {
    // Missing data or a bad index is reported where it matters: when the model is written, or runs.
    if (error.fault() != Fault::invalid) throw;
    return false;
  }
}

}  // namespace

void scan_loops(Graph& graph) {
  if (std::ranges::any_of(graph.nodes, [](const Node& node) { return is_one_of<While>(node.op); }))
    Editor::apply(graph, scan_loop);
}

}  // namespace snugc

#include "run/values.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "ops/elements.h"
#include "ops/interpreter.h"
#include "ops/stored.h"

namespace snugc {
namespace {

template <typename Use>
auto with_element(DType type, std::span<const uint8_t> bytes, int64_t index, Use use) {
  return with_stored_type(type, [&](auto value) {
    std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
    return use(+value);  // a byte is a number, not a character
  });
}

struct Interval {
  float least = -1;
  float most = 1;
};

// Values far outside it would all saturate, and values well inside it would all round alike.
Interval float_range(const Graph& graph, TensorId input) {
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(node.inputs, input) == 0) continue;
    const Tensor& output = graph.output(node);
    if (output.type == DType::float32) return float_range(graph, node.outputs[0]);
    if (output.quantization.scales.size() != 1) continue;
    const int64_t steps = int64_t{1} << (8 * std::min(element_bytes(output.type), 4));
    const int64_t first = (output.type == DType::uint8 ? 0 : -steps / 2) - output.quantization.zero_point;
    const float scale = output.quantization.scale();
    return {scale * static_cast<float>(first - 1), scale * static_cast<float>(first + steps)};
  }
  return {};
}

// How a tensor's values come to be indices.
struct IndexUse {
  int64_t extent = INT64_MAX;  // of the shortest axis that they reach
  bool is_computed = false;    // on the way; otherwise they are only moved or cast

  bool exists() const { return extent < INT64_MAX; }
  void add(const IndexUse& other) {
    if (other.exists()) *this = {std::min(extent, other.extent), is_computed || other.is_computed};
  }
};
using IndexUses = IdVector<TensorId, IndexUse>;

IndexUses index_uses(const Graph& graph);

void pass_back(const Graph& graph, const Node& node, IndexUses& uses) {
  const bool takes_indices = is_one_of<Gather, GatherNd, ScatterNd>(node.op);
  if (const auto* gather = std::get_if<Gather>(&node.op)) {
    uses[node.inputs[1]].add({graph.input(node).shape[gather->axis]});
  } else if (takes_indices) {
    for (int64_t axis = 0; axis < graph.input(node, 1).shape.back(); ++axis)
      uses[node.inputs[1]].add({graph.input(node).shape[axis]});
  }
  for (const Graph* inner : subgraphs_of(node.op)) {
    const IndexUses within = index_uses(*inner);
    const size_t first = node.inputs.size() - inner->inputs.size();  // a branch lacks the condition
    for (size_t i = 0; i < inner->inputs.size(); ++i)
      uses[node.inputs[first + i]].add({within[inner->inputs[i]].extent, true});
  }
  IndexUse use;
  for (const TensorId id : node.outputs) use.add(uses[id]);
  // What these give does not grow with their inputs.
  if (is_one_of<ArgExtreme, TopK, SuppressBoxes>(node.op)) return;
  use.is_computed = use.is_computed || !is_one_of<Reshape, Transpose, Slice, Cast, Broadcast>(node.op);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!(takes_indices && i == 1) && graph.input(node, static_cast<int>(i)).type != DType::boolean)
      uses[node.inputs[i]].add(use);
  }
}

IndexUses index_uses(const Graph& graph) {
  IndexUses uses(graph.tensors.size());
  // What a state keeps may be an index in the next run, which takes a second pass to see.
  for (int pass = graph.states.empty() ? 1 : 2; pass > 0; --pass) {
    for (int index = graph.nodes.size(); index-- > 0;) pass_back(graph, graph.nodes[NodeId{index}], uses);
    for (const State& state : graph.states) uses[state.after].add(uses[state.before]);
  }
  return uses;
}

Bytes random_indices(const Tensor& tensor, int64_t extent, std::mt19937_64& random) {
  const int64_t end = tensor.type == DType::int8 ? std::min<int64_t>(extent, 128) : extent;
  if (tensor.type == DType::float32)
    return generate_elements(tensor, [&](int64_t) { return static_cast<float>(random() % end); });
  return generate_elements(tensor, [&](int64_t) { return static_cast<int64_t>(random() % end); });
}

// Each of the `halvings` narrows the values from which indices are computed, towards 0.
std::vector<Bytes> random_inputs(const Graph& graph, const IndexUses& uses, int halvings, uint64_t seed) {
  std::mt19937_64 random(seed);  // its bits are the same with every library; the distributions are not
  std::vector<Bytes> inputs;
  for (const TensorId id : graph.inputs) {
    const Tensor& tensor = graph.tensors[id];
    const IndexUse& use = uses[id];
    if (use.exists() && (!use.is_computed || domain_of(tensor) == Domain::integer)) {
      const int64_t extent = use.is_computed ? std::max<int64_t>(use.extent >> halvings, 1) : use.extent;
      inputs.push_back(random_indices(tensor, extent, random));
    } else if (tensor.type == DType::float32) {
      Interval range = float_range(graph, id);
      if (use.exists() && halvings > 0) range = {0, std::ldexp(range.most, 1 - halvings)};
      inputs.push_back(generate_elements(tensor, [&](int64_t) {
        return range.least + (range.most - range.least) * static_cast<float>(random() >> 40) / 0x1p24F;
      }));
    } else {
      std::ranges::generate(inputs.emplace_back(tensor.size_bytes()),
                            [&] { return static_cast<uint8_t>(random()); });
    }
  }
  return inputs;
}

// With a custom operator, nothing is known.
bool is_refused(const Graph& graph, const std::vector<std::vector<Bytes>>& runs) {
  try {
    interpret_each(graph, runs);
    return false;
  } catch (const Error& error) {
    if (error.fault() == Fault::internal) throw;
    return error.fault() == Fault::invalid;
  }
}

// The range that keeps a computed index within its axis is found by trial.
std::vector<std::vector<Bytes>> random_runs(const Graph& graph, int64_t count, uint64_t seed) {
  constexpr int most_halvings = 31;
  const IndexUses uses = index_uses(graph);
  const bool needs_trial = std::ranges::any_of(graph.inputs, [&](TensorId id) {
    return uses[id].is_computed && domain_of(graph.tensors[id]) != Domain::quantized;
  });
  std::vector<std::vector<Bytes>> runs(count);
  for (int halvings = 0; halvings <= most_halvings; ++halvings) {
    for (uint64_t run = 0; run < runs.size(); ++run)
      runs[run] = random_inputs(graph, uses, halvings, run << 32 | seed);
    if (!needs_trial || !is_refused(graph, runs)) break;
  }
  return runs;
}

}  // namespace

std::vector<Bytes> seeded_inputs(const Graph& graph, uint64_t seed) { return random_runs(graph, 1, seed)[0]; }

std::vector<std::vector<Bytes>> seeded_runs(const Graph& graph, uint32_t seed) {
  // Enough for a state to be read, written and read again, and for a window to fill.
  constexpr int64_t least_runs = 8, most_runs = 64;
  const int64_t filling_runs = graph.window ? graph.window->rows / graph.window->hop_rows + 2 : 0;
  return random_runs(graph, graph.states.empty() ? 1 : std::clamp(filling_runs, least_runs, most_runs), seed);
}

double element(DType type, std::span<const uint8_t> bytes, int64_t index) {
  return with_element(type, bytes, index, [](auto value) { return static_cast<double>(value); });
}

std::string element_text(DType type, std::span<const uint8_t> bytes, int64_t index) {
  return with_element(type, bytes, index, [](auto value) { return fmt::format("{}", value); });
}

std::string position_text(const Shape& shape, int64_t index) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) position[axis] = index % shape[axis];
  return fmt::format("[{}]", join(position, ", "));
}

std::string describe(const Tensor& tensor) {
  return fmt::format("{} {} \"{}\"", name_of(tensor.type), to_text(tensor.shape),
                     printable(tensor.port_name()));
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string preview(const Tensor& tensor, const Bytes& bytes) {
  const int64_t count = element_count(tensor.shape);
  const int64_t shown = std::min<int64_t>(count, tensor.type == DType::float32 ? 4 : 12);
  std::vector<std::string> first;
  int64_t largest = 0;
  for (int64_t index = 0; index < count; ++index) {
    if (index < shown) first.push_back(element_text(tensor.type, bytes, index));
    if (element(tensor.type, bytes, index) > element(tensor.type, bytes, largest)) largest = index;
  }
  if (shown < count) first.emplace_back("...");
  if (count == 1) return first[0];
  return fmt::format("{}; largest at {}", join(first, " "), position_text(tensor.shape, largest));
}

}  // namespace snugc

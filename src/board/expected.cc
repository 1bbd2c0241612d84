#include "board/expected.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "board/checksum.h"
#include "ops/interpreter.h"
#include "ops/stored.h"
#include "run/executable.h"
#include "run/tolerance.h"
#include "run/validate.h"
#include "run/values.h"

namespace snugc {
namespace {

// Of the tensor's largest value.
constexpr double tipped_share = 0.02;

bool is_float(const Tensor& tensor) { return tensor.type == DType::float32; }

Certainty certainty_after(const Graph& graph, const Node& node, const Tensor& output, Certainty given) {
  const bool only_moves =
      is_one_of<Reshape, Transpose, Slice, Broadcast, Pad, Concat, Gather, GatherNd, Select>(node.op);
  // Such a layer quantises its input on the way.
  const bool is_hybrid =
      !node.inputs.empty() && is_float(graph.input(node)) &&
      std::ranges::any_of(node.inputs, [&](TensorId id) {
        return graph.tensors[id].constant && !graph.tensors[id].quantization.scales.empty();
      });
  if (is_hybrid || is_one_of<Custom>(node.op)) return Certainty::tipped;
  for (const Graph* inner : subgraphs_of(node.op)) {
    const IdVector<TensorId, Certainty> within = certainties_of(*inner);
    for (const TensorId id : inner->outputs) given = std::max(given, within[id]);
  }
  if (!is_float(output)) return given == Certainty::exact ? given : Certainty::tipped;
  return only_moves ? given : std::max(given, Certainty::rounded);
}

void append_element(Bytes& bytes, DType type, double value) {
  with_stored_type(type, [&]<typename T>(T) {
    std::ranges::copy(bytes_in(nearest_stored<T>(value)), std::back_inserter(bytes));
  });
}

void append_bounds(Bounds& bounds, const Tensor& tensor, const Bytes& reference, Certainty certainty,
                   std::optional<double> given) {
  if (certainty == Certainty::exact) {
    for (Bytes* bytes : {&bounds.least, &bounds.most})
      bytes->insert(bytes->end(), reference.begin(), reference.end());
    return;
  }
  const Tolerance tolerance(tensor, reference, given);
  const int64_t count = element_count(tensor.shape);
  double least_allowed = 0;
  if (certainty == Certainty::tipped && !given) {
    least_allowed = tensor.quantization.scales.empty() ? 0 : 1;
    for (int64_t index = 0; index < count; ++index) {
      const double magnitude =
          std::abs(element(tensor.type, reference, index) - tensor.quantization.zero_point);
      if (std::isfinite(magnitude)) least_allowed = std::max(least_allowed, tipped_share * magnitude);
    }
  }
  for (int64_t index = 0; index < count; ++index) {
    const double value = element(tensor.type, reference, index);
    const double allowed = std::max(least_allowed, tolerance.allowed(index));
    append_element(bounds.least, tensor.type, value - (is_float(tensor) ? allowed : std::floor(allowed)));
    append_element(bounds.most, tensor.type, value + (is_float(tensor) ? allowed : std::floor(allowed)));
  }
}

}  // namespace

IdVector<TensorId, Certainty> certainties_of(const Graph& graph) {
  IdVector<TensorId, Certainty> certainties(graph.tensors.size(), Certainty::exact);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const Node& node : graph.nodes) {
      Certainty given = Certainty::exact;
      for (const TensorId id : node.inputs) given = std::max(given, certainties[id]);
      for (const TensorId id : node.outputs)
        certainties[id] = certainty_after(graph, node, graph.tensors[id], given);
    }
    for (const State& state : graph.states) {
      if (certainties[state.after] <= certainties[state.before]) continue;
      certainties[state.before] = certainties[state.after];
      has_changed = true;
    }
  }
  return certainties;
}

Checksums expected_checksums(const Compilation& model, const Runs& inputs) {
  const Program& program = model.program;
  const std::vector<TaskId> tasks = cpu_tasks(program, model.plan);
  std::map<TaskId, std::vector<Range>> rows;
  for (const Step* step : all_steps(model.plan)) {
    const int64_t fold = program.tasks[step->task].fold;
    rows[step->task].push_back({step->rows.first / fold, step->rows.end / fold});
  }
  std::multimap<TensorId, size_t> makers;
  for (size_t number = 0; number < tasks.size(); ++number) {
    if (const std::optional<TensorId> tensor = program.values[program.tasks[tasks[number]].output].tensor)
      makers.emplace(*tensor, number);
  }

  const IdVector<TensorId, Certainty> certainties = certainties_of(model.graph);
  StateValues states = initial_states(model.graph);
  Checksums checksums;
  for (const std::vector<Bytes>& run : inputs) {
    std::vector<std::optional<uint32_t>>& sums = checksums.emplace_back(tasks.size());
    interpret(model.graph, run, states, [&](TensorId tensor, const Bytes& bytes) {
      if (certainties[tensor] != Certainty::exact) return;
      for (auto [maker, end] = makers.equal_range(tensor); maker != end; ++maker) {
        const TaskId task = tasks[maker->second];
        const int64_t row_bytes = traced_row_bytes(program, task);
        uint32_t sum = 0;
        for (const Range made : rows[task])
          sum = checksum_of(std::span(bytes).subspan(made.first * row_bytes, made.size() * row_bytes), sum);
        sums[maker->second] = sum;
      }
    });
  }
  return checksums;
}

std::vector<Bounds> expected_outputs(const Compilation& model, const Runs& inputs,
                                     std::optional<double> tolerance) {
  const Graph graph = reference_graph(model);
  // Simplifying changes no bit, so what either graph shows to be certain is.
  const IdVector<TensorId, Certainty> as_given = certainties_of(graph), as_run = certainties_of(model.graph);
  std::vector<Bounds> bounds(graph.outputs.size());
  for (const std::vector<Bytes>& outputs : interpret_each(graph, inputs)) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Certainty certainty = std::min(as_given[graph.outputs[i]], as_run[model.graph.outputs[i]]);
      append_bounds(bounds[i], graph.tensors[graph.outputs[i]], outputs[i], certainty, tolerance);
    }
  }
  return bounds;
}

}  // namespace snugc

#include "run/validate.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "base/text.h"
#include "kernels/zdnn/rounding.h"
#include "ops/ends.h"
#include "ops/interpreter.h"
#include "run/tolerance.h"
#include "run/values.h"

namespace snugc {
namespace {

// Some consecutive bytes of a tensor, as the C made them.
struct Piece {
  int64_t offset_bytes = 0;
  std::span<const uint8_t> bytes;
};

// Any NaN equals any other.
double error_at(DType type, std::span<const uint8_t> a, std::span<const uint8_t> b, int64_t index) {
  const int64_t bytes = element_bytes(type);
  if (std::memcmp(&a[index * bytes], &b[index * bytes], bytes) == 0) return 0;
  const double x = element(type, a, index), y = element(type, b, index);
  if (type != DType::float32) return std::max(std::abs(x - y), 1.0);
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) && std::isnan(y) ? 0 : INFINITY;
  return std::abs(x - y);
}

void keep_larger(std::optional<LargestError>& largest, const LargestError& error) {
  if (!largest || std::pair(error.share, error.error) > std::pair(largest->share, largest->error))
    largest = error;
}

std::optional<Difference> compare(const Graph& graph, TensorId id, const std::vector<Piece>& pieces,
                                  const Bytes& reference, std::optional<double> given,
                                  std::optional<LargestError>* largest = nullptr) {
  const DType type = graph.tensors[id].type;
  const Tolerance tolerance(graph.tensors[id], reference, given);
  Difference difference{id};
  for (const Piece& piece : pieces) {
    const std::span<const uint8_t> expected = std::span(reference).subspan(piece.offset_bytes);
    const int64_t count = std::ssize(piece.bytes) / element_bytes(type);
    difference.compared += count;
    for (int64_t index = 0; index < count; ++index) {
      const double error = error_at(type, piece.bytes, expected, index);
      if (error == 0) continue;
      const int64_t place = piece.offset_bytes / element_bytes(type) + index;
      if (largest != nullptr)
        keep_larger(*largest,
                    {id, place, error, type == DType::float32 ? error / tolerance.scale(place) : 0});
      if (error <= tolerance.allowed(place) || difference.count++ > 0) continue;
      difference.first = place;
      difference.actual = element_text(type, piece.bytes, index);
      difference.expected = element_text(type, expected, index);
    }
  }
  return difference.count > 0 ? std::optional(difference) : std::nullopt;
}

// What the C made of each tensor: once for each task that makes it, and once more if it is an output.
struct Version {
  std::optional<TaskId> task;
  std::vector<Piece> pieces;
};

std::multimap<TensorId, Version> versions_of(const Compilation& model, const RunResult& result) {
  const Program& program = model.program;
  std::map<TaskId, std::vector<Piece>> by_task;
  for (const TracedRows& traced : result.trace) {
    const Value& value = program.values[program.tasks[traced.task].output];
    by_task[traced.task].push_back({traced.rows.first * value.row_bytes, traced.bytes});
  }
  std::multimap<TensorId, Version> versions;
  for (auto& [task, pieces] : by_task) {
    if (const std::optional<TensorId> tensor = program.values[program.tasks[task].output].tensor) {
      versions.insert({*tensor, {task, std::move(pieces)}});
    }
  }
  for (size_t i = 0; i < result.outputs.size(); ++i) {
    versions.insert({model.imported.outputs[i], {std::nullopt, {{0, result.outputs[i]}}}});
  }
  return versions;
}

std::vector<NodeId> fused_with_writer(const Compilation& model, TaskId task, TensorId tensor) {
  std::set<NodeId> origins;
  for (const NodeId node : model.program.tasks[task].nodes) {
    origins.insert(model.graph.nodes[node].origins.begin(), model.graph.nodes[node].origins.end());
  }
  if (const std::optional<NodeId> writer = writer_of(model.imported, tensor)) origins.erase(*writer);
  return {origins.begin(), origins.end()};
}

std::string operator_text(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  return fmt::format("operator {}, {} \"{}\"", index_of(id), type_name(graph, node), printable(node.name));
}

std::string writer_text(const Graph& graph, TensorId tensor) {
  const std::optional<NodeId> writer = writer_of(graph, tensor);
  return writer ? operator_text(graph, *writer) : "no operator";
}

std::string difference_text(const Graph& graph, const Difference& difference, std::string_view reference) {
  Tensor tensor = graph.tensors[difference.tensor];
  tensor.shape = difference.narrowed.value_or(tensor.shape);
  return fmt::format(
      "  {} of {} differ{} in {}\n  the first is at {}: the C gives {}, {} {}\n",
      with_commas(difference.count), counted(difference.compared, "element"),
      difference.count == 1 ? "s" : "", describe(tensor) + (difference.narrowed ? ", as simplified" : ""),
      position_text(tensor.shape, difference.first), difference.actual, reference, difference.expected);
}

std::optional<double> for_floats(const Tensor& tensor, std::optional<double> tolerance) {
  return tensor.type == DType::float32 && tolerance > default_float_tolerance && tolerance < 1 ? tolerance
                                                                                               : std::nullopt;
}

int64_t count_floats(const Tensor& tensor, const Bytes& bytes, bool (*is_counted)(double)) {
  int64_t count = 0;
  for (int64_t index = 0; tensor.type == DType::float32 && index < element_count(tensor.shape); ++index)
    count += is_counted(element(tensor.type, bytes, index)) ? 1 : 0;
  return count;
}

bool are_finite(const Graph& graph, const std::vector<Bytes>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (count_floats(graph.tensors[graph.inputs[i]], inputs[i], [](double x) { return !std::isfinite(x); }) >
        0)
      return false;
  }
  return true;
}

std::vector<NanOutput> nans_in(const Graph& graph, const std::vector<Bytes>& outputs) {
  std::vector<NanOutput> nans;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const int64_t count =
        count_floats(graph.tensors[graph.outputs[i]], outputs[i], [](double x) { return std::isnan(x); });
    if (count > 0) nans.push_back({graph.outputs[i], count});
  }
  return nans;
}

int64_t output_number(const Graph& graph, TensorId tensor) {
  return std::ranges::find(graph.outputs, tensor) - graph.outputs.begin();
}

std::string findings_text(const Validation& validation, const Graph& graph) {
  std::string text;
  if (const std::optional<LargestError>& largest = validation.largest_error) {
    const Tensor& tensor = graph.tensors[largest->tensor];
    append(text, "The largest error is {:.3g}{}, at {} of output {}.\n", largest->error,
           tensor.type == DType::float32
               ? fmt::format(", or {:.2g} of its channel's largest value", largest->share)
               : "",
           position_text(tensor.shape, largest->index), output_number(graph, largest->tensor));
  }
  for (const NanOutput& nans : validation.nans) {
    const int64_t count = element_count(graph.tensors[nans.tensor].shape);
    append(text, "{} of output {} {} NaN, although the inputs are finite.\n",
           nans.count == count
               ? "Every element"
               : fmt::format("{} of the {} elements", with_commas(nans.count), with_commas(count)),
           output_number(graph, nans.tensor), nans.count == count || nans.count == 1 ? "is" : "are");
  }
  if (!validation.nans.empty())
    text += "  Check the weights, and that the inputs are in the range that the model expects.\n";
  return text;
}

// Holds the tensors of one graph to what the C made, as the interpreter gives them.
struct Judge {
  const std::multimap<TensorId, Version>& versions;
  std::optional<double> tolerance;
  std::optional<LargestError> largest_error;  // of the outputs
  std::set<TensorId> compared;
  std::optional<Difference> difference;
  std::optional<TaskId> task;

  // The interpreter goes on from the C's floats, so that rounding neither adds up nor tips a later integer.
  void check(const Graph& graph, TensorId tensor, Bytes& reference) {
    const auto [first, end] = versions.equal_range(tensor);
    if (first == end || difference) return;
    compared.insert(tensor);
    for (auto entry = first; entry != end && !difference; ++entry) {
      const Version& version = entry->second;
      difference =
          compare(graph, tensor, version.pieces, reference, for_floats(graph.tensors[tensor], tolerance),
                  std::ranges::count(graph.outputs, tensor) > 0 ? &largest_error : nullptr);
      task = version.task;
      if (difference) return;
      for (const Piece& piece : version.pieces)
        std::ranges::copy(piece.bytes, reference.begin() + piece.offset_bytes);
    }
  }
};

// A tensor that only the simplified graph has is reported as the output of the operator that it came from.
void blame_origin(const Compilation& model, Difference& difference) {
  const Node& writer = model.graph.nodes[writer_of(model.graph, difference.tensor).value()];
  difference.narrowed = model.graph.tensors[difference.tensor].shape;
  difference.tensor = model.imported.nodes[writer.origins.at(0)].outputs[0];
}

// The interpreter has no custom operators, so it takes their outputs from the C, as further inputs.
std::vector<Bytes> interpret_around_custom(Graph graph, std::vector<Bytes> inputs, StateValues& states,
                                           Judge& judge) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (!is_one_of<Custom>(node.op)) {
      graph.nodes.add(std::move(node));
      continue;
    }
    for (const TensorId id : node.outputs) {
      graph.inputs.push_back(id);
      Bytes& bytes = inputs.emplace_back(graph.tensors[id].size_bytes());
      const auto version = judge.versions.find(id);
      if (version == judge.versions.end()) continue;
      for (const Piece& piece : version->second.pieces)
        std::ranges::copy(piece.bytes, bytes.begin() + piece.offset_bytes);
    }
  }
  return interpret(graph, inputs, states, [&](TensorId id, Bytes& bytes) { judge.check(graph, id, bytes); });
}

struct References {
  Graph graph;
  StateValues states;
  StateValues simplified_states;
  std::optional<double> tolerance;
};

Validation judge_run(const Compilation& model, const RunResult& result, const std::vector<Bytes>& inputs,
                     const std::vector<Bytes>& expected, References& references) {
  const Graph& graph = references.graph;
  const std::multimap<TensorId, Version> versions = versions_of(model, result);
  Judge judge{versions, references.tolerance};
  std::vector<Bytes> reference = interpret_around_custom(graph, inputs, references.states, judge);
  // For an output that no operator writes.
  for (size_t i = 0; i < graph.outputs.size(); ++i) judge.check(graph, graph.outputs[i], reference[i]);

  if (!versions.empty() && index_of(versions.rbegin()->first) >= graph.tensors.size()) {
    Judge inner{versions, references.tolerance};
    interpret_around_custom(model.graph, inputs, references.simplified_states, inner);
    judge.compared.merge(inner.compared);
    if (inner.difference && index_of(inner.difference->tensor) >= graph.tensors.size()) {
      judge.difference = inner.difference;
      judge.task = inner.task;
    }
  }

  if (judge.difference && index_of(judge.difference->tensor) >= model.imported.tensors.size())
    blame_origin(model, *judge.difference);

  Validation validation{.tensors_compared = std::ssize(judge.compared),
                        .from_interpreter = judge.difference,
                        .has_expected = !expected.empty(),
                        .largest_error = expected.empty() ? judge.largest_error : std::nullopt};
  if (judge.difference && judge.task)
    validation.fused = fused_with_writer(model, *judge.task, judge.difference->tensor);
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const TensorId tensor = graph.outputs[i];
    const std::vector<Piece> whole = {{0, result.outputs[i]}};

    if (compare(graph, tensor, whole, reference[i], for_floats(graph.tensors[tensor], references.tolerance)))
      validation.outputs_match_interpreter = false;
    if (expected.empty()) continue;

    if (const std::optional<Difference> difference =
            compare(graph, tensor, whole, expected.at(i), references.tolerance, &validation.largest_error)) {
      validation.from_expected.push_back(*difference);
    }
  }

  return validation;
}

}  // namespace

Graph reference_graph(const Compilation& model) {
  const bool rounds = model.options.lowering.weight_layout == WeightLayout::zdnn;
  return rounds ? zdnn::with_rounded_weights(model.graph) : model.imported;
}

Validation validate(const Compilation& model, const std::vector<Bytes>& inputs,
                    const std::vector<Bytes>& expected) {
  return validate_runs(model, {inputs}, {expected});
}

Validation validate_runs(const Compilation& model, const std::vector<std::vector<Bytes>>& inputs,
                         const std::vector<std::vector<Bytes>>& expected, std::optional<double> tolerance,
                         const std::vector<std::filesystem::path>& custom_sources) {
  const std::vector<RunResult> results =
      Executable(model, {.trace = true, .custom_sources = custom_sources}).run_each(inputs);
  return judge_runs(model, results, inputs, expected, tolerance);
}

Validation judge_runs(const Compilation& model, const std::vector<RunResult>& results,
                      const std::vector<std::vector<Bytes>>& inputs,
                      const std::vector<std::vector<Bytes>>& expected, std::optional<double> tolerance) {
  const Graph graph = reference_graph(model);
  References references{graph, initial_states(graph), initial_states(model.graph), tolerance};
  Validation validation;
  bool has_finite_inputs = true;
  for (int64_t run = 0; run < std::ssize(inputs) && validation.passed(); ++run) {
    const std::optional<LargestError> earlier = validation.largest_error;
    validation = judge_run(model, results[run], inputs[run],
                           expected.empty() ? std::vector<Bytes>() : expected[run], references);
    validation.runs = run + 1;
    if (earlier) keep_larger(validation.largest_error, *earlier);
    has_finite_inputs = has_finite_inputs && are_finite(graph, inputs[run]);
    if (has_finite_inputs) validation.nans = nans_in(model.imported, results[run].outputs);
  }
  check_unchanged(model.imported.files);
  return validation;
}

std::string to_text(const Validation& validation, const Graph& imported) {
  std::string text;
  if (validation.runs > 1) {
    text = validation.passed() ? fmt::format("In each of {} consecutive runs:\n", validation.runs)
                               : fmt::format("In run {}, after {} without a difference:\n", validation.runs,
                                             validation.runs - 1);
  }
  for (const Difference& difference : validation.from_expected) {
    append(text, "Output {} differs from the expected one. It is written by {}.\n{}",
           output_number(imported, difference.tensor), writer_text(imported, difference.tensor),
           difference_text(imported, difference, "the file has"));
  }
  if (validation.has_expected && validation.from_expected.empty()) {
    text += "The generated C gives the expected outputs.\n";
  }
  if (!validation.from_interpreter) {
    append(text, "The generated C agrees with the interpreter on {}.\n",
           counted(validation.tensors_compared, "tensor") + ", the outputs among them");
    return text + findings_text(validation, imported);
  }
  append(text, "The generated C differs from the interpreter, first at {}.\n{}",
         writer_text(imported, validation.from_interpreter->tensor),
         difference_text(imported, *validation.from_interpreter, "the interpreter"));
  for (const NodeId id : validation.fused)
    append(text, "  the same kernel computes {}\n", operator_text(imported, id));
  if (validation.outputs_match_interpreter)
    text += "  with these inputs, the difference does not reach the outputs\n";
  return text + findings_text(validation, imported);
}

}  // namespace snugc

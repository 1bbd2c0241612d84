#include <algorithm>
#include <array>

#include "base/error.h"
#include "cli/model_flags.h"
#include "cli/usage.h"
#include "fuzz/parts.h"
#include "import/import.h"
#include "import/tflite/tflite.h"
#include "ops/interpreter.h"
#include "run/values.h"

namespace snugc {
namespace {

// A valid model may take hours to run, and a loop may never end.
bool is_quick(const Graph& graph) {
  constexpr int64_t most_bytes = 1 << 15, most_work = 1 << 16;
  int64_t bytes = 0, work = 0;
  for (const Node& node : graph.nodes) {
    if (is_one_of<While, Custom>(node.op)) return false;
    if (const auto* scan = std::get_if<ScanLoop>(&node.op); scan != nullptr && scan->steps > 64) return false;
    if (!std::ranges::all_of(subgraphs_of(node.op), [](const Graph* inner) { return is_quick(*inner); }))
      return false;
    for (const std::vector<TensorId>& tensors : {node.inputs, node.outputs}) {
      for (const TensorId id : tensors) bytes += graph.tensors[id].size_bytes();
    }
    work += count_work(graph, node);
  }
  for (const std::vector<TensorId>& ports : {graph.inputs, graph.outputs}) {
    for (const TensorId id : ports) bytes += graph.tensors[id].size_bytes();
  }
  for (const State& state : graph.states) bytes += state.initial.size_bytes();
  return bytes <= most_bytes && work <= most_work;
}

CompileOptions layer_by_layer(Target target) {
  constexpr int64_t most_rows = 1 << 16;
  CompileOptions options{.target = std::move(target)};
  options.planning.cascades = false;
  options.planning.band_rows = most_rows;
  return options;
}

// Both read the file again, for what they copy from it.
void write_for_tflm(const Graph& graph, std::string_view input, bool has_npu) {
  const std::filesystem::path folder = scratch_path("tflm");
  std::filesystem::remove_all(folder);
  if (has_npu) {
    write_npu_tflite(graph, copy_of(input),
                     layer_by_layer(load_target({.target = "", .npu = "ethos-u55-128"})), folder);
  } else {
    write_planned_tflite(saved_as("model.tflite", input), "net", folder);
  }
}

// Each line is a flag and its value. None may name a file.
void take_flags(std::string_view lines, ModelArguments& model) {
  const Flags flags = model_flags(model);
  while (!lines.empty()) {
    std::string_view value = take_part(lines, "\n");
    const std::string name(take_part(value, " "));
    const auto flag = std::ranges::find_if(
        flags, [&](const Flag& each) { return std::ranges::count(spellings_of(each), name) > 0; });
    const bool names_file = name == "--target" && value.find_first_of("./") != std::string_view::npos;
    if (flag != flags.end() && flag->value != "FILE" && !names_file)
      flag->take(listed_choice(*flag, std::string(value)));
  }
}

}  // namespace

void read_model(std::string_view input) {
  const size_t choice = choice_for(input);
  const Graph graph = import_model(copy_of(input), "model", {.custom_ops = choice % 2 == 0});
  if (choice % 11 != 0 || !is_quick(graph)) return;
  std::vector<Bytes> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) inputs.emplace_back(graph.tensors[id].size_bytes(), 1);
  interpret(graph, inputs);
  if (choice % 7 == 2 && tflite::is_model(copy_of(input).bytes))
    is_accepted([&] { write_for_tflm(graph, input, choice % 3 == 0); });
  if (choice % 7 > 1) return;

  CompileOptions options =
      layer_by_layer(find_target(std::array{"portable", "cortex-m4", "cortex-m55"}[choice % 3]));
  options.lowering.stream_inputs = choice % 5 == 0;
  compile_and_emit(graph, options);
}

void read_model_with_flags(std::string_view input) {
  const size_t choice = choice_for(input);
  ModelArguments model;
  take_flags(take_part(input, dashes), model);
  const SharedBytes bytes = copy_of(take_part(input, dashes));
  if (!input.empty()) model.import.front_end = saved_as("front_end", input);
  const Graph graph = import_model(bytes, "model", model.import);
  const CompileOptions options = options_of(model);
  if (choice % 3 != 0 || !is_quick(graph)) return;
  interpret(graph, seeded_inputs(graph, 1));
  if (choice % 4 == 0) compile_and_emit(graph, options);
}

}  // namespace snugc

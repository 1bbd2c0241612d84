#include "base/error.h"
#include "base/text.h"
#include "cli/model_flags.h"
#include "import/import.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "run/profile.h"
#include "run/tensor_files.h"
#include "run/values.h"

namespace snugc {
namespace {

struct Arguments {
  ModelArguments model;
  std::vector<std::string> inputs;
  std::string directory;
  bool interpret = false;  // rather than run the generated C
  bool profile = false;
};

constexpr size_t timed_runs = 10;

std::string where_counted(const Board& board, const Target& target) {
  return fmt::format(
      "QEMU's {}{} (counted under emulation; these are not cycles)", board.name,
      board.cpu == target.cpu ? "" : fmt::format(", a {} in place of {}", board.cpu, target.cpu));
}

void save_outputs(const Graph& graph, const TensorRuns& outputs, const Arguments& arguments) {
  const std::vector<std::filesystem::path> paths =
      write_outputs(arguments.directory, graph, outputs, arguments.inputs);
  for (size_t i = 0; i < paths.size(); ++i) {
    const Tensor& tensor = graph.tensors[graph.outputs[i]];
    fmt::print("{}: {}{}: {}\n", printable(paths[i].string()), describe(tensor),
               outputs.runs.size() > 1 ? fmt::format(", in the last of {} runs", outputs.runs.size()) : "",
               preview(tensor, outputs.runs.back()[i]));
  }
}

int execute(const Arguments& arguments) {
  const ModelArguments& model = arguments.model;
  if (arguments.profile && arguments.interpret) {
    fail(Fault::invalid, "--profile measures the generated C, so it cannot go with --executor interpreter");
  }
  const Graph graph = import_model(model.path, model.import);
  TensorRuns inputs = read_tensors(arguments.inputs, graph, graph.inputs, "input");
  TensorRuns outputs{.has_run_axis = inputs.has_run_axis};
  if (arguments.interpret) {
    outputs.runs = interpret_each(graph, inputs.runs);
    save_outputs(graph, outputs, arguments);
    return 0;
  }
  const Compilation compilation = compile_graph(graph, model);
  const Executable executable(compilation, {.profile = arguments.profile});
  const std::optional<Board>& board = executable.board();
  const size_t given_runs = inputs.runs.size();
  while (arguments.profile && !board && inputs.runs.size() < timed_runs)
    inputs.runs.push_back(inputs.runs.back());
  const std::vector<RunResult> runs = executable.run_each(inputs.runs);
  for (size_t run = 0; run < given_runs; ++run) outputs.runs.push_back(runs[run].outputs);
  save_outputs(graph, outputs, arguments);
  if (arguments.profile) {
    fmt::print("\n{}\n{}\n", profile_text(compilation, runs, board.has_value()),
               board ? "Instructions on " + where_counted(*board, compilation.options.target)
                     : fmt::format("Times on this machine: each operator's least in {} runs", runs.size()));
  } else if (const std::optional<RunCost>& cost = runs.front().cost; board && cost) {
    fmt::print("{} instructions on {}, {} bytes of stack\n", with_commas(cost->instructions),
               where_counted(*board, compilation.options.target), with_commas(cost->stack_bytes));
  }
  return 0;
}

}  // namespace

Command run_command() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags own = {inputs_flag(arguments->inputs),
                     output_folder_flag(arguments->directory, "The folder for output0.npy, ..."),
                     {"--executor",
                      "NAME",
                      "aot: the generated C (default); interpreter: the reference, which needs no plan",
                      [arguments](const std::string& name) { arguments->interpret = name == "interpreter"; },
                      {"aot", "interpreter"}},
                     {"--profile", "", "Print each operator's instructions under QEMU, or its time here",
                      set(arguments->profile)}};
  return {"run",
          "Run a model on .npy files, here or under QEMU",
          model_flags(arguments->model) + own,
          [arguments] { return execute(*arguments); },
          {"snugc run model.tflite -i input.npy -o results",
           "snugc run model.tflite -i input.npy -o results --target cortex-m4 --profile"}};
}

}  // namespace snugc

#include "base/error.h"
#include "base/text.h"
#include "cli/run_model.h"
#include "cli/serial_flags.h"
#include "import/import.h"
#include "run/values.h"

namespace snugc {
namespace {

struct Arguments {
  ModelArguments model;
  std::vector<std::string> inputs;
  int sample_rate_hz = usual_sample_rate_hz;
  std::string directory;
  bool interpret = false;  // rather than run the generated C
  bool profile = false;
  SerialArguments board;
};

ModelRun run_on_board(const Graph& graph, const TensorRuns& inputs, const Arguments& arguments) {
  const Compilation model = compile_graph(graph, arguments.model);
  RemoteBoard board(model, arguments.board.port);
  if (!board.has_right_weights()) {
    fail(Fault::invalid,
         "the weights on the board are not those that were compiled; `snugc validate --port` finds the first "
         "operator that differs");
  }
  const std::vector<RunResult> runs = board.run_each(inputs.runs, RemoteBoard::Mode::plain).runs;
  ModelRun result{
      {.has_run_axis = inputs.has_run_axis},
      board_measurements(board, inputs.runs, runs.back().cost.value(), arguments.board, arguments.profile)};
  for (const RunResult& run : runs) result.outputs.runs.push_back(run.outputs);
  return result;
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
  if (arguments.board.uses_port() && arguments.interpret)
    fail(Fault::invalid, "--port runs the generated C, so it cannot go with --executor interpreter");
  check_serial_flags(arguments.board, model, arguments.profile);
  const Graph graph = import_model(model.path, model.import);
  TensorRuns inputs = read_tensors(arguments.inputs, graph, graph.inputs, "input", arguments.sample_rate_hz);
  const RunMode mode = arguments.interpret ? RunMode::interpreted
                       : arguments.profile ? RunMode::profiled
                                           : RunMode::compiled;
  const ModelRun run = arguments.board.uses_port() ? run_on_board(graph, inputs, arguments)
                                                   : run_model(graph, std::move(inputs), model, mode);
  save_outputs(graph, run.outputs, arguments);
  fmt::print("{}", run.measurements);
  return 0;
}

}  // namespace

Command run_command() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags own = {
      inputs_flag(arguments->inputs),
      sample_rate_flag(arguments->sample_rate_hz),
      output_folder_flag(arguments->directory, "The folder for output0.npy, ..."),
      custom_source_flag(arguments->model),
      {"--executor",
       "NAME",
       "aot: the generated C (default); interpreter: the reference, which needs no plan",
       [arguments](const std::string& name) { arguments->interpret = name == "interpreter"; },
       {"aot", "interpreter"}},
      {"--profile", "",
       "Print each operator's instructions and modelled cycles, its cycles on a board, or its time here",
       set(arguments->profile)}};
  return {"run",
          "Run a model on .npy files, here, under QEMU or on a board",
          model_flags(arguments->model) + own + serial_flags(arguments->board),
          [arguments] { return execute(*arguments); },
          {"snugc run model.tflite -i input.npy -o results",
           "snugc run model.tflite -i input.npy -o results --target cortex-m4 --profile"}};
}

}  // namespace snugc

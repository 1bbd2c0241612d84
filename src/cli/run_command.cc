#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "import/import.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "run/profile.h"
#include "run/tensor_files.h"
#include "run/values.h"

namespace snugc {
namespace {

constexpr int timed_runs = 10;

std::string where_counted(const Board& board, const Target& target) {
  return fmt::format("QEMU's {}{} (counted under emulation; these are not cycles)", board.name,
                     board.cpu == target.name
                         ? ""
                         : fmt::format(", a {} in place of {}", board.cpu, printable(target.name)));
}

void save_outputs(const Graph& graph, const std::vector<Bytes>& outputs, const std::string& directory) {
  const std::vector<std::filesystem::path> paths = write_outputs(directory, graph, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& tensor = graph.tensors[graph.outputs[i]];
    fmt::print("{}: {}: {}\n", printable(paths[i].string()), describe(tensor), preview(tensor, outputs[i]));
  }
}

}  // namespace

int run_command(const ModelArguments& model, const RunArguments& arguments) {
  if (arguments.profile && arguments.interpret) {
    fail(Fault::invalid, "--profile measures the generated C, so it cannot go with --executor interpreter");
  }
  const Graph graph = import_model(model.path, model.import);
  const std::vector<Bytes> inputs = read_tensors(arguments.inputs, graph, graph.inputs, "input");
  if (arguments.interpret) {
    save_outputs(graph, interpret(graph, inputs), arguments.directory);
    return 0;
  }
  const Compilation compilation = compile_graph(graph, model);
  const Executable executable(compilation, {.profile = arguments.profile});
  const std::optional<Board>& board = executable.board();
  const std::vector<RunResult> runs =
      executable.run_each(std::vector(arguments.profile && !board ? timed_runs : 1, inputs));
  save_outputs(graph, runs.front().outputs, arguments.directory);
  if (arguments.profile) {
    fmt::print("\n{}\n{}\n", profile_text(compilation, runs, board.has_value()),
               board ? "Instructions on " + where_counted(*board, model.options.target)
                     : fmt::format("Times on this machine: each operator's least in {} runs", timed_runs));
  } else if (const std::optional<RunCost>& cost = runs.front().cost; board && cost) {
    fmt::print("{} instructions on {}, {} bytes of stack\n", with_commas(cost->instructions),
               where_counted(*board, model.options.target), with_commas(cost->stack_bytes));
  }
  return 0;
}

}  // namespace snugc

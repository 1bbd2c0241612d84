#include "base/text.h"
#include "cli/commands.h"
#include "import/import.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "run/tensor_files.h"
#include "run/values.h"

namespace snugc {
namespace {

void save_outputs(const Graph& graph, const std::vector<Bytes>& outputs, const std::string& directory) {
  const std::vector<std::filesystem::path> paths = write_outputs(directory, graph, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& tensor = graph.tensors[graph.outputs[i]];
    fmt::print("{}: {}: {}\n", printable(paths[i].string()), describe(tensor), preview(tensor, outputs[i]));
  }
}

}  // namespace

int run_command(const ModelArguments& model, const RunArguments& arguments) {
  const Graph graph = import_model(model.path, model.import);
  const std::vector<Bytes> inputs = read_tensors(arguments.inputs, graph, graph.inputs, "input");
  if (arguments.interpret) {
    save_outputs(graph, interpret(graph, inputs), arguments.directory);
    return 0;
  }
  const Compilation compilation = compile_graph(graph, model);
  const Executable executable(compilation);
  const RunResult result = executable.run(inputs);
  save_outputs(graph, result.outputs, arguments.directory);
  if (const std::optional<Board>& board = executable.board(); board && result.cost) {
    fmt::print(
        "{} instructions on QEMU's {} (counted under emulation; these are not cycles), {} bytes of stack\n",
        with_commas(result.cost->instructions), board->name, with_commas(result.cost->stack_bytes));
  }
  return 0;
}

}  // namespace snugc

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "import/import.h"
#include "run/tensor_files.h"
#include "run/validate.h"
#include "run/values.h"

namespace snugc {

int validate_command(const ModelArguments& model, const ValidateArguments& arguments) {
  const Graph graph = import_model(model.path, model.import);
  const bool makes_inputs = arguments.inputs.empty() && !graph.inputs.empty();
  if (makes_inputs && !arguments.expected.empty()) {
    fail(Fault::invalid, "--expect needs the inputs that give those outputs; name them with -i");
  }
  const std::vector<Bytes> inputs = makes_inputs
                                        ? seeded_inputs(graph, arguments.seed)
                                        : read_tensors(arguments.inputs, graph, graph.inputs, "input");
  std::vector<Bytes> expected;
  if (!arguments.expected.empty())
    expected = read_tensors(arguments.expected, graph, graph.outputs, "output");

  const Validation validation = validate(compile_graph(graph, model), inputs, expected);
  if (makes_inputs) fmt::print("Inputs are random, from seed {}.\n", arguments.seed);
  fmt::print("{}", to_text(validation, graph));
  return validation.passed() ? 0 : 1;
}

}  // namespace snugc

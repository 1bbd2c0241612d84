#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "import/import.h"
#include "run/tensor_files.h"
#include "run/validate.h"
#include "run/values.h"

namespace snugc {
namespace {

// Enough for a state to be read, written and read again, and for a short window to fill.
constexpr uint64_t stateful_runs = 8;

}  // namespace

int validate_command(const ModelArguments& model, const ValidateArguments& arguments) {
  const Graph graph = import_model(model.path, model.import);
  const bool makes_inputs = arguments.inputs.empty() && !graph.inputs.empty();
  if (makes_inputs && !arguments.expected.empty()) {
    fail(Fault::invalid, "--expect needs the inputs that give those outputs; name them with -i");
  }
  std::vector<std::vector<Bytes>> inputs, expected;
  if (arguments.inputs.empty() && arguments.expected.empty()) {
    for (uint64_t run = 0; run < (graph.states.empty() ? 1 : stateful_runs); ++run)
      inputs.push_back(seeded_inputs(graph, run << 32 | arguments.seed));
  } else {
    inputs = read_tensors(arguments.inputs, graph, graph.inputs, "input").runs;
  }
  if (!arguments.expected.empty()) {
    expected = read_tensors(arguments.expected, graph, graph.outputs, "output").runs;
    if (graph.inputs.empty()) inputs.resize(expected.size());
    if (expected.size() != inputs.size()) {
      fail(Fault::invalid, "the inputs are of {}, but the expected outputs are of {}",
           counted(std::ssize(inputs), "run"), expected.size());
    }
  }

  const Validation validation = validate_runs(compile_graph(graph, model), inputs, expected);
  if (makes_inputs) fmt::print("Inputs are random, from seed {}.\n", arguments.seed);
  fmt::print("{}", to_text(validation, graph));
  return validation.passed() ? 0 : 1;
}

}  // namespace snugc

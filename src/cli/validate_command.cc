#include "base/error.h"
#include "base/text.h"
#include "cli/model_flags.h"
#include "import/import.h"
#include "run/tensor_files.h"
#include "run/validate.h"
#include "run/values.h"

namespace snugc {
namespace {

struct Arguments {
  ModelArguments model;
  std::vector<std::string> inputs;
  int sample_rate_hz = usual_sample_rate_hz;
  std::vector<std::string> expected;
  std::optional<uint32_t> seed;  // of the inputs, when none are given
  std::optional<double> tolerance;
};

// Enough for a state to be read, written and read again, and for a window to fill.
uint64_t runs_to_make(const Graph& graph) {
  constexpr int64_t least_runs = 8, most_runs = 64;
  if (graph.states.empty()) return 1;
  return graph.window ? std::clamp(graph.window->rows / graph.window->hop_rows + 2, least_runs, most_runs)
                      : least_runs;
}

int execute(const Arguments& arguments) {
  const ModelArguments& model = arguments.model;
  if (arguments.seed && !arguments.inputs.empty()) fail(Fault::invalid, "--input excludes --seed");
  const uint32_t seed = arguments.seed.value_or(1);
  const Graph graph = import_model(model.path, model.import);
  const bool makes_inputs = arguments.inputs.empty() && !graph.inputs.empty();
  if (makes_inputs && !arguments.expected.empty()) {
    fail(Fault::invalid, "--expect needs the inputs that give those outputs; name them with -i");
  }
  std::vector<std::vector<Bytes>> inputs, expected;
  if (arguments.inputs.empty() && arguments.expected.empty()) {
    for (uint64_t run = 0; run < runs_to_make(graph); ++run)
      inputs.push_back(seeded_inputs(graph, run << 32 | seed));
  } else {
    inputs = read_tensors(arguments.inputs, graph, graph.inputs, "input", arguments.sample_rate_hz).runs;
  }
  if (!arguments.expected.empty()) {
    expected = read_tensors(arguments.expected, graph, graph.outputs, "output").runs;
    if (graph.inputs.empty()) inputs.resize(expected.size());
    if (expected.size() != inputs.size()) {
      fail(Fault::invalid, "the inputs are of {}, but the expected outputs are of {}",
           counted(std::ssize(inputs), "run"), expected.size());
    }
  }

  const Validation validation =
      validate_runs(compile_graph(graph, model), inputs, expected, arguments.tolerance, model.custom_sources);
  if (!model.custom_sources.empty())
    fmt::print("The interpreter goes on from what your functions give; only --expect checks them.\n");
  if (makes_inputs) fmt::print("Inputs are random, from seed {}.\n", seed);
  fmt::print("{}", to_text(validation, graph));
  return validation.passed() ? 0 : 1;
}

}  // namespace

Command validate_command() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags own = {inputs_flag(arguments->inputs),
                     sample_rate_flag(arguments->sample_rate_hz),
                     custom_source_flag(arguments->model),
                     {"--expect",
                      "OUT.npy",
                      "A file for each output, in order",
                      store(arguments->expected),
                      {},
                      Flag::Count::list},
                     {"--tolerance", "AMOUNT",
                      "The error allowed, as a share of the channel's largest value (default: 0.0002 for "
                      "floats, 0 for integers). For integers, 1 or more counts steps",
                      [arguments](const std::string& number) {
                        arguments->tolerance = parse_number("--tolerance", number, 65535);
                      }},
                     {"--seed", "N", "Of the random inputs that are used without -i (default: 1)",
                      [arguments](const std::string& number) {
                        arguments->seed = static_cast<uint32_t>(parse_number("--seed", number, UINT32_MAX));
                      }}};
  return {"validate",
          "Compare the generated C with the interpreter, or with given outputs",
          model_flags(arguments->model) + own,
          [arguments] { return execute(*arguments); },
          {"snugc validate model.tflite --target cortex-m55",
           "snugc validate model.onnx -i input.npy --expect output.npy"}};
}

}  // namespace snugc

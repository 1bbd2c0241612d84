#include "base/error.h"
#include "base/text.h"
#include "cli/serial_flags.h"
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
  SerialArguments board;
  bool profile = false;
};

// Prints nothing, and returns whether it passed.
bool validate_into(std::string& text, const Compilation& model, const Runs& inputs, const Runs& expected,
                   const Arguments& arguments) {
  if (!arguments.board.uses_port()) {
    const Validation validation =
        validate_runs(model, inputs, expected, arguments.tolerance, arguments.model.custom_sources);
    text = to_text(validation, model.imported);
    return validation.passed();
  }
  RemoteBoard board(model, arguments.board.port);
  const BoardValidation result = validate_on(board, inputs, expected, arguments.tolerance);
  text = to_text(result.validation, model.imported) + result.faults;
  if (result.passed())
    text += board_measurements(board, inputs, result.cost, arguments.board, arguments.profile);
  append(text, "The board on {} {}.\n", printable(arguments.board.port.device),
         result.passed() ? "passes" : "fails");
  return result.passed();
}

int execute(const Arguments& arguments) {
  const ModelArguments& model = arguments.model;
  if (arguments.seed && !arguments.inputs.empty()) fail(Fault::invalid, "--input excludes --seed");
  if (arguments.profile && !arguments.board.uses_port())
    fail(Fault::invalid, "--profile needs --port; without a board, `snugc run` profiles");
  check_serial_flags(arguments.board, model, arguments.profile);
  const uint32_t seed = arguments.seed.value_or(1);
  const Graph graph = import_model(model.path, model.import);
  const bool makes_inputs = arguments.inputs.empty() && !graph.inputs.empty();
  if (makes_inputs && !arguments.expected.empty()) {
    fail(Fault::invalid, "--expect needs the inputs that give those outputs; name them with -i");
  }
  std::vector<std::vector<Bytes>> inputs, expected;
  if (arguments.inputs.empty() && arguments.expected.empty()) {
    inputs = seeded_runs(graph, seed);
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

  std::string text;
  const bool passed = validate_into(text, compile_graph(graph, model), inputs, expected, arguments);
  if (first_custom_operator(graph) != nullptr)
    fmt::print("The interpreter goes on from what your functions give; only --expect checks them.\n");
  if (makes_inputs) fmt::print("Inputs are random, from seed {}.\n", seed);
  fmt::print("{}", text);
  return passed ? 0 : 1;
}

}  // namespace

Command validate_command() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags own = {
      inputs_flag(arguments->inputs),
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
       }},
      {"--profile", "", "With --port: print each operator's measured cycles", set(arguments->profile)}};
  return {"validate",
          "Compare the generated C with the interpreter, or with given outputs",
          model_flags(arguments->model) + own + serial_flags(arguments->board),
          [arguments] { return execute(*arguments); },
          {"snugc validate model.tflite --target cortex-m55",
           "snugc validate model.onnx -i input.npy --expect output.npy",
           "snugc validate model.tflite --target cortex-m4 --port /dev/ttyACM0"}};
}

}  // namespace snugc

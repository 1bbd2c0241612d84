#include "base/error.h"
#include "base/text.h"
#include "board/firmware.h"
#include "cli/model_flags.h"
#include "formats/formats.h"
#include "import/import.h"
#include "import/model_file.h"
#include "run/tensor_files.h"
#include "run/values.h"

namespace snugc {
namespace {

using Format = FormatOptions::Format;

constexpr int64_t most_array_bytes = 16 << 20;

struct Arguments {
  ModelArguments model;
  std::string directory;
  std::optional<std::string> name;
  FormatOptions format;
  std::vector<std::string> modules;  // NAME=MODEL
  bool self_test = false;
  bool agent = false;
  std::vector<std::string> inputs;  // of the self-test
  std::optional<double> tolerance;
};

void check_board_flags(const Arguments& arguments) {
  if (!arguments.self_test && (!arguments.inputs.empty() || arguments.tolerance))
    fail(Fault::invalid, "--input and --tolerance need --self-test");
  if ((arguments.self_test || arguments.agent) &&
      (arguments.format.format != Format::c || arguments.format.graph_executor))
    fail(Fault::invalid, "--self-test and --agent go with --format c and --executor aot");
}

Firmware firmware_of(const Compilation& model, const Arguments& arguments) {
  if (!arguments.self_test) return arguments.agent ? firmware_for(model, std::nullopt) : Firmware();
  const Graph& graph = model.imported;
  return firmware_for(model, SelfTest{arguments.inputs.empty()
                                          ? seeded_runs(graph, 1)
                                          : read_tensors(arguments.inputs, graph, graph.inputs, "input").runs,
                                      arguments.tolerance});
}

std::string self_test_note(const Compilation& model, const Report& report, int64_t stored_bytes) {
  const std::optional<int64_t> size_bytes = model.plan.memories[constant_memory].spec.size_bytes;
  const bool fits = !size_bytes || report.flash_bytes + stored_bytes <= *size_bytes;
  return fmt::format(
      "{}_self_test() stores {} bytes of inputs and outputs{}\n", model.options.name,
      with_commas(stored_bytes),
      fits ? ""
           : fmt::format(", which the target's flash cannot hold beside the model; {}_serve() stores none",
                         model.options.name));
}

void plan_for_tflm(const Arguments& arguments, const std::string& name) {
  const FormatOptions& format = arguments.format;
  if (arguments.model.has_plan_flags || format.graph_executor ||
      format.package != FormatOptions::Package::cmake || format.pools != FormatOptions::Pools::internal ||
      !arguments.modules.empty())
    fail(Fault::invalid,
         "--format tflite takes only --name, unless there is an --npu: TensorFlow Lite Micro runs the model "
         "its own way");
  const OfflinePlan plan = write_planned_tflite(arguments.model.path, name, arguments.directory);
  fmt::print("Wrote {}.tflite to {}\n", name, printable(arguments.directory));
  fmt::print(
      "The planned part of TensorFlow Lite Micro's arena was {} bytes, and is now {}, where {} are alive at "
      "once.\n"
      "That counts the scratch of its reference kernels; others, such as CMSIS-NN's, ask for more.\n",
      with_commas(plan.earlier_bytes), with_commas(plan.arena_bytes), with_commas(plan.live_peak_bytes));
  if (plan.arena_bytes > plan.earlier_bytes)
    fmt::print("The plan that the model had lets live tensors overlap, and so was not kept.\n");
}

int execute(const Arguments& arguments) {
  const ModelArguments& model = arguments.model;
  check_board_flags(arguments);
  const std::string name = arguments.name.value_or(default_name(arguments.format, model.path));
  if (arguments.format.format == Format::tflite && !model.target.npu.empty()) {
    if (!arguments.modules.empty()) fail(Fault::invalid, "only --format mlf takes several models");
    if (model.import.ports.changes_ports() || model.import.front_end)
      fail(
          Fault::invalid,
          "--format tflite keeps the model's own inputs and outputs; the default format, C, can change them");
    const CompileOptions options = options_of(model, arguments.format, name);
    const Report report =
        write_npu_tflite(import_model(model.path, model.import), read_model_file(model.path), options,
                         arguments.directory, dump_observer(model));
    if (model.dumps.empty())
      fmt::print("{}Wrote {}.tflite to {}\n", summary_text(report), name, printable(arguments.directory));
    return 0;
  }
  if (arguments.format.format == Format::tflite) {
    plan_for_tflm(arguments, name);
    return 0;
  }
  std::vector<Compilation> models;
  const auto add = [&](const std::string& module_name, const std::string& path) {
    const CompileOptions options = options_of(model, arguments.format, module_name);
    Graph graph = import_model(path, model.import);
    check_model(graph, arguments.format);
    models.push_back(compile(std::move(graph), options, dump_observer(model)));
  };
  add(name, model.path);
  for (const std::string& module : arguments.modules) {
    const size_t equals = module.find('=');
    if (equals == std::string::npos)
      fail(Fault::invalid, "--module takes NAME=MODEL, not '{}'", printable(module));
    add(module.substr(0, equals), module.substr(equals + 1));
  }
  const Firmware firmware = firmware_of(models[0], arguments);
  const Report report = write_models(models, arguments.format, arguments.directory, firmware.files);
  if (!model.dumps.empty()) return 0;
  fmt::print("{}Wrote {} files to {}\n", summary_text(report), report.files.size() + 1,
             printable(arguments.directory));
  if (arguments.self_test) fmt::print("{}", self_test_note(models[0], report, firmware.stored_bytes));
  if (!models[0].options.weights.in_file && !arguments.format.graph_executor &&
      report.memories.back().bytes > most_array_bytes)
    fmt::print(
        "An array this large takes a C compiler minutes and gigabytes. --weights bin writes a file "
        "instead.\n");
  return 0;
}

Flags output_flags(Arguments& arguments) {
  Flags flags = {output_folder_flag(arguments.directory, "The folder to write"),
                 {"--name", "NAME",
                  "The prefix of files and symbols (default: net; in an archive, default; for Arduino, "
                  "PlatformIO or Zephyr, the model's)",
                  [&](const std::string& name) { arguments.name = name; }},
                 {"--module",
                  "NAME=MODEL",
                  "A further model for the archive",
                  store(arguments.modules),
                  {},
                  Flag::Count::repeated}};
  flags = flags + format_flags(arguments.format);
  for (Flag& flag : flags) flag.group = "Output";
  return flags;
}

Flags board_flags(Arguments& arguments) {
  Flags flags = {
      {"--self-test", "", "Add a function that runs stored inputs and prints a verdict, and the agent",
       set(arguments.self_test)},
      {"--agent", "", "Add only the agent, which answers `validate --port` and `run --port`",
       set(arguments.agent)},
      inputs_flag(arguments.inputs),
      {"--tolerance", "AMOUNT",
       "The error that the self-test allows in what follows from floats, as `validate` takes it",
       [&](const std::string& number) { arguments.tolerance = parse_number("--tolerance", number, 65535); }}};
  flags[2].help = "The self-test's inputs, a file for each (default: random ones)";
  for (Flag& flag : flags) flag.group = "Board";
  return flags;
}

}  // namespace

Command compile_command() {
  const auto arguments = std::make_shared<Arguments>();
  return {"compile",
          "Write a model as a folder of C99",
          output_flags(*arguments) + model_flags(arguments->model) + board_flags(*arguments),
          [arguments] { return execute(*arguments); },
          {"snugc compile model.tflite -o out --target cortex-m4",
           "snugc compile model.onnx -o out --target cortex-m55 --stream-input --ram 64K",
           "snugc compile model.tflite -o out --target cortex-m4 --format mlf",
           "snugc compile model.tflite -o out --npu ethos-u55-128 --format tflite"}};
}

}  // namespace snugc

// The command line. CLI11 is slow to compile, so this is the only file that sees it.
#include <CLI/CLI.hpp>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"

namespace snugc {
namespace {

// What the parsed command line asks for.
using Action = std::function<int()>;

void add_model_flags(CLI::App& command, ModelArguments& model) {
  CompileOptions& options = model.options;
  std::vector<std::string> targets;
  for (const Target& target : built_in_targets()) targets.push_back(target.name);

  command.add_option("MODEL", model.path, "A .tflite or .onnx file")->required()->type_name("");
  command
      .add_option_function<std::vector<std::string>>(
          "--shape",
          [&](const std::vector<std::string>& shapes) {
            for (const std::string& shape : shapes) add_shape(model.import, shape);
          },
          "Fix an input's free axes, as in image=1x3x224x224")
      ->allow_extra_args(false)
      ->type_name("NAME=SHAPE");
  command
      .add_option("--carry", model.import.carried, "Keep an output in the arena, as an input of the next run")
      ->allow_extra_args(false)
      ->type_name("OUT:IN");
  command.add_flag("--custom-ops", model.import.custom_ops,
                   "Call a function of yours for each unknown operator");
  CLI::Option_group& plan = *command.add_option_group("Plan");
  plan.add_option_function<std::string>(
          "--target", [&](const std::string& name) { options.target = find_target(name); },
          join(targets, ", ") + " (default: host)")
      ->type_name("NAME");
  CLI::Option* goal =
      plan.add_option_function<std::string>(
              "--optimize",
              [&](const std::string& name) {
                options.planning.goal = name == "speed" ? PlanOptions::Goal::speed : PlanOptions::Goal::size;
              },
              "size: the fastest plan within 2% of the least RAM (default); speed: the fastest")
          ->transform(CLI::IsMember({"size", "speed"}, CLI::ignore_case).description(""))
          ->type_name("GOAL");
  plan.add_option_function<std::string>(
          "--ram", [&](const std::string& size) { options.planning.budget_bytes = parse_size_bytes(size); },
          "The fastest plan that fits, such as 64K; it takes the place of " + goal->get_name())
      ->type_name("SIZE");
  plan.add_flag("--stream-input", options.lowering.stream_inputs,
                "Take inputs row by row, through a callback");
  plan.add_flag_callback(
      "--no-cascade", [&] { options.planning.cascades = false; }, "Run layer by layer, for comparison");
  plan.add_flag("--preserve-input", options.planning.preserve_inputs, "Leave inputs intact");
  plan.add_flag("--external-io", options.planning.external_io,
                "Keep inputs and outputs in the caller's buffers, outside the arena");
  const std::map<std::string, bool*> savings = {{"fusion", &options.lowering.fuse},
                                                {"in-place", &options.planning.in_place},
                                                {"reordering", &options.planning.reorder},
                                                {"recomputation", &options.lowering.recompute},
                                                {"column-tiles", &options.lowering.column_tiles}};
  plan.add_option_function<std::vector<std::string>>(
          "--disable",
          [savings](const std::vector<std::string>& names) {
            for (const std::string& name : names) *savings.at(name) = false;
          },
          "Do without a saving: " + join(std::views::keys(savings), ", "))
      ->check(CLI::IsMember(savings).description(""))
      ->allow_extra_args(false)
      ->type_name("SAVING");
  plan.add_option("--dump", model.dumps, "Print a stage: " + join(stage_names(), ", "))
      ->check(CLI::IsMember(stage_names()).description(""))
      ->allow_extra_args(false)
      ->type_name("STAGE");
}

void add_output_folder(CLI::App& command, std::string& directory, const std::string& help) {
  command.add_option("-o,--output", directory, help)
      ->required()
      ->check([](const std::string& path) { return path.empty() ? "the folder's name is empty" : ""; })
      ->type_name("DIR");
}

void add_compile(CLI::App& app, ModelArguments& model, Action& action) {
  const auto directory = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("compile", "Write a model as a folder of C99");
  add_model_flags(command, model);
  add_output_folder(command, *directory, "The folder to write");
  command.add_option("--name", model.options.name, "The prefix of files and symbols (default: net)")
      ->type_name("NAME");
  command.callback(
      [&, directory] { action = [&, directory] { return compile_command(model, *directory); }; });
}

void add_analyze(CLI::App& app, ModelArguments& model, Action& action) {
  const auto arguments = std::make_shared<AnalyzeArguments>();
  CLI::App& command = *app.add_subcommand("analyze", "Print RAM, flash, MACs, and what sets the peak");
  add_model_flags(command, model);
  command.add_flag("--json", arguments->json, "Print report.json instead of tables");
  command.add_flag("--frontier", arguments->frontier,
                   "Print RAM against time, from the smallest plan to the fastest");
  command.callback(
      [&, arguments] { action = [&, arguments] { return analyze_command(model, *arguments); }; });
}

void add_ops(CLI::App& app, Action& action) {
  const auto arguments = std::make_shared<OpsArguments>();
  CLI::App& command = *app.add_subcommand("ops", "List the supported operators and their types");
  command.add_option("--format", arguments->format, "tflite or onnx (default: both)")
      ->transform(CLI::IsMember({"tflite", "onnx"}, CLI::ignore_case).description(""))
      ->type_name("NAME");
  command.add_flag("--markdown", arguments->markdown, "Print the tables of docs/supported.md");
  command.callback([&, arguments] { action = [arguments] { return ops_command(*arguments); }; });
}

void add_alloc(CLI::App& app, Action& action) {
  const auto arguments = std::make_shared<AllocArguments>();
  CLI::App& command = *app.add_subcommand("alloc", "Give offsets to the buffers in a MiniMalloc CSV file");
  command.add_option("BUFFERS", arguments->path, "A CSV file with the columns id, lower, upper and size")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", arguments->output_path, "The CSV file to write")
      ->required()
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "--capacity",
          [arguments](const std::string& size) { arguments->capacity_bytes = parse_size_bytes(size); },
          "Stop at the first placement that fits, such as 64K (default: the lowest that it can find)")
      ->type_name("SIZE");
  command
      .add_option("--timeout", arguments->timeout_seconds,
                  "How long to search (default: a fixed amount of work, about 10 s)")
      ->type_name("SECONDS");
  command.callback([&, arguments] { action = [arguments] { return alloc_command(*arguments); }; });
}

CLI::Option* add_inputs(CLI::App& command, std::vector<std::string>& paths) {
  return command.add_option("-i,--input", paths, "A file for each input, in order")->type_name("IN.npy");
}

void add_run(CLI::App& app, ModelArguments& model, Action& action) {
  const auto arguments = std::make_shared<RunArguments>();
  CLI::App& command = *app.add_subcommand("run", "Run a model on .npy files, here or under QEMU");
  add_model_flags(command, model);
  add_inputs(command, arguments->inputs);
  add_output_folder(command, arguments->directory, "The folder for output0.npy, ...");
  command
      .add_option_function<std::string>(
          "--executor",
          [arguments](const std::string& name) { arguments->interpret = name == "interpreter"; },
          "aot: the generated C (default); interpreter: the reference, which needs no plan")
      ->transform(CLI::IsMember({"aot", "interpreter"}, CLI::ignore_case).description(""))
      ->type_name("NAME");
  command.add_flag("--profile", arguments->profile,
                   "Print each operator's instructions under QEMU, or its time here");
  command.callback([&, arguments] { action = [&, arguments] { return run_command(model, *arguments); }; });
}

void add_validate(CLI::App& app, ModelArguments& model, Action& action) {
  const auto arguments = std::make_shared<ValidateArguments>();
  CLI::App& command =
      *app.add_subcommand("validate", "Compare the generated C with the interpreter, or with given outputs");
  add_model_flags(command, model);
  CLI::Option* inputs = add_inputs(command, arguments->inputs);
  command.add_option("--expect", arguments->expected, "A file for each output, in order")
      ->type_name("OUT.npy");
  command.add_option("--seed", arguments->seed, "Of the random inputs that are used without -i (default: 1)")
      ->excludes(inputs)
      ->type_name("N");
  command.callback(
      [&, arguments] { action = [&, arguments] { return validate_command(model, *arguments); }; });
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Compiles neural networks to C that needs little RAM.", "snugc");
  app.set_version_flag("--version", "snugc " SNUGC_VERSION);
  app.require_subcommand(0, 1);
  ModelArguments model;
  Action action;
  add_compile(app, model, action);
  add_analyze(app, model, action);
  add_run(app, model, action);
  add_validate(app, model, action);
  add_ops(app, action);
  add_alloc(app, action);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    fail(Fault::invalid, "{}\nRun with --help for the commands and their flags.", printable(error.what()));
  }
  if (!action) fail(Fault::invalid, "a command is required\n{}", app.help());
  const int status = action();
  if (std::fflush(stdout) != 0) fail(Fault::invalid, "cannot write to standard output");
  return status;
}

int report_failure(Fault fault, const char* message) {
  std::fprintf(stderr, "snugc: error: %s\n", message);
  return static_cast<int>(fault);
}

}  // namespace
}  // namespace snugc

int main(int argc, char** argv) {
  using snugc::Fault;
  try {
    return snugc::run_command_line(argc, argv);
  } catch (const snugc::Error& error) {
    return snugc::report_failure(error.fault(), error.what());
  } catch (const std::bad_alloc&) {
    return snugc::report_failure(Fault::internal, "out of memory");
  } catch (const std::exception& error) {
    return snugc::report_failure(Fault::internal, error.what());
  }
}

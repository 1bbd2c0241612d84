#include "base/text.h"
#include "cli/model_flags.h"

namespace snugc {
namespace {

struct Arguments {
  ModelArguments model;
  bool json = false;
  bool frontier = false;
};

int execute(const Arguments& arguments) {
  const ModelArguments& model = arguments.model;
  const Compilation compilation = compile_model(model, arguments.json ? stderr : stdout);
  Report report = report_of(compilation);
  if (arguments.frontier) report.frontier = frontier_of(compilation);
  if (arguments.json) {
    fmt::print("{}", to_json(report));
  } else if (model.dumps.empty()) {
    fmt::print("{}",
               arguments.frontier ? summary_text(report) + "\n" + frontier_text(report) : full_text(report));
  }
  return 0;
}

}  // namespace

Command analyze_command() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags own = {{"--json", "", "Print report.json instead of tables", set(arguments->json)},
                     {"--frontier", "", "Print RAM against time, from the smallest plan to the fastest",
                      set(arguments->frontier)}};
  return {"analyze",
          "Print RAM, flash, MACs, and what sets the peak",
          model_flags(arguments->model) + own,
          [arguments] { return execute(*arguments); },
          {"snugc analyze model.tflite --target cortex-m4",
           "snugc analyze model.tflite --stream-input --frontier"}};
}

}  // namespace snugc

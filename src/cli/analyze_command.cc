#include "base/text.h"
#include "cli/commands.h"

namespace snugc {

int analyze_command(const ModelArguments& model, const AnalyzeArguments& arguments) {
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

}  // namespace snugc

#include "base/text.h"
#include "cli/commands.h"

namespace snugc {

int analyze_command(const ModelArguments& model, const AnalyzeArguments& arguments) {
  const Report report = report_of(compile_model(model, arguments.json ? stderr : stdout));
  if (arguments.json) {
    fmt::print("{}", to_json(report));
  } else if (model.dumps.empty()) {
    fmt::print("{}", full_text(report));
  }
  return 0;
}

}  // namespace snugc

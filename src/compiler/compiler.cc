#include "compiler/compiler.h"

#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "compiler/output.h"
#include "ops/ops.h"
#include "simplify/simplify.h"
#include "verify/verify.h"

namespace snugc {
namespace {

void check_fit(const Compilation& result) {
  const std::optional<int64_t> budget_bytes = result.options.planning.budget_bytes;
  const int64_t arena_bytes = result.plan.memories[arena_memory].bytes;
  if (!budget_bytes || arena_bytes <= *budget_bytes) return;
  std::string peak = peak_text(report_of(result));
  peak.pop_back();
  fail(Fault::does_not_fit,
       "the model does not fit in {} bytes; the smallest plan found needs {} (--ram {})\n{}",
       with_commas(*budget_bytes), with_commas(arena_bytes), arena_bytes, peak);
}

std::string schedule_source(const Compilation& result) {
  std::ostringstream text;
  for (const GeneratedFile& file : emit_c(result.module())) {
    if (file.name == result.options.name + ".c") file.write(text);
  }
  return text.str();
}

}  // namespace

const std::vector<std::string>& stage_names() {
  static const std::vector<std::string> names = {"import",  "simplify", "lower",  "schedule", "place",
                                                 "buffers", "allocate", "verify", "emit"};
  return names;
}

Compilation compile(Graph imported, const CompileOptions& options, const StageObserver& observe) {
  const auto show = [&](std::string_view stage, const std::function<std::string()>& text) {
    if (observe) observe(stage, text);
  };
  check_module_name(options.name);
  Compilation result{options, std::move(imported)};
  show("import", [&] { return to_text(result.imported); });

  result.graph = simplify(result.imported);
  show("simplify", [&] { return to_text(result.graph); });

  result.program = lower(result.graph, options.target, options.lowering);
  show("lower", [&] { return to_text(result.program); });

  result.plan = plan_program(result.program, options.planning);
  show("schedule", [&] { return schedule_text(result.program, result.plan); });
  show("place", [&] { return placement_text(result.program, result.plan); });
  show("buffers", [&] { return buffers_text(result.program, result.plan); });
  show("allocate", [&] { return allocation_text(result.program, result.plan); });

  verify(result.program, result.plan);
  show("verify", [] { return "every read finds what its producer wrote, aligned and in bounds\n"; });
  check_fit(result);
  show("emit", [&] { return schedule_source(result); });
  return result;
}

Report report_of(const Compilation& compilation) {
  Report report = make_report(compilation.module(), compilation.imported,
                              layerwise_bytes(compilation.program, compilation.options.planning));
  for (const GeneratedFile& file : emit_c(compilation.module())) report.files.push_back(file.name);
  return report;
}

std::vector<FrontierPoint> frontier_of(Graph imported, const CompileOptions& options) {
  return plan_frontier(lower(simplify(std::move(imported)), options.target, options.lowering),
                       options.planning);
}

Report write_c(const Compilation& compilation, const std::filesystem::path& directory) {
  Report report = report_of(compilation);
  replace_generated_files(directory, emit_c(compilation.module()), to_json(report));
  return report;
}

}  // namespace snugc

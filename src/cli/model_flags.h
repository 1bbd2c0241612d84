// What the commands that take a model share.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "cli/command.h"
#include "compiler/compiler.h"
#include "explore/explore.h"
#include "formats/formats.h"
#include "import/options.h"
#include "target/target_file.h"

namespace snugc {

// A model, and how to plan it.
struct ModelArguments {
  std::string path;
  ImportOptions import;
  TargetChoice target;
  bool names_target = false;
  std::optional<int64_t> nearest_size_bytes;  // in place of the target's
  std::optional<double> clock_hz;             // likewise
  std::optional<PlanOptions::Goal> goal;
  std::optional<bool> weights_in_file;
  CompileOptions options;  // but for what those above settle
  std::vector<std::string> dumps;
  std::vector<std::filesystem::path> custom_sources;
  bool has_plan_flags = false;  // any beside MODEL
};

// MODEL, and how to read it.
Flags import_flags(std::string& path, ImportOptions& options);
// Those, and PLAN.
Flags model_flags(ModelArguments& model);
// How constants are stored. model_flags() has them too.
Flags weight_flags(ModelArguments& model);
// What goes in and comes out, and at what pace. Likewise.
Flags port_flags(ModelArguments& model);

Flags format_flags(FormatOptions& format);
// All but the workload.
Flags explore_flags(ExploreOptions& options);

Flag inputs_flag(std::vector<std::string>& paths);
Flag sample_rate_flag(int& rate_hz);
// For the commands that run the generated C.
Flag custom_source_flag(ModelArguments& model);

CompileOptions options_of(const ModelArguments& model);
CompileOptions options_of(const ModelArguments& model, const FormatOptions& format, const std::string& name);

// Each prints the stages that `dumps` names to `dump_file`. The last imports the model first.
StageObserver dump_observer(const ModelArguments& model, std::FILE* dump_file = stdout);
Compilation compile_graph(Graph imported, const ModelArguments& model, std::FILE* dump_file = stdout);
Compilation compile_model(const ModelArguments& model, std::FILE* dump_file = stdout);

}  // namespace snugc

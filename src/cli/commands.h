// The commands, as plain functions of plain arguments. Each returns its exit code or throws an Error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "compiler/compiler.h"
#include "import/options.h"

namespace snugc {

// A model, and how to plan it.
struct ModelArguments {
  std::string path;
  ImportOptions import;
  CompileOptions options;
  std::vector<std::string> dumps;
};

// Each prints the stages that `dumps` names to `dump_file`. The second imports the model first.
Compilation compile_graph(Graph imported, const ModelArguments& model, std::FILE* dump_file = stdout);
Compilation compile_model(const ModelArguments& model, std::FILE* dump_file = stdout);

int compile_command(const ModelArguments& model, const std::string& directory);

struct AnalyzeArguments {
  bool json = false;
  bool frontier = false;
};
int analyze_command(const ModelArguments& model, const AnalyzeArguments& arguments);

struct OpsArguments {
  std::string format;  // empty for all
  bool markdown = false;
};
int ops_command(const OpsArguments& arguments);

struct AllocArguments {
  std::string path;
  std::string output_path;
  std::optional<int64_t> capacity_bytes;
  std::optional<double> timeout_seconds;
};
int alloc_command(const AllocArguments& arguments);

struct RunArguments {
  std::vector<std::string> inputs;
  std::string directory;
  bool interpret = false;  // rather than run the generated C
  bool profile = false;
};
int run_command(const ModelArguments& model, const RunArguments& arguments);

struct ValidateArguments {
  std::vector<std::string> inputs;
  std::vector<std::string> expected;
  uint32_t seed = 1;  // of the inputs, when none are given
};
int validate_command(const ModelArguments& model, const ValidateArguments& arguments);

}  // namespace snugc

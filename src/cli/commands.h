// The commands, as plain functions of plain arguments. Each returns its exit code or throws an Error.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "compiler/compiler.h"

namespace snugc {

// A model, and how to plan it.
struct ModelArguments {
  std::string path;
  CompileOptions options;
  std::vector<std::string> dumps;
};

// Imports and compiles, and prints the stages that `dumps` names to `dump_file`.
Compilation compile_model(const ModelArguments& model, std::FILE* dump_file = stdout);

int compile_command(const ModelArguments& model, const std::string& directory);

struct AnalyzeArguments {
  bool json = false;
};
int analyze_command(const ModelArguments& model, const AnalyzeArguments& arguments);

struct AllocArguments {
  std::string path;
  std::string output_path;
  std::optional<int64_t> capacity_bytes;
  std::optional<double> timeout_seconds;
};
int alloc_command(const AllocArguments& arguments);

}  // namespace snugc

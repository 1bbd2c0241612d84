// Holds generated C to the interpreter, or to given outputs, and finds where they first part.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/compiler.h"
#include "ops/ops.h"
#include "run/executable.h"

namespace snugc {

// How a tensor of the generated C differs from its reference.
struct Difference {
  TensorId tensor{};
  int64_t count = 0;     // of elements that differ
  int64_t compared = 0;  // fewer than all, where the plan leaves out rows that nothing reads
  int64_t first = 0;     // the index of the first that differs
  std::string actual;    // its value from the C,
  std::string expected;  // and from the reference
  // Set if the C has another form of the tensor, as with fewer channels. `first` then counts within this
  // shape.
  std::optional<Shape> narrowed;
};

// The element that is farthest from its reference: for floats, as a share of its scale.
struct LargestError {
  TensorId tensor{};
  int64_t index = 0;
  double error = 0;
  double share = 0;
};

struct NanOutput {
  TensorId tensor{};
  int64_t count = 0;
};

struct Validation {
  // The rest is about the last of these, which is the first to fail if any does.
  int64_t runs = 1;
  int64_t tensors_compared = 0;
  // The first tensor that differs from the interpreter's, in the order of the imported graph.
  std::optional<Difference> from_interpreter;
  // The operators of the imported graph that the C computes in one piece with that tensor's writer.
  std::vector<NodeId> fused;
  // Outputs only.
  bool outputs_match_interpreter = true;
  bool has_expected = false;
  std::vector<Difference> from_expected;

  std::optional<LargestError>
      largest_error;            // of the outputs, in any run: from the expected, or else the interpreter's
  std::vector<NanOutput> nans;  // although every input is finite

  bool agrees() const { return !from_interpreter && from_expected.empty(); }
  bool passed() const { return agrees() && nans.empty(); }
};

// Builds and runs the C where its target runs. `expected` is empty, or has every output.
Validation validate(const Compilation& model, const std::vector<Bytes>& inputs,
                    const std::vector<Bytes>& expected = {});

// The same, for consecutive runs after one init. `tolerance` is as run/tolerance.h takes it, and never lets
// an integer differ from the interpreter's.
Validation validate_runs(const Compilation& model, const std::vector<std::vector<Bytes>>& inputs,
                         const std::vector<std::vector<Bytes>>& expected,
                         std::optional<double> tolerance = {},
                         const std::vector<std::filesystem::path>& custom_sources = {});

// The same, for runs that were made elsewhere.
Validation judge_runs(const Compilation& model, const std::vector<RunResult>& results,
                      const std::vector<std::vector<Bytes>>& inputs,
                      const std::vector<std::vector<Bytes>>& expected, std::optional<double> tolerance);

// The model as imported, unless the layout rounds weights: which ones it does is known only once it is
// simplified.
Graph reference_graph(const Compilation& model);

std::string to_text(const Validation& validation, const Graph& imported);

}  // namespace snugc

// Holds generated C to the interpreter, or to given outputs, and finds where they first part.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/compiler.h"
#include "ops/ops.h"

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

  bool passed() const { return !from_interpreter && from_expected.empty(); }
};

// Integers must be equal. A float may be off by this much of the largest in its tensor, since kernels and
// other runtimes order their arithmetic differently.
constexpr double float_tolerance = 2e-4;

// Builds and runs the C where its target runs. `expected` is empty, or has every output.
Validation validate(const Compilation& model, const std::vector<Bytes>& inputs,
                    const std::vector<Bytes>& expected = {});

// The same, for consecutive runs after one init.
Validation validate_runs(const Compilation& model, const std::vector<std::vector<Bytes>>& inputs,
                         const std::vector<std::vector<Bytes>>& expected);

std::string to_text(const Validation& validation, const Graph& imported);

}  // namespace snugc

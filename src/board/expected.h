// What a board must make, as far as that can be known before it runs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/compiler.h"
#include "ops/ops.h"

namespace snugc {

using Runs = std::vector<std::vector<Bytes>>;

// How near to the interpreter's a tensor comes, when each goes on from its own results.
enum class Certainty {
  exact,
  rounded,  // it follows arithmetic on floats, whose order is the kernels' own
  tipped,   // and such floats have since become integers, which the last bit can tip
};
IdVector<TensorId, Certainty> certainties_of(const Graph& graph);

// For each run, and each task as the generated C numbers them: the checksum of its rows, if they are exact.
using Checksums = std::vector<std::vector<std::optional<uint32_t>>>;
Checksums expected_checksums(const Compilation& model, const Runs& inputs);

// The least and the most that each element of an output may be, in its own type, for one run after another.
struct Bounds {
  Bytes least;
  Bytes most;
};
std::vector<Bounds> expected_outputs(const Compilation& model, const Runs& inputs,
                                     std::optional<double> tolerance);

}  // namespace snugc

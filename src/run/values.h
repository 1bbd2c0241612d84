// A tensor's elements: made up, read, and put into words.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"

namespace snugc {

// Integers take every value. Floats cover the range of what quantises them, or else [-1, 1]. But indices, and
// what they are computed from, stay within a range that the model can run with.
std::vector<Bytes> seeded_inputs(const Graph& graph, uint64_t seed);

// Those of one run, or of a few in a row if the graph has state.
std::vector<std::vector<Bytes>> seeded_runs(const Graph& graph, uint32_t seed);

double element(DType type, std::span<const uint8_t> bytes, int64_t index);

std::string element_text(DType type, std::span<const uint8_t> bytes, int64_t index);
std::string position_text(const Shape& shape, int64_t index);  // "[0, 3, 1]"
std::string describe(const Tensor& tensor);                    // int8 1x10 "scores"
std::string counted(int64_t count, std::string_view noun);     // "1 input", "2 inputs"

// The first few elements, and where the largest is.
std::string preview(const Tensor& tensor, const Bytes& bytes);

}  // namespace snugc

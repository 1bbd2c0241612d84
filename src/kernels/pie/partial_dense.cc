// A dense layer whose input arrives in rows. A few vectors of a row stay in registers while every output
// takes its share of them.
#include <algorithm>

#include "base/integers.h"
#include "kernels/pie/pie.h"
#include "kernels/pie/routine.h"
#include "kernels/runtime.h"

namespace snugc::pie {
namespace {

constexpr int64_t piece_bytes = 6 * vector_bytes;
// Shorter rows would more than double the weights. Their products always fit the accumulator.
constexpr int least_row_bytes = 8;

// Gives its instructions.
int64_t write_piece(Routine& r, int64_t bytes, int64_t outputs) {
  const int64_t vectors = ceil_div(bytes, vector_bytes);
  int64_t per_output = 0;
  const int64_t fixed = r.apart([&] {
    for (int64_t index = 0; index < vectors; ++index) {
      r.op("addi last, from, {}", std::min(bytes - index * vector_bytes, vector_bytes) - 1);
      r.load_unaligned(fmt::format("q{}", index), "from", "last", "q6");
      r.op("addi from, from, 16");
    }
    r.op("mov to, sums");
    per_output = r.loop("outputs", [&] {
      r.op("ee.zero.accx");
      for (int64_t index = 0; index < vectors; ++index)
        r.op("ee.vmulas.s8.accx.ld.ip q7, weights, 16, q7, q{}", index);
      r.op("l32i total, to, 0");
      r.op("rur.accx_0 sum");
      r.op("add total, total, sum");
      r.op("s32i total, to, 0");
      r.op("addi to, to, 4");
    });
  });
  return fixed + outputs * per_output;
}

// [rows, pieces, outputs, whole vectors], and one vector more, which is loaded but not used.
Constant packed(const PartialDenseLayer& layer, int64_t row_bytes) {
  const auto make = [layer](int64_t row, std::span<uint8_t> out) {
    for (int64_t first = 0, at = 0; first < layer.row_depth; first += piece_bytes) {
      const int64_t bytes = std::min(piece_bytes, layer.row_depth - first);
      for (int64_t output = 0; output < layer.outputs; ++output, at += round_up(bytes, vector_bytes))
        layer.weights.read((output * layer.rows + row) * layer.row_depth + first, out.subspan(at, bytes));
    }
  };
  return joined_constant(
      {piecewise_constant("pack(" + layer.weights.description() + ")", layer.rows, row_bytes, make),
       owned_constant(std::vector<uint8_t>(vector_bytes))});
}

}  // namespace

Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& lookup) {
  if (layer.row_depth < least_row_bytes) return {};
  Routine r(fmt::format("snug_pie_dense_row_{}", layer.row_depth), "snug_pie_dense_row",
            "The weights are each output's for one piece of the row, and then for the next.",
            {"from", "sums", "weights", "outputs", "pieces", "last", "to", "total", "sum"});
  const int64_t pieces = layer.row_depth / piece_bytes, rest_bytes = layer.row_depth % piece_bytes;
  int64_t instructions = 0;
  r.op("ee.vld.128.ip q7, weights, 16");
  if (pieces > 0) {
    r.set_constant("pieces", pieces);
    r.label("piece");
    instructions += pieces * write_piece(r, piece_bytes, layer.outputs);
    r.op("addi pieces, pieces, -1");
    r.op("bnez pieces, @piece");
  }
  if (rest_bytes > 0) instructions += write_piece(r, rest_bytes, layer.outputs);
  r.op("retw");

  const int64_t row_bytes = layer.outputs * round_up(layer.row_depth, vector_bytes);
  const Work row = {.instructions = 30, .cycles = instructions + r.instructions(), .weight_bytes = row_bytes};
  return {aligned(
      {.name = "pie partial dense",
       .function = "snug_pie_partial_dense",
       .parameters = {{"add_row", r.name()}, {"outputs", layer.outputs}, {"row_weight_bytes", row_bytes}},
       .source = calling(runtime_source("pie/partial_dense"), {r.source("pie/partial_dense")}),
       .weights = packed(layer, row_bytes),
       .work = [row](CallShape call) { return Work{20} + call.rows * row; }},
      word_bytes, lookup)};
}

}  // namespace snugc::pie

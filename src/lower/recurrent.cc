// Recurrent layers stream along time, a step to a row; runtime/common/sequence.h has the layout.
#include "ops/recurrent.h"

#include <cstring>

#include "base/text.h"
#include "kernels/portable/portable.h"
#include "lower/builder.h"

namespace snugc {
namespace {

constexpr int64_t float_tile_units = 8;
constexpr int64_t float_bytes = sizeof(float);

Constant packed_floats(const Builder& builder, const RecurrentSize& size, bool has_hidden_biases) {
  // Each has a run of floats for each unit of each gate.
  std::vector<Constant> parts;
  for (const int index : {1, 3, 2}) parts.push_back(builder.input(index).constant.value());
  if (has_hidden_biases) parts.push_back(builder.input(5).constant.value());
  return piecewise_constant(
      fmt::format("pack({}, {})", parts[0].description(), parts[2].description()),
      ceil_div(size.units, float_tile_units) * size.gates,
      (size.inputs + size.units + 2) * float_tile_units * float_bytes,
      [=](int64_t piece, std::span<uint8_t> out) {
        const int64_t first_unit = piece / size.gates * float_tile_units;
        for (int64_t lane = 0; lane < std::min(float_tile_units, size.units - first_unit); ++lane) {
          const int64_t row = piece % size.gates * size.units + first_unit + lane;
          int64_t at = lane;
          for (const Constant& part : parts) {
            const int64_t count = part.size_bytes() / float_bytes / (size.gates * size.units);
            for (const float weight : part.elements<float>(row * count, count)) {
              std::memcpy(&out[at * float_bytes], &weight, sizeof weight);
              at += float_tile_units;
            }
          }
        }
      });
}

Kernel float_kernel(const Builder& builder, const Recurrent& op, const RecurrentSize& size, Field sequence) {
  const bool is_gru = op.kind == Recurrent::Kind::gru;
  const char* squash = op.activation == Unary::Kind::tanh       ? "SNUG_SQUASH_TANH"
                       : op.activation == Unary::Kind::logistic ? "SNUG_SQUASH_LOGISTIC"
                                                                : "SNUG_SQUASH_RELU";
  const int64_t tile_cycles = size.gates * (200 + 21 * (size.inputs + size.units));
  Kernel kernel =
      portable_kernel("recurrent_f32",
                      {std::move(sequence),
                       {"inputs", size.inputs},
                       {"units", size.units},
                       {"gates", size.gates},
                       {"kind", is_gru                             ? "SNUG_GRU"
                                : op.kind == Recurrent::Kind::lstm ? "SNUG_LSTM"
                                                                   : "SNUG_RNN"},
                       {"squash", squash},
                       {"resets_after_product", op.resets_after_product},
                       {"cell_clip", fmt::format("{:.8e}f", op.cell_clip)}},
                      ceil_div(size.units, float_tile_units) * tile_cycles + size.units * size.gates * 130,
                      packed_floats(builder, size, is_gru));
  if (is_gru && !op.resets_after_product) kernel.scratch_bytes = size.units * float_bytes;
  return kernel;
}

}  // namespace

void lower_op(Builder& builder, const Recurrent& op) {
  const RecurrentSize size = recurrent_size(builder.graph, builder.node);
  const bool has_cells = op.kind == Recurrent::Kind::lstm;
  const int64_t hidden_bytes = builder.input(4).size_bytes() / size.batch;
  const int64_t cell_bytes = has_cells ? builder.input(5).size_bytes() / size.batch : 0;
  const int64_t step_rows = size.steps * size.batch;
  const bool gives_cells = builder.is_wanted(1);
  const int64_t cell_rows = gives_cells || size.steps == 1 ? size.batch * cell_bytes / hidden_bytes : 0;

  const auto first_rows = [&](int index, int64_t rows) {
    return builder.read(index, rows, [rows](Range own) { return intersection(own, {0, rows}); });
  };
  Task task{.inputs = {first_rows(0, step_rows), first_rows(4, size.batch)}};
  if (has_cells) task.inputs.push_back(first_rows(5, size.batch));
  if (size.steps > 1) task.state_bytes = size.batch * (cell_bytes + hidden_bytes);
  if (size.steps == 1 && has_cells) task.granule_rows = step_rows + cell_rows;
  const Field sequence = {"sequence", braced({{"steps", size.steps},
                                              {"batch", size.batch},
                                              {"hidden_bytes", hidden_bytes},
                                              {"cell_bytes", cell_bytes}})};
  task.kernels = {float_kernel(builder, op, size, sequence)};

  if (cell_rows == 0) {
    builder.write(step_rows, std::move(task));
    return;
  }
  const ValueId record = builder.write_record(step_rows + cell_rows, hidden_bytes, std::move(task));
  // The cells come first, so that whatever reads the sequence can share a cascade with both.
  if (gives_cells) builder.take_output(1, record, {step_rows, step_rows + cell_rows});
  builder.take_output(0, record, {0, step_rows});
}

}  // namespace snugc

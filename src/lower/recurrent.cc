// Recurrent layers and scans stream along time, a step to a row; runtime/common/sequence.h has the layout. An
// SVDF is two tasks, so that its history can be updated in place.
#include "ops/recurrent.h"

#include <algorithm>

#include "lower/builder.h"

namespace snugc {

void lower_op(Builder& builder, const Svdf& /*op*/) {
  const int64_t history_bytes = builder.input(3).size_bytes();
  // The new history may lie over the old one, but not over an input that happens to have its size.
  Kernels push = in_place_only_if(builder.input().size_bytes() != history_bytes,
                                  builder.kernels_for(SvdfLayer{builder.operation(), Phase::accumulate}));
  const ValueId next = builder.write_output(
      1, 1,
      {.inputs = {builder.read_same_rows(0, 1), builder.read_same_rows(3, 1)}, .kernels = std::move(push)});
  builder.write(1, {{next, history_bytes, std::identity{}}},
                builder.kernels_for(SvdfLayer{builder.operation(), Phase::finish}));
}

void lower_op(Builder& builder, const ScanLoop& op) {
  Task task;
  for (int index = 0; index < std::ssize(builder.node.inputs); ++index) {
    if (index < op.carried) {
      task.inputs.push_back(builder.read(index, 1, [](Range own) { return intersection(own, {0, 1}); }));
    } else {
      task.inputs.push_back(index < op.carried + op.sequences ? builder.read_same_rows(index, op.steps)
                                                              : builder.read_whole(index));
    }
  }
  task.kernels = builder.kernels_for(ScanLayer{builder.operation(),
                                               record_offsets(builder.graph, builder.node, op.steps),
                                               builder.function_for(*op.body)});
  builder.write_outputs(std::move(task), op.steps);
}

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
  task.kernels = builder.kernels_for(RecurrentLayer{builder.operation(), hidden_bytes, cell_bytes});
  // The rows after the last step hold cell states, and take no work.
  for (Kernel& kernel : task.kernels) {
    kernel.work = [of_steps = kernel.work, step_rows](CallShape call) {
      return of_steps({std::min(call.rows, step_rows), call.adjacent_input_rows});
    };
  }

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

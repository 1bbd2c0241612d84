// A lowered model: tasks that make rows of values from rows of other values. It says what can be
// computed and at what cost, and nothing of order, memories or addresses.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/integers.h"
#include "graph/graph.h"
#include "program/kernel.h"

namespace snugc {

enum class ValueId : int {};
enum class TaskId : int {};

// Bytes that are made and dropped a row at a time. Reshapes of a tensor are one value. A recomputed
// tensor, or a strip of its columns, is a value of its own.
struct Value {
  std::string name;
  std::optional<TensorId> tensor;  // the tensor with exactly these bytes, if there is one
  int64_t rows = 1;
  int64_t row_bytes = 0;
  // Above 1, as in an NCHW input, a row is one piece in each of this many equal planes.
  int64_t planes = 1;
  // The rows must lie back to back, although each still has a lifetime of its own.
  bool contiguous = false;
  std::optional<Constant> constant;
  // Each of these computes the same bytes. The first is the plain one. Empty for what is given.
  std::vector<TaskId> makers;
  // For a value that no plain maker reads: the one whose other maker it is there for.
  std::optional<ValueId> serves;
  // Set for both ends of one of the program's states.
  std::optional<int> state;
  bool is_bricks = false;  // its rows are in the NPU's own order, which no CPU kernel reads
  bool is_far = false;     // it lies in the memory behind the NPU's dedicated SRAM

  int64_t size_bytes() const { return rows * row_bytes; }
};

// From some of a task's rows to the rows of an input that they read; empty if they read none.
using Reach = std::function<Range(Range)>;

// A task's view of a value. A view whose rows do not divide the value's needs it contiguous.
struct Operand {
  ValueId value;
  int64_t row_bytes = 0;
  Reach reach;  // in rows of this view
};

struct Task {
  std::string name;
  std::vector<NodeId> nodes;  // what it computes, in the simplified graph; none if it only moves a port
  std::vector<Operand> inputs;
  ValueId output;
  // Above 1, the task accumulates: this many of its rows go into each row of the output.
  int64_t fold = 1;
  // Calls start at multiples of this many rows.
  int64_t granule_rows = 1;
  // Kept for the task from its first call to its last.
  int64_t state_bytes = 0;
  int64_t macs = 0;
  bool recomputes = false;  // it performs some arithmetic more than once
  bool is_slice = false;    // it makes some channels of a layer that runs in slices, or joins them
  // It hands the rows of a streamed output to the caller, and folds them into a byte that nothing reads. Its
  // one kernel has no function.
  bool sends_output = false;
  // The candidates, least scratch first. A task that receives a streamed input has none.
  std::vector<Kernel> kernels;

  bool receives_input() const { return kernels.empty(); }
  bool runs_on_npu() const { return !kernels.empty() && (kernels[0].job || kernels[0].routine); }
};

// An input or output of the model.
struct Port {
  TensorId tensor;
  ValueId value;
  std::optional<int> row_axis;  // set if it is streamed; the value's maker then receives or sends its rows
};

// A streamed input whose rows come at a steady rate, whether or not the run is ready for them. Time counts
// cycles from when its first row starts to arrive.
struct Pace {
  ValueId value;
  double row_cycles = 0;
  int64_t headroom_percent = 0;  // every step may take this much longer than its estimate
  int64_t planned_percent = 0;   // what the search allows for, which sees only some of the waits for memory

  // By then, all of these rows have arrived.
  int64_t arrival_cycles(int64_t rows) const {
    return static_cast<int64_t>(static_cast<double>(rows) * row_cycles);
  }
  // A row's place may be asked for a row ahead, as DMA with two buffers needs it.
  int64_t asking_cycles(int64_t row) const { return arrival_cycles(std::max<int64_t>(row - 1, 0)); }
};

// Bytes that stay in the arena from one run to the next. `before` is given, and `after` is made in the same
// place. Tasks depend on each other in such a way that no row of `before` is read once `after` covers it,
// except by a task that makes all of `after` in place.
struct ProgramState {
  ValueId before;
  ValueId after;
  Constant initial;             // repeated, if it is shorter than the state
  std::optional<uint8_t> fill;  // set if `initial` is this byte throughout
};

// Values that a plain maker reads come before its output.
struct Program {
  IdVector<ValueId, Value> values;
  IdVector<TaskId, Task> tasks;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<ProgramState> states;
  std::optional<Pace> pace;
  SourceRef calling_convention;  // declares snug_call, through which every task is called
  Prices prices;
  std::shared_ptr<const ethos::Npu> npu;  // if the target has one

  int64_t rows_of(const Task& task) const { return values[task.output].rows * task.fold; }
  // Of a port that is streamed.
  int64_t rows_of(const Port& port) const { return rows_of(tasks[values[port.value].makers.at(0)]); }
  bool is_paced(ValueId id) const { return pace && pace->value == id; }
  // Of one call, with no wait for memory.
  int64_t cycles_of(const Kernel& kernel, CallShape call) const {
    return prices.cycles_of(kernel.work(call));
  }
};

// The rows of the value itself that the operand reads for these rows of its task.
inline Range rows_read(const Operand& operand, const Value& value, Range task_rows) {
  const Range view = operand.reach(task_rows);
  const int64_t row_bytes = value.row_bytes / value.planes;
  if (view.empty() || operand.row_bytes == row_bytes) return view;
  return {view.first * operand.row_bytes / row_bytes, ceil_div(view.end * operand.row_bytes, row_bytes)};
}

std::string to_text(const Program& program);

}  // namespace snugc

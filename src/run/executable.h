// Builds generated C with the harness, and runs it: on this machine, or under QEMU for another CPU.
//
//   const Executable executable(compilation, {.strict = true, .sanitize = true});
//   EXPECT_EQ(executable.run(inputs).outputs, interpret(graph, inputs));
//
// The harness fails a run that leaves its arena or its buffers, asks for rows out of order, or changes an
// input that the plan preserves. That, like a crash, throws Fault::internal with what was printed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "compiler/compiler.h"
#include "ops/ops.h"
#include "run/machine.h"

namespace snugc {

struct BuildOptions {
  bool strict = false;  // -Wall -Wextra -Wpedantic -Wconversion -Wcast-qual -Werror
  bool sanitize =
      false;           // copies that end late; AddressSanitizer and UBSan, or on a board checks of alignment
  bool trace = false;  // fills RunResult::trace
  bool profile = false;  // fills RunResult::profile
  bool meter = false;    // on a Cortex-M, models the cycles of the first run
  // They come last, so "-O0" makes a quicker build.
  std::vector<std::string> flags;
  // Runs where this target does, rather than where the first model's does.
  std::optional<Target> machine;
  // C files with the functions of one model's custom operators, written for the name that it was compiled
  // with.
  std::vector<std::filesystem::path> custom_sources;
};

// Of one call of the model's run function, with the callback that copies streamed rows.
struct RunCost {
  int64_t instructions = 0;  // under emulation: not cycles
  int64_t stack_bytes = 0;
  int64_t cycles = 0;  // modelled
};

// Rows of a task's output, as they were just after the step that finished them.
struct TracedRows {
  TaskId task{};
  Range rows;
  Bytes bytes;
};

// Of all the steps of one task.
struct TaskCost {
  TaskId task{};
  int64_t steps = 0;
  int64_t time = 0;    // instructions on a board, and nanoseconds on this machine
  int64_t cycles = 0;  // modelled
};

struct RunResult {
  std::vector<Bytes> outputs;
  std::optional<RunCost> cost;  // on a board, unless it is traced or profiled
  std::vector<TaskCost> profile;
  std::vector<TracedRows> trace;  // in order, for the tasks whose output is a tensor
};

class Executable {
 public:
  // Several models in one program build much faster than each alone. Their names need not differ. They must
  // outlive the executable.
  explicit Executable(std::span<const Compilation> models, BuildOptions options = {});
  explicit Executable(const Compilation& model, BuildOptions options = {});
  explicit Executable(Compilation&& model, BuildOptions options = {}) = delete;

  // Inputs are in the model's own layout, streamed or not.
  RunResult run(const std::vector<Bytes>& inputs, int model = 0) const;
  // Consecutive runs after one init, in one process.
  std::vector<RunResult> run_each(const std::vector<std::vector<Bytes>>& runs, int model = 0) const;

  const std::optional<Board>& board() const { return board_; }

 private:
  std::span<const Compilation> models_;
  BuildOptions options_;
  std::optional<Board> board_;
  bool is_big_endian_ = false;
  std::vector<std::string> command_;
  TemporaryDirectory directory_;
};

// ---- What the harness has in common with the agent on a real board ----

// Within branches and loops too; null if there is none.
const Custom* first_custom_operator(const Graph& graph);

// An input as the model asks for it: row after row, if it is streamed.
Bytes in_row_order(const Compilation& model, const Port& port, const Bytes& bytes);

// 0 for a task whose output is no tensor, and so is not traced.
int64_t traced_row_bytes(const Program& program, TaskId task);

// Takes one run from the start of `results`, whose form harness/harness.c describes. Nothing if they are not
// of this model's plan.
std::optional<RunResult> take_result(std::span<const uint8_t>& results, const Compilation& model,
                                     bool is_profiled, bool is_big_endian = false);

}  // namespace snugc

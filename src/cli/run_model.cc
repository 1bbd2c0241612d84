#include "cli/run_model.h"

#include "base/error.h"
#include "base/text.h"
#include "ethos/npu.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "run/profile.h"

namespace snugc {
namespace {

constexpr size_t timed_runs = 10;

std::string where_counted(const Board& board, const Cpu& cpu) {
  return fmt::format("QEMU's {}{}{} (counted under emulation)", board.name,
                     board.cpu == cpu.name ? "" : fmt::format(", a {} in place of {}", board.cpu, cpu.name),
                     board.assembler ? ", with a model of the instructions that it lacks" : "");
}

std::string how_modelled(const Target& target) {
  return fmt::format("modelled from that trace for {}, {}; not measured on a chip", printable(target.name),
                     flash_cache(target) ? "with its flash's waits" : "with memory that never waits");
}

std::string cycles_text(const Target& target, int64_t cycles) {
  if (!target.clock_hz) return with_commas(cycles) + " cycles";
  return fmt::format("{} cycles, or {:.2f} ms at {:g} MHz,", with_commas(cycles),
                     static_cast<double>(cycles) / *target.clock_hz * 1e3, *target.clock_hz / 1e6);
}

// A C compiler takes seconds, and much memory, for each megabyte of an array.
ModelArguments with_quick_weights(ModelArguments model, const Graph& graph) {
  constexpr int64_t most_array_bytes = 1 << 20;
  int64_t bytes = 0;
  for (const Tensor& tensor : graph.tensors) bytes += tensor.constant ? tensor.constant->size_bytes() : 0;
  if (bytes > most_array_bytes && !model.weights_in_file && model.target.npu.empty())
    model.weights_in_file = true;
  return model;
}

}  // namespace

ModelRun run_model(const Graph& graph, TensorRuns inputs, const ModelArguments& model, RunMode mode) {
  ModelRun result{{.has_run_axis = inputs.has_run_axis}};
  if (mode == RunMode::interpreted) {
    result.outputs.runs = interpret_each(graph, inputs.runs);
    return result;
  }
  const bool profiles = mode == RunMode::profiled;
  if (profiles && !model.target.npu.empty())
    fail(
        Fault::invalid,
        "--profile would time the simulator of the NPU; `snugc analyze` has each operator's modelled cycles");
  const Compilation compilation = compile_graph(graph, with_quick_weights(model, graph));
  const Target& target = compilation.options.target;
  const Cpu& cpu = *target.cpu;
  const std::optional<Board>& board = cpu.board;
  const size_t given_runs = inputs.runs.size();
  while (profiles && !board && inputs.runs.size() < timed_runs) inputs.runs.push_back(inputs.runs.back());
  const std::vector<RunResult> runs =
      Executable(compilation,
                 {.profile = profiles, .meter = !target.npu, .custom_sources = model.custom_sources})
          .run_each(inputs.runs);
  for (size_t run = 0; run < given_runs; ++run) result.outputs.runs.push_back(runs[run].outputs);
  const bool has_cycles = has_modelled_cycles(runs.front());
  if (target.npu) {
    result.measurements =
        fmt::format("The {} was simulated. Estimated for the whole run: {} not measured on a chip\n",
                    target.npu->name, cycles_text(target, total_cycles(compilation.plan)));
  } else if (profiles) {
    result.measurements = fmt::format(
        "\n{}\n{}\n", profile_text(compilation, runs),
        board ? fmt::format("Instructions on {}", where_counted(*board, cpu))
              : fmt::format("Times on this machine: each operator's least in {} runs", runs.size()));
    if (has_cycles) append(result.measurements, "Cycles {}\n", how_modelled(target));
  } else if (const std::optional<RunCost>& cost = runs.front().cost; board && cost) {
    result.measurements =
        fmt::format("{} instructions on {}, {} bytes of stack\n", with_commas(cost->instructions),
                    where_counted(*board, cpu), with_commas(cost->stack_bytes));
    if (has_cycles)
      append(result.measurements, "{} {}\n", cycles_text(target, cost->cycles), how_modelled(target));
  }
  if (board && board->disassembler && !target.npu && !has_cycles && total_cycles(compilation.plan) > 0)
    append(result.measurements, "No cycles are modelled, since this QEMU refuses snugc's plugin\n");
  return result;
}

}  // namespace snugc

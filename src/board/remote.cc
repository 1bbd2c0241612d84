#include "board/remote.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "board/firmware.h"

namespace snugc {
namespace {

// A reply is waited for as if the board were this slow.
constexpr double slowest_hz = 4e6;
constexpr double checksum_cycles_per_byte = 20;

// firmware/agent.c gives their order.
int64_t result_bytes(const Compilation& model, RemoteBoard::Mode mode) {
  const Program& program = model.program;
  int64_t bytes = 4 + 16 + 4;
  for (const Port& port : program.outputs) bytes += model.graph.tensors[port.tensor].size_bytes();
  if (mode != RemoteBoard::Mode::plain) bytes += (16 + 4) * std::ssize(cpu_tasks(program, model.plan));
  if (mode != RemoteBoard::Mode::traced) return bytes;
  for (const Step* step : all_steps(model.plan)) {
    const Task& task = program.tasks[step->task];
    const int64_t rows_bytes =
        (step->rows.end / task.fold - step->rows.first / task.fold) * traced_row_bytes(program, step->task);
    if (rows_bytes > 0 && !task.runs_on_npu()) bytes += 12 + rows_bytes;
  }
  return bytes;
}

void check_status(int32_t status) {
  constexpr int32_t wrong_weights = -3, wrong_index = -4;  // as in a model's header
  if (status == wrong_index)
    fail(Fault::invalid,
         "with these inputs, an operator is given an index outside its axis, and the run fails");
  if (status == wrong_weights)
    fail(Fault::invalid, "the board has no weights file, or not the one of its code");
  if (status != 0)
    fail(Fault::invalid, "on the board, the model returned {}; its header lists the errors", status);
}

// The limit is hours of any board's cycles, and keeps sums of counts from overflowing.
bool has_possible_counts(const RunResult& result) {
  const auto are_possible = [](uint64_t first, uint64_t second) {
    return std::max(first, second) < uint64_t{1} << 44;
  };
  const RunCost& cost = result.cost.value();
  return are_possible(cost.instructions, cost.stack_bytes) &&
         std::ranges::all_of(result.profile,
                             [&](const TaskCost& task) { return are_possible(task.steps, task.time); });
}

// The tensors that checksums vouch for, if they are all that the board can show but for outputs.
std::optional<std::set<TensorId>> checked_tensors(const Compilation& model) {
  const IdVector<TensorId, Certainty> certainties = certainties_of(model.graph);
  std::set<TensorId> written, tensors(model.graph.outputs.begin(), model.graph.outputs.end());
  for (const Node& node : model.graph.nodes) written.insert(node.outputs.begin(), node.outputs.end());
  if (first_custom_operator(model.graph) != nullptr) return std::nullopt;
  for (const TaskId task : cpu_tasks(model.program, model.plan)) {
    const std::optional<TensorId> tensor = model.program.values[model.program.tasks[task].output].tensor;
    if (!tensor || !written.contains(*tensor)) continue;
    if (certainties[*tensor] != Certainty::exact && std::ranges::count(model.graph.outputs, *tensor) == 0)
      return std::nullopt;
    tensors.insert(*tensor);
  }
  return tensors;
}

bool agree(const Checksums& expected, const std::vector<std::vector<uint32_t>>& actual) {
  return std::ranges::equal(expected, actual, [](const auto& wanted, const auto& made) {
    return std::ranges::equal(wanted, made,
                              [](std::optional<uint32_t> a, uint32_t b) { return a.value_or(b) == b; });
  });
}

}  // namespace

RemoteBoard::RemoteBoard(const Compilation& model, SerialOptions options)
    : model_(model), line_(std::move(options)) {
  constexpr int64_t most_hello_bytes = 1 << 16;
  const auto weights_bytes = static_cast<double>(model.plan.memories[constant_memory].bytes);
  const Bytes results =
      line_.results_of({.kind = LINE_HELLO,
                        .most_result_bytes = most_hello_bytes,
                        .work_seconds = weights_bytes * checksum_cycles_per_byte / slowest_hz});
  const std::string device = printable(line_.device());
  line_hello hello{};
  if (results.size() >= sizeof hello) std::memcpy(&hello, results.data(), sizeof hello);
  if (hello.version != LINE_VERSION)
    fail(Fault::invalid, "the agent on {} is from another version of snugc; compile it again", device);
  const std::string_view text = as_text(results).substr(sizeof hello);
  const std::string plan = printable(text.substr(text.find('\0') + 1));
  const Identity identity = identity_of(model);
  if (hello.model != identity.model)
    fail(Fault::invalid, "the board on {} holds another model ({})", device, plan);
  if (hello.plan != identity.plan) {
    fail(Fault::invalid,
         "the board on {} holds another plan of this model; give the flags that `compile` was given, to the "
         "same "
         "version of snugc\n  the board has:    {}\n  these flags give: {}",
         device, plan, printable(identity.plan_in_words));
  }
  counter_ = printable(text.substr(0, text.find('\0')));
  has_right_weights_ = hello.has_right_weights != 0;
}

RemoteBoard::Results RemoteBoard::run_each(const Runs& inputs, Mode mode) {
  const std::vector<Port>& ports = model_.program.inputs;
  Line::Command command{.kind = LINE_RUN, .most_result_bytes = result_bytes(model_, mode)};
  const auto checked_bytes =
      static_cast<double>(mode == Mode::plain ? 0 : result_bytes(model_, Mode::traced));
  command.work_seconds =
      (static_cast<double>(total_cycles(model_.plan)) + checked_bytes * checksum_cycles_per_byte) /
      slowest_hz;
  int64_t run_bytes = command.most_result_bytes;
  for (const Port& port : ports) run_bytes += model_.graph.tensors[port.tensor].size_bytes();
  Progress progress(mode == Mode::traced ? "Reading the board's tensors" : "Running on the board",
                    run_bytes * std::ssize(inputs));

  Results results;
  for (const std::vector<Bytes>& run : inputs) {
    command.body = {static_cast<uint8_t>((results.runs.empty() ? LINE_RESETS : 0) |
                                         (mode != Mode::plain ? LINE_OBSERVES : 0) |
                                         (mode == Mode::traced ? LINE_TRACES : 0))};
    command.inputs.clear();
    for (size_t i = 0; i < ports.size(); ++i)
      command.inputs.push_back(in_row_order(model_, ports[i], run[i]));
    const Bytes bytes = line_.results_of(command, &progress);
    int32_t status = 0;
    if (bytes.size() >= sizeof status)
      std::memcpy(&status, &bytes[bytes.size() - sizeof status], sizeof status);
    check_status(status);

    std::span<const uint8_t> rest = bytes;
    std::optional<RunResult> taken = take_result(rest, model_, mode != Mode::plain);
    if (std::ssize(bytes) != command.most_result_bytes || !taken || !has_possible_counts(*taken) ||
        rest.size() != taken->profile.size() * sizeof(uint32_t) + sizeof status)
      fail(Fault::invalid, "the results on {} make no sense; the board's memory may be damaged",
           printable(line_.device()));
    RunResult& result = results.runs.emplace_back(std::move(*taken));
    // Where the harness has instructions, the agent has cycles.
    RunCost& cost = result.cost.value();
    std::swap(cost.instructions, cost.cycles);
    for (TaskCost& task : result.profile) task.cycles = task.time;
    std::vector<uint32_t>& sums = results.checksums.emplace_back(result.profile.size());
    for (size_t task = 0; task < sums.size(); ++task)
      std::memcpy(&sums[task], &rest[task * sizeof(uint32_t)], sizeof(uint32_t));
  }
  return results;
}

BoardValidation validate_on(RemoteBoard& board, const Runs& inputs, const Runs& expected,
                            std::optional<double> tolerance) {
  using Mode = RemoteBoard::Mode;
  const Compilation& model = board.model();
  std::vector<RunResult> runs = board.run_each(inputs, Mode::plain).runs;
  BoardValidation result{.cost = runs.back().cost.value()};
  if (!board.has_right_weights())
    result.faults = "The weights on the board are not those that were compiled.\n";

  const std::optional<std::set<TensorId>> checked = checked_tensors(model);
  if (checked && agree(expected_checksums(model, inputs), board.run_each(inputs, Mode::observed).checksums)) {
    result.validation = judge_runs(model, runs, inputs, expected, tolerance);
    result.validation.tensors_compared = std::ssize(*checked);
    return result;
  }
  // The outputs stay those of the firmware's own loop.
  RemoteBoard::Results traced = board.run_each(inputs, Mode::traced);
  for (size_t run = 0; run < runs.size(); ++run) runs[run].trace = std::move(traced.runs[run].trace);
  result.validation = judge_runs(model, runs, inputs, expected, tolerance);
  if (checked && result.validation.passed())
    result.faults +=
        "An earlier run of the same inputs differed, so the board does not repeat its results.\n";
  return result;
}

}  // namespace snugc

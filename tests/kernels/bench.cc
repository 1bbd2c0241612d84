#include "bench.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "emit/c_text.h"
#include "kernels/thumb/inline_assembly.h"
#include "run/machine.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;

struct Files {
  bool inlines_assembly = false;
  std::string declarations = "#pragma once\n";
  std::string definitions = "#include \"kernels.h\"\n";
  std::string assembly;
  std::string calls = "#include \"bench.h\"\n";
  std::string trials;
  std::string data;
  std::set<std::string> sources;

  void add(const SourceRef& needed) {
    for (const Source* source : with_all_needs({needed})) {
      if (!sources.insert(source->name).second) continue;
      declarations += source->declarations;
      definitions += source->definitions;
      assembly += inlines_assembly ? thumb::inline_assembly(*source) : source->assembly;
    }
  }

  template <typename T>
  size_t store(const std::vector<T>& values) {
    const size_t offset = data.size();
    data.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    return offset;
  }
};

Parameter input_parameter(Files& files, const TrialInput& input, int64_t rows) {
  std::vector<int32_t> reach;
  for (int64_t row = 0; row < rows; ++row) {
    const Range read = input.reach({row, row + 1});
    reach.push_back(read.empty() ? 0 : static_cast<int32_t>(read.first));
    reach.push_back(read.empty() ? 0 : static_cast<int32_t>(read.end));
  }
  return Fields{{"bytes_at", files.store(input.bytes)},
                {"rows", std::ssize(input.bytes) / input.row_bytes},
                {"row_bytes", input.row_bytes},
                {"reach_at", files.store(reach)}};
}

// On this machine every buffer is aligned, and may end anywhere.
void add_trial(Files& files, const Trial& trial, size_t index, bool on_board) {
  constexpr int64_t most_alignment_bytes = 16;  // any more is for speed alone
  const Kernel& kernel = trial.kernel;
  files.add(kernel.source);
  append(files.calls,
         "static const {0}_params params_{1} = {2};\n"
         "static void kernel_{1}(void *call) {{ {0}(&params_{1}, (const snug_call *)call); }}\n",
         kernel.function, index, initializer(kernel.parameters));
  Parameter::List inputs;
  inputs.reserve(trial.inputs.size());
  for (const TrialInput& input : trial.inputs) inputs.push_back(input_parameter(files, input, trial.rows));
  const size_t weights_at = files.store(kernel.weights.elements<uint8_t>());
  const size_t expected_at = files.store(trial.expected);
  for (const Calling& calling : trial.callings) {
    append(files.trials, "{},\n",
           initializer(
               Fields{{"kernel", fmt::format("kernel_{}", index)},
                      {"weights_at", weights_at},
                      {"weight_bytes", kernel.weights.size_bytes()},
                      {"scratch_bytes", kernel.scratch_bytes},
                      {"input_count", inputs.size()},
                      {"inputs", inputs},
                      {"expected_at", expected_at},
                      {"rows", trial.rows},
                      {"output_row_bytes", std::ssize(trial.expected) / (trial.accumulates ? 1 : trial.rows)},
                      {"accumulates", trial.accumulates},
                      {"call_rows", calling.call_rows},
                      {"band_rows", calling.band_rows},
                      {"skew_rows", calling.skew_rows},
                      {"overwritten_input", calling.overwritten_input.value_or(-1)},
                      {"weights_alignment",
                       on_board ? std::min(kernel.weights_alignment_bytes, most_alignment_bytes) : 1},
                      {"scratch_alignment", on_board ? kernel.alignment.scratch_bytes : 1},
                      {"row_alignment", calling.is_word_aligned ? word_bytes : kernel.alignment.row_bytes}}));
  }
}

void write_sources(const std::vector<Trial>& trials, const Toolchain& toolchain, const fs::path& directory) {
  const std::optional<Board>& board = find_cpu(toolchain.target).board;
  Files files{toolchain.inlines_assembly};
  for (size_t index = 0; index < trials.size(); ++index)
    add_trial(files, trials[index], index, board.has_value());
  append(files.calls,
         "const bench_trial bench_trials[] = {{\n{}}};\n"
         "const uint32_t bench_trial_count = sizeof bench_trials / sizeof *bench_trials;\n",
         files.trials);
  write_file(directory / "kernels.h", files.declarations);
  write_file(directory / "kernels.c", files.definitions);
  if (toolchain.inlines_assembly) {
    write_file(directory / "assembly.c", "#include \"kernels.h\"\n" + files.assembly);
  } else {
    write_file(directory / "assembly.S",
               toolchain.checks_alignment ? with_alignment_checks(files.assembly) : files.assembly);
  }
  write_file(directory / "trials.c", files.calls);
  write_file(directory / "data.bin", files.data);
  write_file(directory / "data.S",
             ".section .rodata\n.global bench_data\nbench_data: .incbin \"data.bin\"\n");
}

Outcome expected_outcome(const Trial& trial, const Calling& calling) {
  const TrialInput& input = trial.inputs.front();
  const int64_t adjacent_rows =
      calling.band_rows ? calling.band_rows : std::ssize(input.bytes) / input.row_bytes;
  Outcome outcome{fmt::format("{} [{}; calls of {} rows, bands of {}{}]", trial.name, trial.kernel.name,
                              calling.call_rows, adjacent_rows,
                              calling.overwritten_input ? ", in place" : "")};
  for (int64_t row = 0; row < trial.rows; row += calling.call_rows) {
    outcome.estimated_instructions +=
        Prices{}.cycles_of(trial.kernel.work({std::min(calling.call_rows, trial.rows - row), adjacent_rows}));
  }
  return outcome;
}

}  // namespace

std::vector<Outcome> run_trials(const std::vector<Trial>& trials, const Toolchain& toolchain) {
  const TemporaryDirectory directory;
  write_sources(trials, toolchain, directory.path());
  std::istringstream printed(build_and_run(directory.path(), toolchain));
  std::vector<Outcome> outcomes;
  for (const Trial& trial : trials) {
    for (const Calling& calling : trial.callings) {
      Outcome outcome = expected_outcome(trial, calling);
      if (!(printed >> outcome.wrong_bytes >> outcome.instructions >> outcome.stack_bytes)) {
        printed.clear();
        std::string rest;
        std::getline(printed, rest, '\0');
        fail(Fault::internal, "{} did not finish:\n{}", outcome.name, rest);
      }
      outcomes.push_back(std::move(outcome));
    }
  }
  return outcomes;
}

}  // namespace snugc

#include "run/executable.h"

#include <algorithm>
#include <cstring>
#include <sstream>

#include "base/embedded.h"
#include "base/error.h"
#include "base/os.h"
#include "base/text.h"
#include "emit/c_text.h"
#include "emit/parts.h"
#include "plan/pace.h"
#include "run/meter.h"

namespace snugc {

std::span<const EmbeddedFile> harness_files();

namespace {

namespace fs = std::filesystem;

constexpr int32_t end_of_trace = -1;
constexpr const char* index_failure = "exit status 4";  // HARNESS_ERROR_INDEX

// The start of what another program printed, which may quote a model's names.
std::string printable_lines(const std::string& text) {
  constexpr int most_lines = 30;
  std::istringstream lines(text);
  std::string result;
  std::string line;
  for (int count = 0; count < most_lines && std::getline(lines, line); ++count)
    append(result, "\n{}", printable(line));
  return std::getline(lines, line) ? result + "\n..." : result;
}

// ---- Building ----

void check_fits(const Compilation& model, const Board& board) {
  constexpr int64_t guard_bytes = 1024;  // no less than the harness puts around a buffer
  int64_t ram_bytes = 0;
  for (const Memory& memory : model.plan.memories) {
    if (memory.kind != Memory::Kind::constants) ram_bytes += memory.bytes + guard_bytes;
  }
  for (const Port& port : model.program.inputs) {
    const bool is_copied = port.row_axis || model.plan.preserves_inputs || has_external_io(model.module());
    if (is_copied) ram_bytes += model.program.values[port.value].size_bytes() + guard_bytes;
  }
  for (const Port& port : model.program.outputs)
    ram_bytes += port.row_axis ? model.graph.tensors[port.tensor].size_bytes() + guard_bytes : 0;
  const auto check = [&](const char* memory, int64_t needed_bytes, int64_t bytes) {
    if (needed_bytes <= bytes) return;
    fail(Fault::does_not_fit,
         "the model is too large for QEMU's board {}: it needs {} bytes of {} there, and the board has {}; "
         "--target host runs it on this machine",
         board.name, with_commas(needed_bytes), memory, with_commas(bytes));
  };
  check("RAM", ram_bytes, board.free_ram_bytes);
  check("flash", model.plan.memories[constant_memory].bytes, board.flash_bytes);
}

// For each band of a paced input, the steps after which the harness may deliver it.
std::string pace_macros(const Module& module) {
  if (!module.program.pace) return "";
  const Openings openings = openings_of(module.program, module.plan);
  std::vector<int64_t> steps;
  steps.reserve(openings.steps.size());
  for (const std::optional<int64_t> step : openings.steps)
    steps.push_back(step.value_or(openings.first_step));
  return fmt::format("#define OPENING_ROWS {}\n#define OPENING_STEPS {}\n", openings.band_rows,
                     join(steps, ", "));
}

std::string adapter_source(const Module& module) {
  const Program& program = module.program;
  std::string ports;
  for (size_t i = 0; i < program.inputs.size(); ++i) {
    append(ports, "{{.bytes = SNUG_INPUT{}_BYTES, .rows = {}}}, ", i,
           program.inputs[i].row_axis ? fmt::format("SNUG_INPUT{}_ROWS", i) : "0");
  }
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    append(ports, "{{.bytes = SNUG_OUTPUT{}_BYTES, .rows = {}}}, ", i,
           program.outputs[i].row_axis ? fmt::format("SNUG_OUTPUT{}_ROWS", i) : "0");
  }
  std::string tasks;
  for (const TaskId id : cpu_tasks(program, module.plan))
    append(tasks, "{{{}, {}}}, ", traced_row_bytes(program, id), program.tasks[id].fold);
  std::string memories;
  for (const MemoryId id : writable_memories(module.plan)) {
    const std::string& name = module.plan.memories[id].name;
    append(memories, "{{SNUG_{0}_BYTES, SNUG_{0}_ALIGNMENT, &context.{1}}}, ", to_upper(name), name);
  }
  const std::string code = fmt::format(
      "#define MEMORIES {}\n#define PORTS {}\n#define EXTERNAL_IO {:d}\n#define PRESERVES_INPUTS "
      "{:d}\n#define TRACED_TASKS "
      "{}\n{}",
      memories, ports, has_external_io(module), module.plan.preserves_inputs,
      tasks.empty() ? "{0, 1}" : tasks,
      std::ranges::find(harness_files(), "adapter.c", &EmbeddedFile::path)->text);
  return fmt::format("#include \"{}.h\"\n{}", module.name,
                     pace_macros(module) + with_prefix(code, module.name));
}

// Returns the compiler's arguments for these files.
std::vector<std::string> write_sources(std::span<const Compilation> models, const std::optional<Board>& board,
                                       const BuildOptions& options, const fs::path& directory) {
  for (const EmbeddedFile& file : harness_files()) write_file(directory / file.path, file.text);
  std::vector<std::string> arguments = platform_sources(board);
  arguments.insert(arguments.end(), {"harness.c", "models.c"});
  if (std::ranges::any_of(models, [](const Compilation& model) { return calls_npu(model.module()); }))
    arguments.insert(arguments.end(), {"ethosu_driver.c", "simulator.c", "weight_decoder.c"});
  std::string declarations;
  std::string list;
  for (size_t index = 0; index < models.size(); ++index) {
    Module module = models[index].module();
    if (options.custom_sources.empty()) module.name = fmt::format("net{}", index);
    std::vector<GeneratedFile> files = emit_c(module);
    files.push_back({module.name + "_adapter.c", [&](std::ostream& out) { out << adapter_source(module); }});
    for (const GeneratedFile& file : files) {
      const bool is_checked = options.sanitize && file.name.ends_with("_assembly.S");
      write_file(directory / file.name, [&](std::ostream& out) {
        is_checked ? void(out << with_alignment_checks(text_of(file))) : file.write(out);
      });
      if (file.name.ends_with(".c") || file.name.ends_with(".S")) arguments.push_back(file.name);
    }
    // A chip's sections mean nothing here.
    if (const Memory& constants = module.plan.memories[constant_memory]; !constants.spec.section.empty())
      arguments.push_back(to_upper(fmt::format("-D{}_{}", module.name, constants.name)) +
                          "_SECTION=\".rodata.weights\"");
    if (module.weights.in_file) arguments.push_back(fmt::format("-D{}_LINK_WEIGHTS", to_upper(module.name)));
    if (options.trace) arguments.push_back(fmt::format("-D{}_TRACE", to_upper(module.name)));
    if (options.profile) arguments.push_back(fmt::format("-D{}_PROFILE", to_upper(module.name)));
    append(declarations, "extern const harness_model {}_harness_model;\n", module.name);
    append(list, "&{}_harness_model, ", module.name);
  }
  write_file(directory / "models.c",
             fmt::format("#include \"harness.h\"\n{}const harness_model *const harness_models[] = {{{}}};\n",
                         declarations, list));
  return arguments;
}

void build(std::span<const Compilation> models, const BuildOptions& options,
           const std::optional<Board>& board, const fs::path& directory) {
  std::vector<std::string> command;
  const auto add = [&](const std::vector<std::string>& words) {
    command.insert(command.end(), words.begin(), words.end());
  };
  add({"-std=c99", "-O2", "-pipe"});
#ifdef __x86_64__
  // Only a timed run gains more from the vector paths than their headers cost to compile.
  if (options.profile && !board) add({"-march=native"});
#endif
  if (options.strict) add({"-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wcast-qual", "-Werror"});
  if (options.sanitize) add({"-DHARNESS_LATE_COPIES"});
  if (options.sanitize && !board) {
    // The sanitizers' fixed addresses can clash with a position-independent program's random ones.
    add({"-O1", "-g1", "-fno-pie", "-no-pie", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
         "-DHARNESS_SANITIZED"});
  }
  // The emulator forgives the unaligned accesses that many such chips trap.
  if (options.sanitize && board && board->name == "riscv32")
    add({"-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"});
  add(write_sources(models, board, options, directory));
  for (const fs::path& source : options.custom_sources) add({"-I.", source.string()});
  add(options.flags);

  const os::ProcessResult result = build_image(board, command, directory);
  if (result.failure.empty()) return;
  const std::string output = printable_lines(result.output);
  if (board && result.output.find("region `FLASH' overflowed") != std::string::npos) {
    fail(Fault::does_not_fit, "the model is too large for the flash of QEMU's board {}:{}", board->name,
         output);
  }
  if (const std::string advice = missing_library_advice(board, result.output); !advice.empty()) {
    fail(Fault::invalid, "{}{}", advice, output);
  }
  if (!options.custom_sources.empty())
    fail(Fault::invalid, "could not build the model with your functions ({}){}", result.failure, output);
  fail(Fault::internal, "could not build the generated C ({}){}", result.failure, output);
}

// ---- Running. harness/harness.c describes the two files. ----

// A streamed row is the slice at one index of the row axis, so it has a piece for each index of those before.
// This turns the tensor's own order into rows, or back.
Bytes regrouped(const Compilation& model, const Port& port, const Bytes& bytes, bool into_rows) {
  const Tensor& tensor = model.graph.tensors[port.tensor];
  invariant(std::ssize(bytes) == tensor.size_bytes(), "an input or an output has its tensor's size");
  if (!port.row_axis) return bytes;
  int64_t outer = model.program.rows_of(port);
  int64_t inner = element_count({tensor.shape.begin(), tensor.shape.begin() + *port.row_axis});
  if (!into_rows) std::swap(outer, inner);
  const int64_t piece_bytes = tensor.size_bytes() / outer / inner;
  Bytes result;
  for (int64_t index = 0; index < outer * inner; ++index) {
    const auto piece = bytes.begin() + (index % inner * outer + index / inner) * piece_bytes;
    result.insert(result.end(), piece, piece + piece_bytes);
  }
  return result;
}

// Between the order of this machine and that of the one that runs the model.
Bytes reordered(Bytes bytes, int64_t number_bytes, bool is_big_endian) {
  return is_big_endian ? big_endian(in_words(owned_constant(std::move(bytes)), number_bytes)).all_bytes()
                       : bytes;
}

std::string job_file(const Compilation& model, int number, const std::vector<std::vector<Bytes>>& runs,
                     bool is_big_endian) {
  const Bytes header = owned_constant(std::vector{number, static_cast<int32_t>(runs.size())}).all_bytes();
  std::string job(as_text(reordered(header, sizeof(int32_t), is_big_endian)));
  for (const std::vector<Bytes>& inputs : runs) {
    invariant(inputs.size() == model.program.inputs.size(), "a run has all of the model's inputs");
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Port& port = model.program.inputs[i];
      job += as_text(reordered(in_row_order(model, port, inputs[i]),
                               element_bytes(model.graph.tensors[port.tensor].type), is_big_endian));
    }
  }
  return job;
}

struct ResultReader {
  std::span<const uint8_t> rest;
  bool is_big_endian = false;
  bool has_run_out = false;  // then it gives zeros

  Bytes bytes(int64_t count, int64_t number_bytes) {
    has_run_out = has_run_out || count > std::ssize(rest);
    if (has_run_out) return Bytes(count);
    Bytes taken(rest.begin(), rest.begin() + count);
    rest = rest.subspan(count);
    return reordered(std::move(taken), number_bytes, is_big_endian);
  }

  template <typename T>
  T number() {
    T value{};
    std::memcpy(&value, bytes(sizeof value, sizeof value).data(), sizeof value);
    return value;
  }
};

// Each step's time includes that of the hooks around it, which is all the time of an idle step.
void add_cycles(RunResult& result, const MeteredCycles& cycles, const Plan& plan) {
  result.cost.value().cycles = cycles.whole;
  if (result.profile.empty()) return;
  const std::vector<const Step*> steps = all_steps(plan);
  invariant(cycles.steps.size() > steps.size(), "the meter saw every step");
  const int64_t idle_cycles = std::ranges::min(std::span(cycles.steps).subspan(steps.size()));
  for (size_t index = 0; index < steps.size(); ++index)
    std::ranges::find(result.profile, steps[index]->task, &TaskCost::task)->cycles +=
        cycles.steps[index] - idle_cycles;
}

}  // namespace

const Custom* first_custom_operator(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (const auto* custom = std::get_if<Custom>(&node.op)) return custom;
    for (const Graph* inner : subgraphs_of(node.op)) {
      if (const Custom* custom = first_custom_operator(*inner)) return custom;
    }
  }
  return nullptr;
}

Bytes in_row_order(const Compilation& model, const Port& port, const Bytes& bytes) {
  return regrouped(model, port, bytes, true);
}

int64_t traced_row_bytes(const Program& program, TaskId task) {
  const Value& output = program.values[program.tasks[task].output];
  return output.tensor ? output.row_bytes : 0;
}

std::optional<RunResult> take_result(std::span<const uint8_t>& results, const Compilation& model,
                                     bool is_profiled, bool is_big_endian) {
  ResultReader reader{results, is_big_endian};
  const Program& program = model.program;
  const std::vector<TaskId> tasks = cpu_tasks(program, model.plan);
  RunResult result;
  for (auto number = reader.number<int32_t>(); number != end_of_trace; number = reader.number<int32_t>()) {
    if (reader.has_run_out || number < 0 || number >= std::ssize(tasks)) return std::nullopt;
    const TaskId task = tasks[number];
    const Value& value = program.values[program.tasks[task].output];
    const int64_t first_row = reader.number<int32_t>();
    const int64_t row_count = reader.number<int32_t>();
    if (!value.tensor || first_row < 0 || row_count < 0 || first_row + row_count > value.rows)
      return std::nullopt;
    const int64_t number_bytes = element_bytes(model.graph.tensors[*value.tensor].type);
    result.trace.push_back(
        {task, {first_row, first_row + row_count}, reader.bytes(row_count * value.row_bytes, number_bytes)});
  }
  result.cost = RunCost{reader.number<int64_t>(), reader.number<int64_t>()};
  for (const TaskId task : tasks) {
    if (is_profiled) result.profile.push_back({task, reader.number<int64_t>(), reader.number<int64_t>()});
  }
  for (const Port& port : program.outputs) {
    const Tensor& tensor = model.graph.tensors[port.tensor];
    result.outputs.push_back(
        regrouped(model, port, reader.bytes(tensor.size_bytes(), element_bytes(tensor.type)), false));
  }
  if (reader.has_run_out) return std::nullopt;
  results = reader.rest;
  return result;
}

Executable::Executable(std::span<const Compilation> models, BuildOptions options)
    : models_(models), options_(std::move(options)) {
  invariant(!models.empty(), "an executable has a model");
  for (const Compilation& model : models) {
    if (const Custom* custom = first_custom_operator(model.graph);
        custom != nullptr && options_.custom_sources.empty()) {
      fail(Fault::unsupported,
           "the custom operator '{}' needs your function; --custom-source names its C file",
           printable(custom->name));
    }
  }
  const Target machine = options_.machine.value_or(models[0].options.target);
  board_ = machine.cpu->board;
  is_big_endian_ = machine.cpu->is_big_endian;
  if (board_) {
    for (const Compilation& model : models) check_fits(model, *board_);
  }
  options_.meter = options_.meter && board_ && board_->disassembler;
  command_ = command_to_run(board_, directory_.path());
  build(models, options_, board_, directory_.path());
  if (options_.meter)
    std::ranges::move(install_meter(machine, directory_.path() / image_name), std::back_inserter(command_));
}

Executable::Executable(const Compilation& model, BuildOptions options)
    : Executable(std::span(&model, 1), std::move(options)) {}

RunResult Executable::run(const std::vector<Bytes>& inputs, int model) const {
  return std::move(run_each({inputs}, model).front());
}

std::vector<RunResult> Executable::run_each(const std::vector<std::vector<Bytes>>& runs, int model) const {
  invariant(model >= 0 && model < std::ssize(models_), "the executable has this model");
  write_file(directory_.path() / "job.bin", job_file(models_[model], model, runs, is_big_endian_));
  os::ProcessResult process = os::run_process(command_, directory_.path());
  // Some builds of QEMU take no plugins, or none of this version. Only the cycles are lost.
  const bool refuses_meter =
      options_.meter && !process.failure.empty() && process.output.find("plugin") != std::string::npos;
  if (refuses_meter)
    process = os::run_process({command_.begin(), std::ranges::find(command_, "-plugin")}, directory_.path());
  if (process.failure == index_failure)
    fail(Fault::invalid,
         "with these inputs, an operator is given an index outside its axis, and the run fails");
  if (!process.failure.empty()) {
    fail(Fault::internal, "the generated C failed on {} ({}){}",
         board_ ? "QEMU's board " + board_->name : "this machine", process.failure,
         printable_lines(process.output));
  }
  const SharedBytes file = map_file(directory_.path() / "results.bin");
  std::span<const uint8_t> rest = file.bytes;
  std::vector<RunResult> results(runs.size());
  for (RunResult& result : results) {
    std::optional<RunResult> taken = take_result(rest, models_[model], options_.profile, is_big_endian_);
    if (!taken) fail_invariant("the harness writes all of its results");
    result = std::move(*taken);
    if (options_.meter && !refuses_meter && &result == results.data())
      add_cycles(result, read_meter(directory_.path()), models_[model].plan);
    if (!board_ || options_.trace || options_.profile) result.cost.reset();
  }
  return results;
}

}  // namespace snugc

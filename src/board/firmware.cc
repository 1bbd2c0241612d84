#include "board/firmware.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <sstream>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "board/checksum.h"
#include "board/parts.h"
#include "emit/footprint.h"
#include "emit/parts.h"
#include "emit/weights_file.h"
#include "run/executable.h"

namespace snugc {

std::span<const EmbeddedFile> firmware_files();

namespace {

// The bytes of the constants that are known before they are written.
Range weights_span(const Module& module) {
  const int64_t bytes = module.plan.constants.empty() ? 0 : module.plan.memories[constant_memory].bytes;
  if (!module.weights.in_file) return {0, bytes};
  return {weights_head_bytes(module), std::max(weights_head_bytes(module), bytes - weights_seal_bytes)};
}

uint32_t weights_checksum(const Module& module) {
  const Constant image = constants_image(module.plan);
  const Range span = weights_span(module);
  uint32_t sum = 0;
  for (int64_t at = span.first; at < span.end; at += constant_piece_bytes)
    sum = checksum_of(image.elements<uint8_t>(at, std::min(constant_piece_bytes, span.end - at)), sum);
  return sum;
}

constexpr const char* self_test_declarations = R"(
/* Runs the stored inputs, prints each operator's cycles, the stack and a verdict, and returns 0 if it is PASS.
 * `print` is given a line at a time. */
int snug_self_test(void (*print)(const char *text));
int snug_self_test_in(const snug_context *context, void (*print)(const char *text));
)";

std::string public_header(const Module& module, bool has_self_test) {
  constexpr int64_t own_stack_bytes = 256;
  const std::string code =
      fmt::format(R"(#ifndef SNUG_BOARD_H_INCLUDED
#define SNUG_BOARD_H_INCLUDED

#ifdef __cplusplus
extern "C" {{
#endif

/* Each function has static memory for the model, which a linker drops if it is not called. The form that ends
 * in _in takes the firmware's own context instead, and spoils any state there. Either needs {0} bytes of stack,
 * and that of your functions.
 *
 * A Cortex-M counts cycles with its DWT, or else with SysTick if that is switched off, and ESP-IDF's Xtensa
 * with CCOUNT. For another counter, build with -DSNUG_CYCLE_COUNTER=NAME, where `uint32_t NAME(void)` counts up. */
{1}
/* Answers `snugc validate --port` and `snugc run --port`, and never returns. `receive` gives the next byte of the
 * serial line, or a negative number if there is none yet. */
void snug_serve(int (*receive)(void), void (*send)(uint8_t byte));
void snug_serve_in(const snug_context *context, int (*receive)(void), void (*send)(uint8_t byte));

#ifdef __cplusplus
}}
#endif
#endif
)",
                  painted_stack_bytes(module) + own_stack_bytes, has_self_test ? self_test_declarations : "");
  return banner(module, "checks the model on a board") + fmt::format("#include \"{}.h\"\n\n", module.name) +
         with_prefix(code, module.name);
}

std::string probe_header(const Module& module) {
  return banner(module, "what the self-test and the agent share") +
         fmt::format(
             "#include <string.h>\n\n#include \"{}_board.h\"\n\nenum {{ PROBE_TASKS = {}, "
             "PROBE_PAINTED_BYTES = {} }};\n\n{}",
             module.name, cpu_tasks(module.program, module.plan).size(), painted_stack_bytes(module),
             firmware_text(module, "probe.h"));
}

std::string own_memory_function(const Module& module) {
  std::string arrays, settings;
  for (const MemoryId id : writable_memories(module.plan)) {
    const std::string& name = module.plan.memories[id].name;
    append(arrays, "  static uint8_t own_{0}[SNUG_{1}_ARRAY_BYTES] SNUG_{1}_ATTRIBUTES;\n", name,
           to_upper(name));
    append(settings, "  context.{0} = own_{0};\n", name);
  }
  for (const auto& [ports, side] :
       {std::pair(&module.program.inputs, "input"), {&module.program.outputs, "output"}}) {
    for (size_t i = 0; i < ports->size() && has_external_io(module); ++i) {
      if ((*ports)[i].row_axis) continue;
      append(arrays, "  static uint64_t {0}{1}[(SNUG_{2}{1}_BYTES + 7) / 8];\n", side, i, to_upper(side));
      append(settings, "  context.{0}s[{1}] = {0}{1};\n", side, i);
    }
  }
  if (module.weights.in_file)
    settings += "#ifdef SNUG_LINK_WEIGHTS\n  context.weights = snug_weights_file;\n#endif\n";
  return fmt::format(
      "snug_context *snug_probe_own_memory(void) {{\n{}  static snug_context context;\n{}  return "
      "&context;\n}}\n",
      arrays, settings);
}

std::string probe_source(const Module& module) {
  const Program& program = module.program;
  std::vector<std::string> pieces, tasks;
  for (const Port& port : program.inputs)
    pieces.push_back(fmt::format("SNUG_INPUT{}{}_BYTES", pieces.size(), port.row_axis ? "_ROW" : ""));
  for (const TaskId task : cpu_tasks(program, module.plan))
    tasks.push_back(fmt::format("{{{}, {}}}", traced_row_bytes(program, task), program.tasks[task].fold));
  pieces.emplace_back("0");
  tasks.emplace_back("{0, 1}");
  const Range weights = weights_span(module);
  const std::string tables = fmt::format(R"(#include "snug_probe.h"

#include "snug_kernels.h"

#define PROBE_WEIGHTS {}
#define PROBE_WEIGHTS_START {}u
#define PROBE_WEIGHTS_LENGTH {}u
#define PROBE_WEIGHTS_CHECKSUM {:#010x}u

/* Of each input: a row if it is streamed, and else all of it. C has no empty arrays, so tables have a spare entry. */
static const uint32_t piece_bytes[] = {{
{}}};

/* A row of each task's output, or 0 if it is no tensor's; and how many rows of its own go into one. */
static const struct {{
  uint32_t bytes;
  int fold;
}} task_rows[] = {{
{}}};

{}
)",
                                         module.weights.in_file ? "model.weights"
                                         : !weights.empty()     ? "snug_weights.bytes"
                                                                : "NULL",
                                         weights.first, weights.size(), weights_checksum(module),
                                         wrapped(pieces), wrapped(tasks), own_memory_function(module));
  return banner(module, "runs the model, and measures it") + with_prefix(tables, module.name) +
         firmware_text(module, "probe.c");
}

// The functions that a header declares: each stands at the start of a line, after its type.
std::vector<std::string> functions_in(const std::string& header, const std::string& prefix) {
  std::vector<std::string> names;
  std::istringstream lines(header);
  for (std::string line; std::getline(lines, line);) {
    const size_t end = line.find('(');
    if (end == std::string::npos || std::isalpha(line[0]) == 0 || line.starts_with("typedef")) continue;
    const size_t start = line.find_last_of(" *", end) + 1;
    if (std::string_view(line).substr(start).starts_with(prefix))
      names.push_back(line.substr(start + prefix.size(), end - start - prefix.size()));
  }
  return names;
}

// The hooks cost time, so the firmware's own loop stays without them.
std::string observed_source(const Module& module) {
  const std::map<std::string, std::string> hooks = {{"profile_begin", "probe_step_begins"},
                                                    {"profile_end", "probe_step_ends"},
                                                    {"trace", "probe_rows_made"}};
  std::string code =
      "#ifndef SNUG_PROFILE\n#define SNUG_PROFILE\n#endif\n#ifndef SNUG_TRACE\n#define "
      "SNUG_TRACE\n#endif\n\n";
  for (const std::string& name : functions_in(api_header(module, ""), module.name + "_"))
    append(code, "#define snug_{} snug_{}\n", name,
           hooks.contains(name) ? hooks.at(name) : "observed_" + name);
  return banner(module, "the model's loop once more, with hooks around each step") +
         with_prefix(code, module.name) + fmt::format("\n#include \"{}.c\"\n", module.name);
}

std::string agent_source(const Compilation& model) {
  const Module module = model.module();
  const Identity identity = identity_of(model);
  std::vector<std::string> outputs(model.program.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = fmt::format("{}_OUTPUT{}_BYTES", to_upper(module.name), i);
  return banner(module, "answers snugc over a serial line") +
         fmt::format(R"(#include "{}_probe.h"

#define AGENT_MODEL {:#010x}u
#define AGENT_PLAN {:#010x}u
#define AGENT_PLAN_IN_WORDS {}

static const uint32_t output_bytes[] = {{
{}}};

{}
{})",
                     module.name, identity.model, identity.plan, string_literal(identity.plan_in_words),
                     wrapped(outputs), firmware_text(module, "line.h"), firmware_text(module, "agent.c"));
}

}  // namespace

std::string firmware_text(const Module& module, std::string_view path) {
  return with_prefix(std::string(std::ranges::find(firmware_files(), path, &EmbeddedFile::path)->text),
                     module.name);
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

// Lower optimisation takes half as much again, and a callback or an interrupt some more.
int64_t painted_stack_bytes(const Module& module) {
  return round_up(footprint_of(module).stack_bytes * 3 / 2 + 256, 64);
}

Identity identity_of(const Compilation& model) {
  Module module = model.module();
  module.name = "net";
  const std::string source = api_source(module);  // whose first lines name the model and snugc's version
  std::vector<std::string> words = {"--target " + module.target.name};
  if (streams_input(module)) words.emplace_back("streamed input");
  if (module.weights.in_file) words.emplace_back("a weights file");
  for (const MemoryId id : writable_memories(module.plan))
    words.push_back(fmt::format("{} bytes of {}", with_commas(module.plan.memories[id].bytes),
                                module.plan.memories[id].name));
  const uint64_t hash = model.imported.hash.value_or(0);
  return {
      checksum_of(bytes_in(hash)),
      checksum_of({reinterpret_cast<const uint8_t*>(source.data()), source.size()}, weights_checksum(module)),
      join(words, ", ")};
}

Firmware firmware_for(const Compilation& model, const std::optional<SelfTest>& self_test) {
  const auto is_streamed = [](const Port& port) { return port.row_axis.has_value(); };
  if (model.program.pace || std::ranges::any_of(model.program.outputs, is_streamed))
    fail(Fault::invalid,
         "--self-test and --agent feed and read a model themselves, so they go with neither --line-rate nor "
         "--stream-output");
  if (model.options.target.cpu->is_big_endian)
    fail(Fault::invalid, "--self-test, --agent and --port need a little-endian CPU");
  const Module module = model.module();
  Firmware firmware{{text_file(module.name + "_board.h", public_header(module, self_test.has_value())),
                     text_file(module.name + "_probe.h", probe_header(module)),
                     text_file(module.name + "_probe.c", probe_source(module)),
                     text_file(module.name + "_observed.c", observed_source(module)),
                     text_file(module.name + "_agent.c", agent_source(model))}};
  if (self_test) add_self_test(firmware, model, *self_test);
  return firmware;
}

}  // namespace snugc

// NAME_self_test.c: the stored runs, as tables for firmware/self_test.c.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "board/parts.h"
#include "emit/footprint.h"
#include "emit/parts.h"
#include "run/executable.h"
#include "run/values.h"

namespace snugc {
namespace {

constexpr int no_operator = -1;
constexpr int label_columns = 28, number_columns = 15;
constexpr int64_t most_stored_bytes = 64 << 20;

std::string byte_array(const std::string& name, const Bytes& bytes) {
  std::vector<std::string> numbers(bytes.size());
  std::ranges::transform(bytes, numbers.begin(), [](uint8_t byte) { return fmt::format("{:3}", byte); });
  return fmt::format("static const uint8_t {}[] = {{\n{}}};\n\n", name, wrapped(numbers));
}

// With a spare entry, since C has no empty arrays.
std::string table(std::string_view declaration, std::vector<std::string> entries) {
  entries.emplace_back("{0}");
  return fmt::format("static const {} = {{\n{}}};\n\n", declaration, wrapped(entries));
}

std::string stored_inputs(const Compilation& model, const Runs& inputs, int64_t& stored_bytes) {
  std::string code;
  std::vector<std::string> entries;
  for (size_t i = 0; i < model.program.inputs.size(); ++i) {
    Bytes runs;
    for (const std::vector<Bytes>& run : inputs)
      std::ranges::copy(in_row_order(model, model.program.inputs[i], run[i]), std::back_inserter(runs));
    stored_bytes += std::ssize(runs);
    code += byte_array(fmt::format("input{}", i), runs);
    entries.push_back(fmt::format("{{{}, input{}}}", runs.size() / inputs.size(), i));
  }
  return code + table("struct stored_input stored_inputs[]", entries);
}

std::string stored_outputs(const Compilation& model, const SelfTest& test, int64_t& stored_bytes) {
  std::string code;
  std::vector<std::string> entries;
  for (const Bounds& bounds : expected_outputs(model, test.inputs, test.tolerance)) {
    const Tensor& tensor = model.graph.tensors[model.program.outputs[entries.size()].tensor];
    const bool is_exact = bounds.least == bounds.most;
    const std::string name = fmt::format("output{}", entries.size());
    const std::string least = is_exact ? name : name + "_least", most = is_exact ? name : name + "_most";
    code += byte_array(least, bounds.least) + (is_exact ? "" : byte_array(most, bounds.most));
    stored_bytes += std::ssize(bounds.least) * (is_exact ? 1 : 2);
    entries.push_back(fmt::format("{{{}, {}, {}, {}, {}}}", element_count(tensor.shape),
                                  element_bytes(tensor.type),
                                  tensor.type == DType::float32             ? "IS_FLOAT"
                                  : name_of(tensor.type).starts_with("int") ? "IS_SIGNED"
                                                                            : "IS_UNSIGNED",
                                  least, most));
  }
  return code + table("struct stored_output stored_outputs[]", entries);
}

std::string label_of(const Graph& imported, int op) {
  const std::string label =
      op == no_operator ? "      inputs and outputs"
                        : fmt::format("{:4}  {}", op, type_name(imported, imported.nodes[NodeId{op}]));
  return label.substr(0, label_columns);
}

std::string stored_operators(const Compilation& model, const Runs& inputs) {
  const std::vector<TaskId> tasks = cpu_tasks(model.program, model.plan);
  const auto operator_of = [&](TaskId id) {
    const Task& task = model.program.tasks[id];
    return task.nodes.empty() ? no_operator : principal_operator(model.module(), task);
  };
  std::map<int, int64_t> estimates;
  for (const TaskId task : tasks) estimates[operator_of(task)] += model.plan.bindings[task].value().cycles;
  std::string code =
      fmt::format("#define TEST_OPERATORS {}\nstatic const struct stored_operator stored_operators[] = {{\n",
                  estimates.size());
  for (const auto& [op, cycles] : estimates)
    append(code, "    {{{}, {}}},\n", string_literal(label_of(model.imported, op)), cycles);
  code += "    {0},\n};\n\n";

  const Checksums checksums = expected_checksums(model, inputs);
  std::vector<std::string> entries, runs;
  for (size_t number = 0; number < tasks.size(); ++number) {
    entries.push_back(fmt::format(
        "{{{}, {:d}}}", std::distance(estimates.begin(), estimates.find(operator_of(tasks[number]))),
        checksums[0][number].has_value()));
  }
  for (const std::vector<std::optional<uint32_t>>& run : checksums) {
    std::vector<std::string> sums(run.size() + 1, "0");
    std::ranges::transform(run, sums.begin(), [](std::optional<uint32_t> sum) {
      return fmt::format("{:#010x}", sum.value_or(0));
    });
    runs.push_back(fmt::format("{{{}}}", join(sums, ", ")));
  }
  return code + table("struct stored_task stored_tasks[]", entries) +
         fmt::format("static const uint32_t stored_checksums[TEST_RUNS][PROBE_TASKS + 1] = {{\n{}}};\n\n",
                     wrapped(runs));
}

std::string constants(const Module& module, int64_t runs) {
  const std::string title = fmt::format("Self-test of {} for {}, on {}", module.name,
                                        printable(module.target.name), counted(runs, "stored run"));
  return fmt::format(R"(#define TEST_RUNS {}
#define TEST_TITLE {}
#define TEST_HEADING "{:{}}{:>{}}{:>{}}"
#define TEST_CYCLES_COLUMN {}
#define TEST_ESTIMATE_COLUMN {}
#define TEST_ESTIMATED_CYCLES {}
#define TEST_ESTIMATED_STACK "{}"

)",
                     runs, string_literal(title), "   #  operator", label_columns, "cycles", number_columns,
                     "estimate", number_columns, label_columns + number_columns,
                     label_columns + 2 * number_columns, total_cycles(module.plan),
                     with_commas(footprint_of(module).stack_bytes));
}

void check_testable(const Compilation& model, int64_t runs) {
  if (const Custom* custom = first_custom_operator(model.graph)) {
    fail(Fault::unsupported,
         "--self-test cannot tell what the custom operator '{}' gives; --agent writes only the agent, for "
         "`snugc validate --port`",
         printable(custom->name));
  }
  int64_t bytes = 0;
  for (const std::vector<Port>* ports : {&model.program.inputs, &model.program.outputs}) {
    for (const Port& port : *ports) bytes += runs * model.graph.tensors[port.tensor].size_bytes();
  }
  if (bytes > most_stored_bytes) {
    fail(Fault::unsupported,
         "--self-test would store {} bytes of inputs and outputs, and the limit is {}; --agent stores none",
         with_commas(bytes), with_commas(most_stored_bytes));
  }
}

}  // namespace

void add_self_test(Firmware& firmware, const Compilation& model, const SelfTest& self_test) {
  const Module module = model.module();
  check_testable(model, std::ssize(self_test.inputs));
  std::string code = banner(module, "runs stored inputs, and prints a verdict");
  append(code, "#include \"{}_probe.h\"\n\n{}\n", module.name, firmware_text(module, "self_test.h"));
  code += constants(module, std::ssize(self_test.inputs)) + stored_operators(model, self_test.inputs);
  code += stored_outputs(model, self_test, firmware.stored_bytes);
  code += stored_inputs(model, self_test.inputs, firmware.stored_bytes);
  firmware.files.push_back(
      text_file(module.name + "_self_test.c", code + firmware_text(module, "self_test.c")));
}

}  // namespace snugc

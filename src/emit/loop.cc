// The loop that runs a schedule: the model's own, or that of a graph within a branch or a loop.
#include <algorithm>

#include "base/text.h"
#include "emit/footprint.h"
#include "emit/parts.h"

namespace snugc {
namespace {

constexpr const char* hooks_before = R"(#ifdef SNUG_PROFILE
    snug_profile_begin(context, (int)step->task);
#endif
)";

constexpr const char* hooks_after = R"(#ifdef SNUG_PROFILE
    snug_profile_end(context, (int)step->task);
#endif
#ifdef SNUG_TRACE
    snug_trace(context, (int)step->task, (int)call.first_row, (int)call.row_count, call.output);
#endif
)";

std::string call_of(const Module& module, TaskId id) {
  const Program& program = module.program;
  const Task& task = program.tasks[id];
  const auto number_in = [&](const std::vector<Port>& ports) {
    return std::ranges::find(ports, task.output, &Port::value) - ports.begin();
  };
  if (task.sends_output)
    return fmt::format("status = write_rows(context, {}, &call)", number_in(program.outputs));
  if (task.receives_input())
    return fmt::format("status = read_rows(context, {0}, &call, SNUG_INPUT{0}_ROW_BYTES)",
                       number_in(program.inputs));
  return kernel_of(program, module.plan, id)->function + "(task->params, &call)";
}

// A line for each function, after the tasks that call it.
std::string dispatch(const Module& module) {
  const std::vector<TaskId> tasks = cpu_tasks(module.program, module.plan);
  std::vector<std::pair<std::string, std::vector<std::string>>> cases;
  for (size_t number = 0; number < tasks.size(); ++number) {
    if (module.program.is_paced(module.program.tasks[tasks[number]].output)) continue;
    const std::string call = call_of(module, tasks[number]);
    const auto found = std::ranges::find(cases, call, [](const auto& each) { return each.first; });
    (found != cases.end() ? *found : cases.emplace_back(call, std::vector<std::string>()))
        .second.push_back(fmt::format("case {}:", number));
  }
  std::string code;
  for (const auto& [call, labels] : cases) {
    const std::string lines = replace_all(wrapped(labels, 6), ",", "");
    append(code, "{}{}{}; break;\n", lines.substr(0, lines.size() - 1),
           labels.size() > 3 ? "\n        " : " ", call);
  }
  return code;
}

constexpr const char* listed_step = R"(    const struct step *const step = &steps[next];
    const uint32_t first_row = step->first_row;
)";

constexpr const char* periodic_step = R"(    while (next >= period[1].first_step) period++;
    const uint32_t taken = next - period->first_step, entries = (uint32_t)(period[1].first_entry - period->first_entry);
    const uint32_t rounds = taken < entries ? 0 : taken / entries;
    const struct step *const step = &steps[period->first_entry + taken - rounds * entries];
    const uint32_t first_row = step->first_row + rounds * step->round_rows;
)";

std::string npu_step(std::string_view indent) {
  return fmt::format(
      "{0}status = serve_npu(context, memories, &payloads[steps[next].first_row], blocks);\n"
      "{0}if (context->npu_is_busy) break;\n",
      indent);
}

}  // namespace

std::string step_loop(const Module& module, bool has_context) {
  const Plan& plan = module.plan;
  const size_t cpu_task_count = cpu_tasks(module.program, plan).size();
  if (calls_npu(module) && cpu_task_count == 0)
    return fmt::format("  for (; status == 0 && next != end; next++) {{\n{}  }}\n", npu_step("    "));
  const std::vector<MemoryId> writable = writable_memories(plan);
  std::string addresses;
  if (std::ranges::any_of(writable, [&](MemoryId id) { return plan.memories[id].bytes > 0; })) {
    append(addresses,
           "    call.scratch = snug_writable(memories[{0}] + step->scratch);\n"
           "    call.state = snug_writable(memories[{0}] + task->state);\n",
           writable.size() > 1 ? "task->work_memory" : "0");
  }
  if (!plan.constants.empty()) {
    append(addresses, "    call.weights = memories[{}] + task->weights;\n",
           copies_by_cpu(module) ? "task->weights_memory" : "1");
  }
  std::string lookup = plan.periods.empty() ? listed_step : periodic_step;
  std::string ending = has_context ? hooks_after : "";
  if (module.program.pace) {
    append(lookup,
           "    if (step->task == {} && !await_rows(context, first_row + step->row_count, &status)) break;\n",
           paced_task(module));
    ending += "    publish(context, next + 1);\n";
  }
  return fmt::format(
      R"(  snug_call call = {{.memories = memories, .user = {}->user, .status = &status}};
{}  for (; status == 0 && next != end; next++) {{
{}{}{}    const struct task *task = &tasks[step->task];
    call.inputs = task->inputs;
    call.output = snug_writable(snug_row_in(memories, &task->output, first_row / task->fold));
{}    call.first_row = (int32_t)first_row;
    call.row_count = (int32_t)step->row_count;
    switch (step->task) {{
{}      default: break;
    }}
{}  }}
)",
      has_context ? "context" : "outer",
      plan.periods.empty() ? "" : "  const struct period *period = periods;\n", lookup,
      calls_npu(module)       ? fmt::format("    if (step->task == {}) {{\n{}      continue;\n    }}\n",
                                            cpu_task_count, npu_step("      "))
      : copies_by_cpu(module) ? "    serve_copies(context, memories, next);\n"
                              : "",
      has_context ? hooks_before : "", addresses, dispatch(module), ending);
}

Kernel as_function(const Module& module, const std::string& name, std::shared_ptr<const void> owner) {
  const std::string head = fmt::format(
      "int snug_{}(const snug_call *outer, const uint8_t **memories, size_t weights_offset)", name);
  Source source{.name = name,
                .declarations = head + ";\n",
                .callees = kernel_sources(module),
                .footprint = schedule_footprint(module)};
  source.own_file = [module, head, owner = std::move(owner)](const std::string& module_name) {
    Module named = module;
    named.name = module_name;
    const std::string function = fmt::format(
        "\n{} {{\n  int status = 0;\n  uint32_t next = 0;\n  const uint32_t end = {};\n"
        "{}{}  return *outer->status = status;\n}}\n",
        head, step_count(module),
        module.plan.constants.empty() ? "  (void)weights_offset;\n"
                                      : "  memories[1] = outer->weights + weights_offset;\n",
        step_loop(named, false));
    return banner(named, "a graph within a branch or a loop") +
           fmt::format("#include \"{}_kernels.h\"\n", module_name) + schedule_tables(named) +
           with_prefix(function, module_name);
  };

  std::vector<WeightPart> parts;
  for (const PlacedConstant& constant : module.plan.constants) {
    for (WeightPart part : constant.parts) {
      part.offset_bytes += constant.offset_bytes;
      parts.push_back(std::move(part));
    }
  }
  return {.name = name,
          .function = "snug_" + name,
          .source = std::make_shared<const Source>(std::move(source)),
          .weights = constants_image(module.plan),
          .scratch_bytes = module.plan.memories[arena_memory].bytes,
          .work = [cycles = total_cycles(module.plan)](CallShape) { return Work{.cycles = cycles}; },
          .weights_alignment_bytes = module.plan.memories[constant_memory].alignment_bytes,
          .weight_parts = std::move(parts)};
}

}  // namespace snugc

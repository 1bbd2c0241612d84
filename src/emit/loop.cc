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

std::string dispatch(const Module& module) {
  const std::vector<TaskId> tasks = cpu_tasks(module.program, module.plan);
  const std::vector<Port>& inputs = module.program.inputs;
  std::string code;
  for (size_t number = 0; number < tasks.size(); ++number) {
    if (const Kernel* kernel = kernel_of(module.program, module.plan, tasks[number])) {
      append(code, "      case {0}: {1}(&params{0}, &call); break;\n", number, kernel->function);
    } else {
      const auto input = std::ranges::find(inputs, module.program.tasks[tasks[number]].output, &Port::value) -
                         inputs.begin();
      append(code,
             "      case {0}: status = read_rows(context, {1}, &call, SNUG_INPUT{1}_ROW_BYTES); break;\n",
             number, input);
    }
  }
  return code;
}

std::string npu_step(std::string_view indent) {
  return fmt::format(
      "{0}status = serve_npu(context, memories, &payloads[step->first_row], blocks);\n"
      "{0}if (context->npu_is_busy) break;\n",
      indent);
}

}  // namespace

std::string step_loop(const Module& module, bool has_context) {
  const Plan& plan = module.plan;
  const size_t cpu_task_count = cpu_tasks(module.program, plan).size();
  if (calls_npu(module) && cpu_task_count == 0)
    return fmt::format("  for (; status == 0 && step != end; step++) {{\n{}  }}\n", npu_step("    "));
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
  return fmt::format(
      R"(  snug_call call = {{.memories = memories, .user = {}->user, .status = &status}};
  for (; status == 0 && step != end; step++) {{
{}{}    const struct task *task = &tasks[step->task];
    call.inputs = task->inputs;
    call.output = snug_writable(snug_row_in(memories, &task->output, step->first_row / task->fold));
{}    call.first_row = (int32_t)step->first_row;
    call.row_count = (int32_t)step->row_count;
    switch (step->task) {{
{}      default: break;
    }}
{}  }}
)",
      has_context ? "context" : "outer",
      calls_npu(module)       ? fmt::format("    if (step->task == {}) {{\n{}      continue;\n    }}\n",
                                            cpu_task_count, npu_step("      "))
      : copies_by_cpu(module) ? "    serve_copies(context, memories, (uint32_t)(step - steps));\n"
                              : "",
      has_context ? hooks_before : "", addresses, dispatch(module), has_context ? hooks_after : "");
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
        "\n{} {{\n  int status = 0;\n  const struct step *step = steps, *const end = steps + sizeof steps / "
        "sizeof *steps;\n{}{}  return *outer->status = status;\n}}\n",
        head,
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

// The C that hands command streams to Arm's core driver.
#include "ethos/npu.h"
#include "base/text.h"
#include "emit/parts.h"

namespace snugc {
namespace {

// In the order of the NPU's regions.
std::vector<MemoryId> regions_of(const Module& module) {
  if (module.program.npu->has_far_arena()) return {constant_memory, far_memory, arena_memory};
  return {constant_memory, arena_memory};
}

constexpr const char* driver_functions = R"(
/* Starts a payload, unless it is under way, and asks whether it has ended. */
static int serve_npu(snug_context *context, const uint8_t *const *memories, const struct payload *payload, bool blocks) {{
  if (!context->npu) {{
    struct ethosu_driver *const driver = ethosu_reserve_driver();
    if (!driver) return SNUG_ERROR_NPU;
    /* Without this, each call would reset the NPU. */
    if (ethosu_request_power(driver) != 0) {{
      ethosu_release_driver(driver);
      return SNUG_ERROR_NPU;
    }}
    context->npu = driver;
  }}
  if (!context->npu_is_busy) {{
{0}    if (ethosu_invoke_async(context->npu, memories[1] + payload->offset, (int)payload->bytes, context->npu_bases,
                            context->npu_sizes, {1}, context->user) != 0) {{
      return SNUG_ERROR_NPU;
    }}
  }}
  const int result = ethosu_wait(context->npu, blocks);
  context->npu_is_busy = result > 0;
{2}  return result < 0 ? SNUG_ERROR_NPU : 0;
}}

/* A run that is cut short leaves the NPU idle. */
static void end_run(snug_context *context) {{
  if (context->npu_is_busy) (void)ethosu_wait(context->npu, true);
  if (context->npu) {{
    ethosu_release_power(context->npu);
    ethosu_release_driver(context->npu);
  }}
  context->npu = NULL;
  context->npu_is_busy = 0;
  context->next_step = 0;
}}
)";

}  // namespace

std::string npu_macros(const Module& module) {
  if (!calls_npu(module)) return "";
  const ethos::Npu& npu = *module.program.npu;
  std::string code = fmt::format(R"(
/* For an {} in the memory mode {}. Simulated, never run on hardware.
 * Build Arm's driver with each NPU_X that a SNUG_NPU_X gives. They choose the port for the commands and for
 * each memory: 0 and 1 are AXI0, and 2 and 3 are AXI1. */
#define SNUG_NPU_QCONFIG {}
)",
                                 npu.name, comment_text(npu.memory_mode), npu.constants.port == 1 ? 2 : 1);
  int region = 0;
  for (const MemoryId id : regions_of(module)) {
    const Memory& memory = module.plan.memories[id];
    const int setting =
        2 * memory.spec.port + (id == constant_memory || (memory.spec.port == 0 && region == 2) ? 1 : 0);
    append(code, "#define SNUG_NPU_REGIONCFG_{} {} /* {} */\n", region++, setting, memory.name);
  }
  return code +
         "#define SNUG_ERROR_NPU (-5) /* the driver is missing, refused the commands, or reported a fault "
         "*/\n";
}

std::string npu_context_fields(const Module& module) {
  if (!calls_npu(module)) return "";
  return fmt::format(
      "  struct ethosu_driver *npu;\n  uint64_t npu_bases[{0}];\n  size_t npu_sizes[{0}];\n  int "
      "npu_is_busy;\n",
      regions_of(module).size());
}

std::string payload_list(const Module& module) {
  if (!calls_npu(module)) return "";
  std::vector<std::string> entries;
  entries.reserve(module.plan.payloads.size());
  for (const Payload& payload : module.plan.payloads)
    entries.push_back(fmt::format("{{{}, {}}}", payload.bytes.first, payload.bytes.size()));
  return fmt::format(R"(
/* The NPU's commands, among the constants. A step of task {} runs the payload that its `first_row` names. */
static const struct payload {{
  uint32_t offset, bytes;
}} payloads[] = {{
{}}};
)",
                     cpu_tasks(module.program, module.plan).size(), wrapped(entries));
}

std::string npu_functions(const Module& module) {
  const std::vector<MemoryId> regions = regions_of(module);
  std::string bases;
  for (size_t region = 0; region < regions.size(); ++region) {
    append(bases,
           "    context->npu_bases[{0}] = (uintptr_t)memories[{1}];\n    context->npu_sizes[{0}] = {2};\n",
           region, index_of(regions[region]), module.plan.memories[regions[region]].bytes);
  }
  return fmt::format(
      fmt::runtime(driver_functions), bases, regions.size(),
      regions.size() < 3
          ? ""
          : "  /* A driver that has a fast memory of its own puts that in its place. */\n"
            "  if (context->npu_bases[2] != (uintptr_t)memories[0]) return SNUG_ERROR_MEMORY;\n");
}

}  // namespace snugc

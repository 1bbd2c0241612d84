// How the generated code names each memory, and lets firmware put it in its place.
#include <algorithm>

#include "base/text.h"
#include "emit/parts.h"

namespace snugc {
namespace {

std::string macro_of(const Memory& memory) { return "SNUG_" + to_upper(memory.name); }

std::string placement_macros(const Memory& memory, int64_t alignment_bytes, bool owns_whole_lines) {
  const std::string macro = macro_of(memory);
  std::string code =
      fmt::format("#ifndef {0}_ALIGNMENT\n#define {0}_ALIGNMENT {1}\n#endif\n", macro, alignment_bytes);
  if (!memory.spec.section.empty())
    append(code, "#ifndef {0}_SECTION\n#define {0}_SECTION \"@section@\"\n#endif\n", macro);
  if (memory.kind == Memory::Kind::constants) {
    append(code, R"(#if !defined {0}_SECTION && defined TEENSYDUINO && defined __IMXRT1062__
#define {0}_SECTION ".progmem" /* there, other constants are copied to RAM */
#endif
)",
           macro);
  } else {
    append(code, "#define {}_ARRAY_BYTES {}\n", macro,
           round_up(std::max<int64_t>(memory.bytes, 1), owns_whole_lines ? alignment_bytes : 1));
  }
  append(code, R"(#if defined {0}_ATTRIBUTES
#elif !defined __GNUC__ && !defined __ICCARM__
#define {0}_ATTRIBUTES
#elif defined {0}_SECTION
#define {0}_ATTRIBUTES __attribute__((aligned({0}_ALIGNMENT), section({0}_SECTION)))
#else
#define {0}_ATTRIBUTES __attribute__((aligned({0}_ALIGNMENT)))
#endif
)",
         macro);
  return code;
}

}  // namespace

std::string memory_macros(const Module& module) {
  const Plan& plan = module.plan;
  const std::vector<MemoryId> writable = writable_memories(plan);
  std::string code = "/* All the RAM that the model uses, apart from the stack. */\n";
  int64_t alignment_bytes = 0;
  for (const MemoryId id : writable) {
    append(code, "#define {}_BYTES {}\n", macro_of(plan.memories[id]), plan.memories[id].bytes);
    alignment_bytes = std::max(alignment_bytes, plan.memories[id].start_alignment_bytes());
  }
  append(code,
         "#define SNUG_PERSISTENT_BYTES {} /* the part of it that must be kept between runs */\n"
         "#define SNUG_ALIGNMENT {} /* enough for each memory */\n",
         persistent_bytes(module.program), alignment_bytes);
  return with_prefix(code, module.name);
}

std::string placement_macros(const Module& module) {
  std::string text = with_prefix(
      fmt::format(R"(
/* Where each memory goes. Define its alignment, section or attributes first to override them.
 *   static uint8_t {0}[{1}_ARRAY_BYTES] {1}_ATTRIBUTES;
 * C has no empty arrays, so that size is 1 for a memory that the plan leaves unused. */
)",
                  module.plan.memories[arena_memory].name, macro_of(module.plan.memories[arena_memory])),
      module.name);
  for (const Memory& memory : module.plan.memories) {
    if (memory.kind == Memory::Kind::caller) continue;
    const int64_t alignment_bytes = memory.start_alignment_bytes();
    text +=
        replace_all(with_prefix(placement_macros(memory, alignment_bytes, calls_npu(module)), module.name),
                    "@section@", memory.spec.section);
  }
  return text;
}

std::string linker_fragment(const Module& module) {
  std::string aliases, sections;
  for (const Memory& memory : module.plan.memories) {
    if (memory.spec.section.empty()) continue;
    const std::string region = to_upper(module.name + "_" + memory.name);
    const std::string output = fmt::format(".{}_{}", module.name, memory.name);
    append(aliases, " *   REGION_ALIAS(\"{}\", <your region for {}>);\n", region, memory.name);
    append(sections, "\n{}{} : {{\n  *(\"{}\")\n", output,
           memory.kind == Memory::Kind::arena ? " (NOLOAD)" : "", memory.spec.section);
    if (const std::optional<Range>& addresses = memory.spec.addresses) {
      append(sections,
             "  ASSERT(ABSOLUTE(ADDR({0})) >= ABSOLUTE({1:#x}) && ABSOLUTE(.) <= ABSOLUTE({2:#x}),\n"
             "         \"{3} must be a region from {1:#x} to {2:#x}\");\n",
             output, addresses->first, addresses->end, region);
    }
    append(sections, "}} > {}\n", region);
  }
  if (sections.empty()) return "";
  return banner(module, "puts each memory in its place") + fmt::format(R"(
/* A linker gives a section that its script does not name to any RAM. So, after your script's MEMORY, write
{} * and within its SECTIONS, just before .bss,
 *   INCLUDE {}_memories.ld */
{})",
                                                                       aliases, module.name, sections);
}

MemoryId work_memory(const Module& module, TaskId task) {
  const MemoryId own = module.plan.bindings[task].value().work_memory;
  if (module.plan.memories[own].bytes > 0) return own;
  // It has no scratch and no state, but even an unused address must not be computed from NULL.
  for (const MemoryId id : writable_memories(module.plan)) {
    if (module.plan.memories[id].bytes > 0) return id;
  }
  return own;
}

}  // namespace snugc

// NAME_kernels.h, NAME_kernels.c and NAME_assembly.S or .c: only the kernels that the plan uses.
#include "base/text.h"
#include "emit/byte_order.h"
#include "emit/parts.h"
#include "kernels/thumb/inline_assembly.h"

namespace snugc {
namespace {

struct Collector {
  const std::string& module_name;
  bool inlines_assembly;
  KernelFiles files;

  void add(const Source& source) {
    const auto add_part = [&](std::string& file, const std::string& part) {
      if (!part.empty()) append(file, "\n/* ---- {} ---- */\n\n{}", source.name, part);
    };
    add_part(files.header, source.declarations);
    add_part(files.source, source.definitions);
    add_part(files.assembly, inlines_assembly ? thumb::inline_assembly(source) : source.assembly);
    files.interface += source.interface;
    if (!source.own_file) return;
    files.own_files.push_back(
        {fmt::format("{}_{}.c", module_name, source.name),
         [write = source.own_file, name = module_name](std::ostream& out) { out << write(name); }});
  }
};

}  // namespace

std::vector<SourceRef> kernel_sources(const Module& module) {
  std::vector<SourceRef> sources = {module.program.calling_convention};
  for (const TaskId task : cpu_tasks(module.program, module.plan)) {
    if (const Kernel* kernel = kernel_of(module.program, module.plan, task))
      sources.push_back(kernel->source);
  }
  return sources;
}

KernelFiles kernel_files(const Module& module) {
  Collector collector{module.name, module.inlines_assembly};
  for (const Source* source : with_all_needs(kernel_sources(module))) collector.add(*source);
  KernelFiles& files = collector.files;
  if (!module.plan.constants.empty() && !module.weights.in_file) {
    append(files.header, R"(
/* ---- weights ---- */

union snug_weights {{
  uint8_t bytes[{}];
  uint32_t words[{}];
}};
extern const union snug_weights snug_weights;
)",
           module.plan.memories[constant_memory].bytes,
           ceil_div(module.plan.memories[constant_memory].bytes, word_bytes));
  }
  files.header = fmt::format(
      "#ifndef SNUG_KERNELS_H_INCLUDED\n#define SNUG_KERNELS_H_INCLUDED\n\n#define SNUG_OFFSET_TYPE "
      "{}\n{}{}{}\n#endif\n",
      offset_type(module).name, has_band_periods(module) ? "#define SNUG_HAS_PERIODS\n" : "",
      byte_order_macros(module), files.header);

  const auto finished = [&](const std::string& code, const char* purpose, const std::string& start) {
    return code.empty() ? code : banner(module, purpose) + start + with_prefix(code, module.name);
  };
  files.interface = with_prefix(files.interface, module.name);
  files.header = finished(files.header, "what the model's own files share",
                          files.interface.empty() ? "" : fmt::format("#include \"{}.h\"\n\n", module.name));
  const std::string include = fmt::format("#include \"{}_kernels.h\"\n", module.name);
  files.source = finished(files.source, "the kernels", include);
  files.assembly =
      finished(files.assembly, "the inner loops of the kernels", module.inlines_assembly ? include : "");
  return std::move(files);
}

}  // namespace snugc

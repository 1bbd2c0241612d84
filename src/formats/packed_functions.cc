#include "formats/packed_functions.h"

#include "base/text.h"
#include "emit/c_text.h"

namespace snugc {
namespace {

constexpr const char* convention = R"(
/* DLPack's tensor and TVM's argument, as they lie in memory. */
typedef struct {
  void *data;
  int32_t device_type, device_id, rank;
  uint8_t type_code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides;
  uint64_t byte_offset;
} snug_dl_tensor;

typedef union {
  int64_t integer;
  void *handle;
} snug_tvm_value;

typedef int32_t snug_packed_function(void *arguments, int32_t *type_codes, int32_t count, void *result,
                                     int32_t *result_code, void *resource);

/* Whether each argument is an aligned tensor of the right size. */
static int unpack(const uint8_t **memories, const snug_tvm_value *arguments, const int64_t *sizes, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    const snug_dl_tensor *tensor = arguments[i].handle;
    int64_t bytes = (tensor->bits * tensor->lanes + 7) / 8;
    for (int32_t axis = 0; axis < tensor->rank; axis++) bytes *= tensor->shape[axis];
    memories[i] = (const uint8_t *)tensor->data + tensor->byte_offset;
    if (bytes != sizes[i] || (uintptr_t)memories[i] % 4 != 0) return 0;
  }
  return 1;
}
)";

std::string function_text(const Module& module, const PackedFunction& function) {
  const Program& program = module.program;
  const Task& task = program.tasks[function.cascade->tasks[0]];
  const Kernel& kernel = *kernel_of(program, module.plan, function.cascade->tasks[0]);
  std::vector<std::string> sizes, inputs, bands;
  for (const Operand& input : task.inputs) {
    inputs.push_back(initializer(Fields{{"row_bytes", input.row_bytes <= UINT32_MAX ? input.row_bytes : 0},
                                        {"memory", sizes.size()}}));
    sizes.push_back(std::to_string(program.values[input.value].size_bytes()));
  }
  std::string addresses;
  const auto add = [&](int64_t bytes, const char* name, bool is_written = true) {
    if (bytes == 0) return;
    append(addresses, "  {} = {}(memories[{}]);\n", name, is_written ? "snug_writable" : "", sizes.size());
    sizes.push_back(std::to_string(bytes));
  };
  add(kernel.weights.size_bytes(), "call.weights", false);
  add(program.values[task.output].size_bytes(), "uint8_t *const output");
  add(kernel.scratch_bytes, "call.scratch");
  add(task.state_bytes, "call.state");
  for (const Step& step : function.cascade->steps)
    bands.push_back(fmt::format("{{{}, {}}}", step.rows.first, step.rows.size()));

  const std::string code = fmt::format(R"(static const {0}_params @name@_params = {{
{1}}};

int32_t @name@(void *arguments, int32_t *type_codes, int32_t count, void *result, int32_t *result_code,
    void *resource) {{
  static const int64_t sizes[] = {{{2}}};
  static const snug_rows inputs[] = {{
{3}  }};
  static const int32_t bands[][2] = {{
{4}  }};
  const uint8_t *memories[{5}];
  int status = 0;
  snug_call call = {{.memories = memories, .inputs = inputs, .status = &status}};
  (void)type_codes, (void)result, (void)result_code, (void)resource;
  if (count != {5} || !unpack(memories, arguments, sizes, count)) return -1;
{6}  for (size_t i = 0; status == 0 && i < sizeof bands / sizeof *bands; i++) {{
    call.first_row = bands[i][0];
    call.row_count = bands[i][1];
    call.output = output + (size_t)(call.first_row / {7}) * {8};
    {0}(&@name@_params, &call);
  }}
  return status;
}}
)",
                                       kernel.function, wrapped(initializers(kernel.parameters)),
                                       join(sizes, ", "), wrapped(inputs, 6), wrapped(bands, 6), sizes.size(),
                                       addresses, task.fold, program.values[task.output].row_bytes);
  return fmt::format("\n/* \"{}\", {} */\n", comment_text(task.name), kernel.name) +
         replace_all(with_prefix(code, module.name), "@name@", function.name);
}

// What TVM's C runtime looks functions up in. The names follow their count, which takes two bytes.
std::string registry(const Module& module, const std::string& prefix,
                     const std::vector<PackedFunction>& functions) {
  std::string names, addresses;
  for (const PackedFunction& function : functions) {
    append(names, "\n    \"{}\\0\"", function.name);
    append(addresses, "    {},\n", function.name);
  }
  return fmt::format(R"(
/* For TVM's C runtime. A program can have only one. */
#ifndef {0}_NO_SYSTEM_LIB
static {1}_packed_function *const functions[] = {{
{2}}};
static const struct {{
  const char *names;
  {1}_packed_function *const *functions;
}} registry = {{"\{3:03o}\{4:03o}"{5}, functions}};
static const void *const system_library = &registry;

const void *TVMSystemLibEntryPoint(void) {{ return &system_library; }}
#endif
)",
                     to_upper(prefix), module.name, addresses, functions.size() % 256, functions.size() / 256,
                     names);
}

}  // namespace

std::vector<GeneratedFile> packed_code(const Module& module, const std::string& prefix,
                                       const std::vector<PackedFunction>& functions) {
  Module with_parameters = module;
  with_parameters.weights.in_file = true;
  std::string interface;
  std::vector<GeneratedFile> files = emit_kernels(with_parameters, interface);
  if (!interface.empty()) {
    files.push_back(text_file(module.name + ".h",
                              banner(module, "the custom operators") +
                                  fmt::format("#ifndef {0}_H_INCLUDED\n#define {0}_H_INCLUDED\n#include "
                                              "<stddef.h>\n#include <stdint.h>\n{1}#endif\n",
                                              to_upper(module.name), interface)));
  }
  std::string text = banner(module, "the operators, for TVM's graph executor") +
                     fmt::format("#include \"{}_kernels.h\"\n", module.name) +
                     with_prefix(convention, module.name);
  for (const PackedFunction& function : functions) text += function_text(module, function);
  files.insert(files.begin(),
               text_file(module.name + "_operators.c", text + registry(module, prefix, functions)));
  return files;
}

}  // namespace snugc

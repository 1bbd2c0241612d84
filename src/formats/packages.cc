#include "formats/packages.h"

#include <algorithm>

#include "base/text.h"
#include "emit/c_text.h"
#include "emit/parts.h"
#include "formats/cmsis_pack.h"
#include "formats/standalone.h"

namespace snugc {
namespace {

GeneratedFile marked(std::string name, const std::string& text) {
  return text_file(std::move(name), fmt::format("# {}. Do not edit.\n{}", generated_mark, text));
}

void add_zephyr(const Module& module, std::vector<GeneratedFile>& files) {
  const std::string symbol = "SNUGC_" + to_upper(module.name);
  files.push_back(marked("CMakeLists.txt", fmt::format(R"(if(CONFIG_{})
  zephyr_library_named({})
  zephyr_library_sources({})
  zephyr_include_directories(.)
endif()
)",
                                                       symbol, module.name, join(source_names(files), " "))));
  files.push_back(
      marked("Kconfig", fmt::format("config {}\n\tbool \"The neural network {}\"\n\tdefault y\n{}{}", symbol,
                                    module.name, module.target.cpu->needs_fpu ? "\tselect FPU\n" : "",
                                    needs_libm(module) ? "\tselect REQUIRES_FULL_LIBC\n" : "")));
  files.push_back(marked("zephyr/module.yml",
                         fmt::format("name: {}\nbuild:\n  cmake: .\n  kconfig: Kconfig\n", module.name)));
}

void add_esp_idf(const Module& module, std::vector<GeneratedFile>& files) {
  const Cpu& cpu = *module.target.cpu;
  const std::string check = cpu.esp_idf_chips.empty()
                                ? ""
                                : fmt::format(R"(
if(NOT CMAKE_BUILD_EARLY_EXPANSION AND NOT IDF_TARGET MATCHES "^({})$")
  message(FATAL_ERROR "The model {} was compiled for {}, and this project is for ${{IDF_TARGET}}. "
                      "Compile it again with another --target.")
endif()
)",
                                              join(cpu.esp_idf_chips, "|"), module.name, cpu.name);
  files.push_back(
      marked("CMakeLists.txt", fmt::format("{}idf_component_register(SRCS {} INCLUDE_DIRS .)\n"
                                           "target_compile_options(${{COMPONENT_LIB}} PRIVATE -O2)\n",
                                           check, join(source_names(files), " "))));
  files.push_back(marked("idf_component.yml",
                         fmt::format("description: The neural network {}\nversion: 1.0.0\n", module.name)));
}

std::string sketch(const Module& module) {
  const Program& program = module.program;
  std::string memories, settings, fills;
  for (const MemoryId id : writable_memories(module.plan)) {
    const std::string& name = module.plan.memories[id].name;
    if (module.plan.memories[id].bytes == 0) continue;
    append(memories, "static uint8_t model_{0}[SNUG_{1}_BYTES] SNUG_{1}_ATTRIBUTES;\n", name, to_upper(name));
    append(settings, "  context.{0} = model_{0};\n", name);
  }
  const auto add_port = [&](const Port& port, std::string_view side, size_t index) {
    if (module.plan.memories[module.plan.storage[port.value].value().memory].kind != Memory::Kind::caller)
      return;
    append(memories, "static uint32_t {0}{1}[(SNUG_{2}{1}_BYTES + 3) / 4];\n", side, index,
           to_upper(std::string(side)));
    append(settings, "  context.{0}s[{1}] = {0}{1};\n", side, index);
  };
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    add_port(program.inputs[index], "input", index);
    if (!program.inputs[index].row_axis)
      append(fills, "  memset(snug_input(&context, {0}), 0, SNUG_INPUT{0}_BYTES);  // your data\n", index);
  }
  for (size_t index = 0; index < program.outputs.size(); ++index)
    add_port(program.outputs[index], "output", index);
  if (program.pace)
    fills +=
        "  // This waits for a frame. Your sensor's interrupt calls snug_row_place() and snug_row_done().\n";
  if (streams_output(module))
    settings +=
        "  context.write_row = [](void *, int, int, const void *) { return 0; };  // take a row of the "
        "result\n";
  if (streams_input(module))
    settings +=
        "  context.read_row = [](void *, int, int, void *) { return 0; };  // copy a row of your data\n";
  if (module.weights.in_file)
    settings += "  context.weights = NULL;  // wherever you keep the weights file\n";
  return banner(module, "runs the model and prints its time") +
         fmt::format("#include <{}.h>\n\n", module.name) +
         with_prefix(fmt::format(R"({}static snug_context context;

void setup() {{
  Serial.begin(115200);
{}  if (snug_init(&context) != 0) Serial.println("cannot start the model");
}}

void loop() {{
{}  const unsigned long start = micros();
  if (snug_run(&context) == 0) Serial.println(micros() - start);
}}
)",
                                 memories, settings, fills),
                     module.name);
}

// As both Arduino and PlatformIO lay out a library.
void arrange_as_library(const Module& module, std::vector<GeneratedFile>& files) {
  for (GeneratedFile& file : files) {
    // Some cores give the assembler no CPU.
    if (file.name.ends_with("_assembly.S"))
      file = text_file(module.name + "_assembly.c", assembly_in_c(text_of(file)));
    file.name.insert(0, file.name.ends_with(".weights") || file.name.ends_with(".ld") ? "extras/" : "src/");
  }
  files.push_back(text_file("examples/run/run.ino", sketch(module)));
}

void add_arduino(const Module& module, std::vector<GeneratedFile>& files) {
  arrange_as_library(module, files);
  files.push_back(marked("library.properties", fmt::format(R"(name={0}
version=1.0.0
author=snugc
maintainer=snugc
sentence=The neural network {0}.
paragraph=It needs a 32-bit board, and was compiled for {1}.
category=Data Processing
url=
architectures=*
includes={0}.h
)",
                                                           module.name, module.target.cpu->name)));
}

// It names no licence, since the weights keep the terms of their model.
void add_platformio(const Module& module, std::vector<GeneratedFile>& files) {
  arrange_as_library(module, files);
  files.push_back(text_file("library.json", fmt::format(R"({{
  "name": "{0}",
  "version": "1.0.0",
  "description": "The neural network {0}, compiled by snugc for {1}.",
  "keywords": ["machine-learning", "neural-network"],
  "frameworks": "*",
  "platforms": "*",
  "headers": "{0}.h",
  "build": {{"unflags": "-Os", "flags": "-O2"}}
}}
)",
                                                        module.name, module.target.cpu->name)));
}

}  // namespace

std::vector<GeneratedFile> packaged(const Module& module, FormatOptions::Package package,
                                    const std::vector<GeneratedFile>& added) {
  using enum FormatOptions::Package;
  std::vector<GeneratedFile> files = emit_c(module, added);
  if (module.inlines_assembly)
    std::erase_if(files, [](const GeneratedFile& file) { return file.name.ends_with("_weights.S"); });
  if (package == cmake) return files;
  std::erase_if(files, [](const GeneratedFile& file) { return file.name == "CMakeLists.txt"; });
  if (package == zephyr) add_zephyr(module, files);
  if (package == esp_idf) add_esp_idf(module, files);
  if (package == arduino) add_arduino(module, files);
  if (package == platformio) add_platformio(module, files);
  if (package == cmsis_pack) files.push_back(pack_description(module, files));
  return files;
}

}  // namespace snugc

#include "emit/emit.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/c_names.h"
#include "base/error.h"
#include "base/text.h"
#include "emit/parts.h"

namespace snugc {

GeneratedFile text_file(std::string name, std::string text) {
  return {std::move(name), [text = std::move(text)](std::ostream& out) { out << text; }};
}

std::string text_of(const GeneratedFile& file) {
  std::ostringstream text;
  file.write(text);
  return std::move(text).str();
}

void write_bytes(std::ostream& out, const Constant& constant) {
  for (int64_t at = 0; at < constant.size_bytes(); at += constant_piece_bytes) {
    const std::vector<char> piece =
        constant.elements<char>(at, std::min(constant_piece_bytes, constant.size_bytes() - at));
    out.write(piece.data(), std::ssize(piece));
  }
}

std::string banner(const Module& module, std::string_view purpose) {
  // Updatable code serves every retraining.
  const std::optional<uint64_t> hash = module.weights.updatable ? std::nullopt : module.graph.hash;
  return fmt::format(
      "/* {}: {}. Do not edit. */\n"
      "/* snugc " SNUGC_VERSION
      "{}.\n"
      " * SPDX-License-Identifier: Apache-2.0\n"
      " * That is the licence of the code. The weights keep the terms of their model. */\n",
      generated_mark, purpose, hash ? fmt::format(", from the model whose XXH3 hash is {:016x}", *hash) : "");
}

int principal_operator(const Module& module, const Task& task) {
  return index_of(module.graph.nodes[task.nodes.back()].origins.at(0));
}

bool streams_input(const Module& module) {
  return std::ranges::any_of(module.program.inputs, [&](const Port& port) {
    return port.row_axis && !module.program.is_paced(port.value);
  });
}

bool has_external_io(const Module& module) {
  return std::ranges::any_of(module.plan.memories,
                             [](const Memory& memory) { return memory.kind == Memory::Kind::caller; });
}

std::optional<std::string> module_name_fault(std::string_view name) {
  constexpr size_t most_characters = 64;
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || name.size() > most_characters ||
      std::isalpha(static_cast<unsigned char>(name[0])) == 0 || !std::ranges::all_of(name, is_allowed)) {
    return fmt::format("the name '{}' must be a letter, followed by up to {} letters, digits or underscores",
                       printable(name), most_characters - 1);
  }
  // What the generated code includes, and what glibc and newlib include from there.
  for (const char* header : {"STDDEF", "STDINT", "STRING", "MATH", "FEATURES", "STRINGS", "NEWLIB"}) {
    if (to_upper(std::string(name)) != header) continue;
    return fmt::format("the name '{0}' would hide the C library's {0}.h", name);
  }
  for (const char* target :
       {"all", "clean", "help", "install", "preinstall", "edit_cache", "rebuild_cache"}) {
    if (name == target) return fmt::format("the name '{}' is that of a target of CMake's own", name);
  }
  return std::nullopt;
}

void check_module_name(std::string_view name) {
  if (const std::optional<std::string> fault = module_name_fault(name)) fail(Fault::invalid, "{}", *fault);
}

std::vector<std::string> port_identifiers(const Module& module, const std::vector<Port>& ports,
                                          std::string_view side, PortNames source) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const Port& port : ports) {
    const Tensor& tensor = module.graph.tensors[port.tensor];
    names.push_back(source == PortNames::of_signature ? tensor.port_name() : tensor.name);
  }
  return identifiers_for(names, side);
}

std::vector<std::string> source_names(const std::vector<GeneratedFile>& files) {
  std::vector<std::string> names;
  for (const GeneratedFile& file : files) {
    if (file.name.ends_with(".c") || file.name.ends_with("_assembly.S")) names.push_back(file.name);
  }
  return names;
}

bool needs_libm(const Module& module) {
  return std::ranges::any_of(with_all_needs(kernel_sources(module)), &Source::calls_libm);
}

GeneratedFile cmake_lists(const std::string& name, const std::vector<GeneratedFile>& files, bool needs_libm,
                          bool needs_npu_driver) {
  const std::vector<std::string> sources = source_names(files);
  std::string text = fmt::format(R"(# {0}. Do not edit.
# Use it with add_subdirectory() and target_link_libraries(firmware PRIVATE {1}).
cmake_minimum_required(VERSION 3.13)
project({1} LANGUAGES C)

add_library({1} STATIC {2})
target_include_directories({1} PUBLIC ${{CMAKE_CURRENT_SOURCE_DIR}})
target_compile_features({1} PRIVATE c_std_99)
)",
                                 generated_mark, name, join(sources, " "));
  if (std::ranges::count(sources, name + "_assembly.S") > 0) {
    append(text,
           "# The C compiler assembles it, so that it gets the firmware's CPU flags.\n"
           "set_source_files_properties({}_assembly.S PROPERTIES LANGUAGE C COMPILE_OPTIONS "
           "\"-xassembler-with-cpp\")\n",
           name);
  }
  if (needs_libm)
    append(text,
           "if(NOT MSVC AND NOT CMAKE_C_COMPILER_ID MATCHES \"^(IAR|ARM)\")\n  target_link_libraries({} "
           "PUBLIC m)\nendif()\n",
           name);
  if (needs_npu_driver)
    append(text,
           "# Arm's driver for the Ethos-U defines this target.\ntarget_link_libraries({} PUBLIC "
           "ethosu_core_driver)\n",
           name);
  return text_file("CMakeLists.txt", std::move(text));
}

std::string cmake_library(const std::string& lists, const std::string& name) {
  const size_t start = lists.find(fmt::format("\nadd_library({} STATIC ", name));
  return start == std::string::npos ? ""
                                    : lists.substr(start, lists.find("\nadd_library(", start + 1) - start);
}

std::vector<GeneratedFile> emit_kernels(const Module& module, std::string& interface) {
  KernelFiles kernels = kernel_files(module);
  interface = std::move(kernels.interface);
  std::vector<GeneratedFile> files = {text_file(module.name + "_kernels.h", std::move(kernels.header))};
  if (!kernels.source.empty())
    files.push_back(text_file(module.name + "_kernels.c", std::move(kernels.source)));
  if (!kernels.assembly.empty())
    files.push_back(text_file(module.name + (module.inlines_assembly ? "_assembly.c" : "_assembly.S"),
                              std::move(kernels.assembly)));
  files.insert(files.end(), kernels.own_files.begin(), kernels.own_files.end());
  return files;
}

std::vector<GeneratedFile> emit_c(const Module& module, const std::vector<GeneratedFile>& added) {
  std::string interface;
  std::vector<GeneratedFile> files = emit_kernels(module, interface);
  files.insert(files.begin(), {text_file(module.name + ".h", api_header(module, interface)),
                               text_file(module.name + ".c", api_source(module))});
  if (module.weights.in_file) {
    const std::vector<GeneratedFile> bound = files_with_weights(module, files);
    files.erase(files.begin() + 1);
    files.insert(files.end(), bound.begin(), bound.end());
  } else if (!module.plan.constants.empty()) {
    files.push_back(
        {module.name + "_weights.c", [module](std::ostream& out) { write_weights(out, module); }});
  }
  if (std::string script = linker_fragment(module); !script.empty())
    files.push_back(text_file(module.name + "_memories.ld", std::move(script)));
  files.insert(files.end(), added.begin(), added.end());
  files.push_back(cmake_lists(module.name, files, needs_libm(module), calls_npu(module)));
  return files;
}

}  // namespace snugc

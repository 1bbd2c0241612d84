#include "formats/formats.h"

#include <algorithm>
#include <set>

#include "base/c_names.h"
#include "base/error.h"
#include "base/text.h"
#include "compiler/output.h"
#include "formats/cmsis_pack.h"
#include "formats/graph_executor.h"
#include "formats/mlf.h"
#include "formats/packages.h"

namespace snugc {
namespace {

using Format = FormatOptions::Format;
using Package = FormatOptions::Package;
using Pools = FormatOptions::Pools;

void refuse_if(bool holds, std::string_view cause) {
  if (holds) fail(Fault::invalid, "{}", cause);
}

void check_combination(const CompileOptions& options, const FormatOptions& format) {
  const bool is_tvm = format.format == Format::mlf || format.graph_executor;
  refuse_if(options.target.npu && (is_tvm || format.package != Package::cmake),
            "--npu goes with --format c or tflite, and with no --package or --executor");
  refuse_if(is_tvm && format.package != Package::cmake, "--package goes with --format c and --executor aot");
  refuse_if(is_tvm && options.lowering.stream_inputs,
            "TVM's interface has no way to stream an input; with --external-io, --image takes whole frames");
  refuse_if(is_tvm && options.lowering.stream_outputs, "TVM's interface has no way to stream an output");
  refuse_if(is_tvm && options.weights.in_file,
            "TVM's interface has no weights file; --executor graph writes a .params file");
  refuse_if(format.pools != Pools::internal && (format.format != Format::mlf || format.graph_executor),
            "--pools goes with --format mlf and --executor aot");
  refuse_if(format.pools == Pools::caller_io && options.planning.external_io,
            "--pools caller-io contradicts --external-io");
  refuse_if(format.format == Format::mlf && to_lower(options.name) != options.name,
            "a module of an archive needs a name in lower case");
  refuse_if(format.graph_executor &&
                std::ranges::count(options.target.hierarchy.memories, false, &MemorySpec::read_only) > 1,
            "the graph executor has one memory, and this target has several");
  refuse_if(format.package == Package::esp_idf && !options.target.cpu->has_esp_idf,
            "no chip of ESP-IDF has this CPU; use --target esp32s3, esp32, rv32imc or portable");
  if (format.package == Package::cmsis_pack) check_pack(options.name, *options.target.cpu);
}

std::vector<GeneratedFile> loose_files(const Compilation& model, const FormatOptions& format,
                                       const std::vector<GeneratedFile>& added) {
  if (!format.graph_executor) return packaged(model.module(), format.package, added);
  const std::string& name = model.options.name;
  GraphFiles graph = graph_files(model.module(), name);
  std::vector<GeneratedFile> files = std::move(graph.code);
  files.insert(files.end(),
               {text_file(name + ".graph.json", graph.json), {name + ".params", graph.write_params}});
  files.push_back(cmake_lists(name, files, needs_libm(model.module())));
  return files;
}

}  // namespace

std::string default_name(const FormatOptions& format, const std::filesystem::path& model) {
  constexpr size_t most_characters = 48;
  if (format.format == Format::mlf) return "default";
  if (format.package != Package::arduino && format.package != Package::zephyr &&
      format.package != Package::platformio)
    return "net";
  std::string name = to_lower(sanitized(model.stem().string())).substr(0, most_characters);
  const bool is_taken =
      name == "net" || name == "arduino" || name == "zephyr" || name == "app" || name == "kernel";
  return is_taken || module_name_fault(name) ? "model_" + name : name;
}

void check_model(const Graph& graph, const FormatOptions& format) {
  if (format.graph_executor && !graph.states.empty())
    fail(Fault::unsupported, "the model has state, and TVM's graph executor keeps none between runs");
}

CompileOptions options_for(CompileOptions options, const FormatOptions& format) {
  check_combination(options, format);
  std::vector<MemorySpec>& memories = options.target.hierarchy.memories;
  if (format.graph_executor) {
    options.planning.cascades = false;
    options.planning.external_io = options.planning.whole_storages = true;
    // Its weights are tensors like any other, so there is nothing to copy them from.
    for (MemorySpec& memory : memories) {
      if (memory.read_only) memory = {memory.name, true, memory.size_bytes};
    }
  } else if (format.format == Format::mlf) {
    options.planning.external_io = format.pools != Pools::caller_io;
    for (MemorySpec& memory : memories) {
      if (memory.section.empty()) memory.section = memory.read_only ? ".rodata.tvm" : ".bss.noinit.tvm";
    }
  } else if (format.package == Package::zephyr) {
    for (MemorySpec& memory : memories) {
      if (memory.section == ".dtcm") memory.section = ".dtcm_noinit";  // which its linker script places
    }
  } else if (format.package == Package::cmsis_pack) {
    options.inlines_assembly = true;  // a pack serves every compiler
  }
  return options;
}

Report write_models(std::span<const Compilation> models, const FormatOptions& format,
                    const std::filesystem::path& directory, const std::vector<GeneratedFile>& added) {
  refuse_if(models.size() > 1 && format.format != Format::mlf, "only --format mlf takes several models");
  std::vector<Report> reports;
  std::set<std::string> names;
  FileStamps inputs;
  for (const Compilation& model : models) {
    inputs.insert(inputs.end(), model.imported.files.begin(), model.imported.files.end());
    if (!names.insert(model.options.name).second)
      fail(Fault::invalid, "two modules are called '{}'", model.options.name);
    reports.push_back(report_of(model));
    reports.back().files.clear();
  }
  std::vector<GeneratedFile> files = format.format == Format::mlf
                                         ? std::vector{model_library(models, reports, format)}
                                         : loose_files(models[0], format, added);
  for (size_t index = 1; index < reports.size(); ++index)
    files.push_back(text_file(fmt::format("report_{}.json", reports[index].name), to_json(reports[index])));
  for (const GeneratedFile& file : files) reports[0].files.push_back(file.name);
  replace_generated_files(directory, std::move(files), to_json(reports[0]), inputs);
  return std::move(reports[0]);
}

}  // namespace snugc

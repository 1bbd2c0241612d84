#include "formats/mlf.h"

#include <array>
#include <chrono>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/c_names.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/graph_executor.h"
#include "formats/standalone.h"
#include "formats/tar.h"
#include "formats/tvm_interface.h"
#include "ops/ops.h"

namespace snugc {
namespace {

using Json = nlohmann::json;  // sorts its keys, as TVM does

constexpr int cpu_device = 1;

int64_t export_time_seconds() {
  constexpr int64_t year_10000_seconds = 253'402'300'800;
  const char* variable = std::getenv("SOURCE_DATE_EPOCH");
  const std::string_view text = variable == nullptr || *variable == '\0' ? "0" : variable;
  const int64_t seconds = number_in<int64_t>(text).value_or(-1);
  if (seconds < 0 || seconds >= year_10000_seconds)
    fail(Fault::invalid, "SOURCE_DATE_EPOCH must be a number of seconds, not '{}'", printable(text));
  return seconds;
}

std::string date_text(int64_t seconds) {
  const std::chrono::sys_seconds time{std::chrono::seconds(seconds)};
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

// Readers find a struct's member by sanitising the key, so a name that needed more repair gives way to it.
Json ports_json(const Module& module, const std::vector<Port>& ports, const char* side,
                int64_t& total_bytes) {
  const std::vector<std::string> members = port_identifiers(module, ports, side);
  Json json = Json::object();
  for (size_t index = 0; index < ports.size(); ++index) {
    const Tensor& tensor = module.graph.tensors[ports[index].tensor];
    const bool is_usable = sanitized(tensor.name) == members[index] && printable(tensor.name) == tensor.name;
    json[is_usable ? tensor.name : members[index]] = {{"dtype", name_of(tensor.type)},
                                                      {"size", tensor.size_bytes()}};
    total_bytes += tensor.size_bytes();
  }
  return json;
}

Json module_json(const Module& module, const Report& report, const std::vector<GraphFunction>& functions) {
  int64_t io_bytes = 0;
  Json main = {{"device", cpu_device},
               {"workspace_size_bytes", report.ram_bytes()},
               {"constants_size_bytes", report.memories.back().bytes},
               {"inputs", ports_json(module, module.program.inputs, "input", io_bytes)},
               {"outputs", ports_json(module, module.program.outputs, "output", io_bytes)}};
  main["io_size_bytes"] = io_bytes;
  Json operators = Json::array();
  for (const GraphFunction& function : functions) {
    const Json workspace = {{"device", cpu_device}, {"workspace_size_bytes", function.scratch_bytes}};
    operators.push_back({{"function_name", function.name}, {"workspace", Json::array({workspace})}});
  }
  return {{"model_name", report.name},
          {"style", "full-model"},
          {"target", Json::array({module.target.cpu->tvm_target})},
          {"memory", {{"functions", {{"main", Json::array({main})}, {"operator_functions", operators}}}}}};
}

struct Part {
  Json metadata;
  std::vector<GeneratedFile> sources;
  std::vector<GeneratedFile> others;
};

Part aot_part(const Module& module, const Report& report, FormatOptions::Pools pools) {
  std::vector<GraphFunction> functions;
  for (size_t index = 0; index < report.operators.size(); ++index) {
    const OperatorReport& op = report.operators[index];
    if (op.band_rows > 0)
      functions.push_back(
          {fmt::format("tvmgen_{}_fused_{}_{}", report.name, sanitized(op.type), index), op.scratch_bytes});
  }
  const TvmInterface interface = tvm_interface(module, report.name, pools);
  const GeneratedFile header = text_file(fmt::format("tvmgen_{}.h", report.name), interface.header);
  std::vector<GeneratedFile> files = emit_c(module);
  files.insert(files.begin(), {header, text_file("run.c", interface.source)});
  Part part{module_json(module, report, functions), standalone_sources(files)};
  part.metadata["executors"] = Json::array({"aot"});
  part.metadata["external_dependencies"] = Json::array();
  part.others = {
      {"codegen/host/include/" + header.name, header.write},
      {fmt::format("parameters/{}.params", report.name), [](std::ostream& out) { write_params(out, {}); }}};
  return part;
}

Part graph_part(const Module& module, const Report& report) {
  const GraphFiles graph = graph_files(module, report.name);
  Part part{module_json(module, report, graph.functions), standalone_sources(graph.code)};
  part.metadata["executors"] = Json::array({"graph"});
  Json& ids = part.metadata["memory"]["sids"];
  for (const GraphStorage& storage : graph.storages) {
    ids.push_back({{"storage_id", ids.size()}, {"size_bytes", storage.bytes}});
    if (!storage.binding.empty()) ids.back()["input_binding"] = storage.binding;
  }
  part.others = {text_file(fmt::format("executor-config/graph/{}.graph", report.name), graph.json),
                 {fmt::format("parameters/{}.params", report.name), graph.write_params}};
  return part;
}

}  // namespace

GeneratedFile model_library(std::span<const Compilation> models, std::span<const Report> reports,
                            const FormatOptions& format) {
  const int64_t time_seconds = export_time_seconds();
  Json metadata = {{"version", 7}};
  std::vector<GeneratedFile> members;
  for (size_t index = 0; index < models.size(); ++index) {
    const std::string& name = reports[index].name;
    Module module = models[index].module();
    module.name = fmt::format("tvmgen_{}_net", name);
    Part part = format.graph_executor ? graph_part(module, reports[index])
                                      : aot_part(module, reports[index], format.pools);
    part.metadata["export_datetime"] = date_text(time_seconds);
    metadata["modules"][name] = std::move(part.metadata);
    for (size_t number = 0; number < part.sources.size(); ++number)
      members.push_back(
          {fmt::format("codegen/host/src/{}_lib{}.c", name, number), part.sources[number].write});
    members.insert(members.end(), part.others.begin(), part.others.end());
    members.push_back(text_file(fmt::format("src/{}.relay", name),
                                "// No Relay was involved. This is snugc's graph.\n// " +
                                    replace_all(to_text(models[index].graph), "\n", "\n// ") + "\n"));
  }
  members.insert(members.begin(), text_file("metadata.json", metadata.dump(2, ' ', true)));
  members.push_back({"runtime/include/"});
  return {reports[0].name + ".tar",
          [members, time_seconds](std::ostream& out) { write_tar(out, members, time_seconds); }};
}

}  // namespace snugc

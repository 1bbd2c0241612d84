#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/command.h"
#include "kernels/backend.h"
#include "report/table.h"
#include "target/target.h"

namespace snugc {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const std::optional<Tool>& tool) {
  if (!tool) return nullptr;
  Json command = tool->flags;
  command.insert(command.begin(), tool->program);
  return command;
}

Json json_of(const Target& target) {
  const Cpu& cpu = *target.cpu;
  Json backends = Json::array(), memories = Json::array();
  for (const Backend* backend : cpu.backends) {
    if (backends.empty() || backends.back() != backend->name) backends.push_back(backend->name);
  }
  for (const MemorySpec& memory : target.hierarchy.memories) {
    memories.push_back({{"name", memory.name},
                        {"writable", !memory.read_only},
                        {"bytes", memory.size_bytes ? Json(*memory.size_bytes) : Json()}});
  }
  return {{"name", target.name},
          {"cpu", cpu.name},
          {"clock_hz", target.clock_hz ? Json(*target.clock_hz) : Json()},
          {"memories", memories},
          {"backends", backends},
          {"compiler", json_of(cpu.board ? std::optional(cpu.board->compiler) : std::nullopt)},
          {"assembler", json_of(cpu.board ? cpu.board->assembler : std::nullopt)},
          {"linker", json_of(cpu.board ? cpu.board->linker : std::nullopt)},
          {"measured_as", cpu.measured_as}};
}

std::vector<std::string> row_of(const Target& target) {
  std::vector<std::string> memories;
  for (const MemorySpec& memory : target.hierarchy.memories) {
    if (memory.size_bytes)
      memories.push_back(fmt::format("{} {}", memory.name, size_text(*memory.size_bytes)));
  }
  return {target.name, target.cpu->name,
          target.clock_hz ? fmt::format("{:g} MHz", *target.clock_hz / 1e6) : "",
          memories.empty() ? "no limit" : join(memories, ", ")};
}

int execute(bool as_json) {
  Json all = Json::array();
  std::vector<std::vector<std::string>> rows = {{"target", "CPU", "clock", "memories"}};
  for (const std::string& name : built_in_names()) {
    const Target target = find_target(name);
    all.push_back(json_of(target));
    rows.push_back(row_of(target));
  }
  fmt::print("{}", as_json ? all.dump(2) + "\n" : headed_table("llrl", rows));
  return 0;
}

}  // namespace

Command targets_command() {
  const auto as_json = std::make_shared<bool>();
  return {"targets",
          "List the built-in CPUs and chips",
          {{"--json", "", "Print JSON instead of a table", set(*as_json)}},
          [as_json] { return execute(*as_json); },
          {"snugc targets"}};
}

}  // namespace snugc

#include "target/npu_target.h"

#include <filesystem>

#include "base/error.h"
#include "base/saved_text.h"
#include "base/text.h"
#include "ethos/npu.h"

namespace snugc {
namespace {

struct StockSystem {
  const char* name;
  double clock_hz;
  bool has_dram;  // on the second port, in place of flash
  double clock_scale;
};

constexpr StockSystem stock_systems[] = {
    {"Ethos_U55_Deep_Embedded", 200e6, false, 0.0625}, {"Ethos_U55_High_End_Embedded", 500e6, false, 0.125},
    {"Ethos_U65_Embedded", 500e6, false, 0.0625},      {"Ethos_U65_Mid_End", 500e6, true, 0.46875},
    {"Ethos_U65_High_End", 1e9, true, 0.234375},       {"Ethos_U65_Client_Server", 1e9, true, 0.75}};

// As a Vela file would state them.
std::string stock_configuration() {
  std::string text =
      "[Memory_Mode.Sram_Only]\n[Memory_Mode.Shared_Sram]\nconst_mem_area=Axi1\n"
      "[Memory_Mode.Dedicated_Sram]\nconst_mem_area=Axi1\narena_mem_area=Axi1\n";
  for (const int size : {256, 384, 512})
    append(text,
           "[Memory_Mode.Dedicated_Sram_{}KB]\ninherit=Memory_Mode.Dedicated_Sram\narena_cache_size={}\n",
           size, size << 10);
  for (const StockSystem& system : stock_systems) {
    append(text,
           "[System_Config.{0}]\ncore_clock={1}\naxi1_port={2}\n"
           "Sram_burst_length=32\nSram_read_latency=32\nSram_write_latency=32\n"
           "{2}_clock_scale={3}\n{2}_burst_length=128\n{2}_read_latency={4}\n{2}_write_latency={5}\n",
           system.name, system.clock_hz, system.has_dram ? "Dram" : "OffChipFlash", system.clock_scale,
           system.has_dram ? 500 : 64, system.has_dram ? 250 : 0);
  }
  return text;
}

Target stock_target(const std::string& system, const std::string& mode, int port_bytes) {
  const auto* stock = std::ranges::find(stock_systems, to_lower(system),
                                        [](const StockSystem& each) { return to_lower(each.name); });
  if (stock != std::end(stock_systems) && !stock->has_dram && to_lower(mode).starts_with("dedicated_sram")) {
    fail(Fault::invalid,
         "{} needs DRAM, and the system {} has flash on that port; name another with --system-config",
         printable(mode), stock->name);
  }
  Target target = read_vela_target(stock_configuration(), system, mode, port_bytes);
  if (target.hierarchy.memories.size() == 2) target.hierarchy.memories[0].name = "arena";
  return target;
}

ethos::Bus bus_of(const MemorySpec& memory) {
  return {memory.port, memory.bytes_per_cycle, memory.burst_bytes, memory.read_latency_cycles,
          memory.write_latency_cycles};
}

}  // namespace

Target load_npu_target(const TargetChoice& choice) {
  ethos::Npu npu = ethos::find_npu(choice.npu);
  npu.memory_mode = choice.memory_mode.empty() ? "Shared_Sram" : choice.memory_mode;
  const std::string system = !choice.system_config.empty() ? choice.system_config
                             : npu.is_u65                  ? "Ethos_U65_High_End"
                                                           : "Ethos_U55_High_End_Embedded";
  const bool is_ini = to_lower(std::filesystem::path(choice.target).extension().string()) == ".ini";
  const bool names_cpu = std::ranges::count(all_cpus(), to_lower(choice.target), &Cpu::name) > 0;
  if (!choice.target.empty() && !is_ini && !names_cpu)
    fail(Fault::invalid, "with --npu, --target names a CPU or a Vela file, and '{}' is neither",
         printable(choice.target));
  if (names_cpu && !choice.cpu.empty() && &find_cpu(choice.cpu) != &find_cpu(choice.target))
    fail(Fault::invalid, "--cpu {} contradicts the target, whose CPU is {}", choice.cpu, choice.target);

  Target target = !is_ini ? stock_target(system, npu.memory_mode, npu.port_bytes())
                          : parse_file(choice.target, [&](std::string_view saved) {
                              return read_vela_target(saved, system, npu.memory_mode, npu.port_bytes());
                            });
  target.cpu = &find_cpu(names_cpu ? choice.target : choice.cpu.empty() ? "cortex-m55" : choice.cpu);
  target.name = fmt::format("{} with {}", target.cpu->name, npu.name);
  const std::vector<MemorySpec>& memories = target.hierarchy.memories;
  npu.sram = bus_of(memories.front());
  npu.arena = bus_of(memories[memories.size() - 2]);
  npu.constants = bus_of(memories.back());
  target.npu = std::make_shared<const ethos::Npu>(std::move(npu));
  return target;
}

}  // namespace snugc

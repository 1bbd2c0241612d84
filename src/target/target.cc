#include "target/target.h"

#include <algorithm>

#include "base/embedded.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "target/target_file.h"

namespace snugc {

std::span<const EmbeddedFile> chip_files();

namespace {

std::string name_of(const EmbeddedFile& file) {
  return std::string(file.path.substr(0, file.path.rfind('.')));
}

}  // namespace

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const Cpu& cpu : all_cpus()) names.push_back(cpu.name);
  for (const EmbeddedFile& file : chip_files()) names.push_back(name_of(file));
  return names;
}

Target find_target(std::string_view name) {
  for (const Cpu& cpu : all_cpus()) {
    if (cpu.name == to_lower(name)) return {cpu.name, &cpu};
  }
  for (const EmbeddedFile& file : chip_files()) {
    if (name_of(file) != to_lower(name)) continue;
    Target chip = read_yaml_target(file.text);
    chip.name = name_of(file);
    return chip;
  }
  const std::vector<std::string> names = built_in_names();
  fail(Fault::invalid, "unknown target '{}'{}; the targets are {}", printable(name),
       did_you_mean(name, names), join(names, ", "));
}

std::optional<timing::CacheSpec> flash_cache(const Target& target) {
  return std::ranges::find(target.hierarchy.memories, true, &MemorySpec::read_only)->cache;
}

// The figures are fitted to the model that `snugc run` uses.
Prices prices_of(const Target& target) {
  constexpr int64_t loop_bytes = 256, kernel_bytes = 1200;
  Prices prices = target.cpu->prices;
  const std::optional<timing::CacheSpec> cache = flash_cache(target);
  if (!cache || cache->code_bytes > 2 * kernel_bytes) return prices;
  const auto miss_cycles = static_cast<double>(cache->miss_cycles);
  if (cache->code_bytes < loop_bytes) {
    prices.jump_wait_cycles = cache->miss_cycles;
    prices.instruction_cycles += 0.25 * miss_cycles;
  } else {
    prices.step_wait_cycles = kernel_bytes / cache->block_bytes * cache->miss_cycles * 5 / 8;
    prices.instruction_cycles += 0.5 * miss_cycles / static_cast<double>(cache->block_bytes);
  }
  return prices;
}

}  // namespace snugc

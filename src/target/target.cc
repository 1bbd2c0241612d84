#include "target/target.h"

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

Prices prices_of(const Target& target) { return target.cpu->prices; }

}  // namespace snugc

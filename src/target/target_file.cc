#include "target/target_file.h"

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/saved_text.h"
#include "base/text.h"
#include "target/npu_target.h"

namespace snugc {
namespace {

Target read_target(const TargetChoice& choice, bool is_ini) {
  return parse_file(choice.target, [&](std::string_view saved) {
    return is_ini ? read_vela_target(saved, choice.system_config, choice.memory_mode)
                  : read_yaml_target(saved);
  });
}

}  // namespace

Target load_target(const TargetChoice& choice) {
  if (!choice.npu.empty()) return load_npu_target(choice);
  const std::filesystem::path path = choice.target;
  const bool is_ini = to_lower(path.extension().string()) == ".ini";
  if (!is_ini && !(choice.system_config.empty() && choice.memory_mode.empty()))
    fail(Fault::invalid,
         "--system-config and --memory-mode name sections of a Vela file; give it as --target FILE.ini");

  Target target = path.has_extension() || path.has_parent_path() ? read_target(choice, is_ini)
                                                                 : find_target(choice.target);
  const Cpu& cpu = !choice.cpu.empty() ? find_cpu(choice.cpu)
                   : target.cpu        ? *target.cpu
                                       : find_cpu("portable");
  if (target.cpu && target.cpu != &cpu)
    fail(Fault::invalid, "--cpu {} contradicts the target, whose CPU is {}", cpu.name, target.cpu->name);
  target.cpu = &cpu;
  // Without its folder, so that the output is the same on every machine.
  if (target.name.empty()) target.name = path.filename().string();
  return target;
}

}  // namespace snugc

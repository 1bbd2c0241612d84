#include "kernels/helium/routine.h"

#include "base/text.h"
#include "kernels/runtime.h"

namespace snugc::helium {
namespace {

// FNV-1a, which unlike std::hash is the same on every machine.
uint32_t fingerprint(std::string_view text) {
  uint32_t hash = 2166136261U;
  for (const char letter : text) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619U;
  return hash;
}

}  // namespace

Routine expand_routine(std::string_view file, std::string_view macro, std::string_view type,
                       std::string_view label, const Fields& arguments) {
  std::string list;
  for (const Field& argument : arguments) append(list, ", {}={}", argument.name, argument.value);
  const std::string name = fmt::format("{}_{}_{:08x}", macro, label, fingerprint(list));
  return {name, std::make_shared<Source>(
                    Source{.name = name,
                           .declarations = fmt::format("{} {};\n", type, name),
                           .assembly = fmt::format("{} {}{}\n", macro, name, list),
                           .needs = {runtime_source("helium/routine"), runtime_source(file)}})};
}

SourceRef driver_source(std::string_view driver, const std::vector<Routine>& routines) {
  Source source{.name = std::string(driver), .needs = {runtime_source(driver)}};
  for (const Routine& routine : routines) {
    append(source.name, " + {}", routine.name);
    source.needs.push_back(routine.source);
  }
  return std::make_shared<Source>(std::move(source));
}

std::string slices_initializer(const Slices& slices) {
  return braced({{"count", slices.count},
                 {"input_bytes", slices.input_bytes},
                 {"output_bytes", slices.output_bytes},
                 {"weight_bytes", slices.weight_bytes}});
}

}  // namespace snugc::helium

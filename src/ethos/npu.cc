#include "ethos/npu.h"

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace snugc::ethos {
namespace {

std::vector<Npu> all_npus() {
  return {{"ethos-u55-32", false, 32},   {"ethos-u55-64", false, 64},  {"ethos-u55-128", false, 128},
          {"ethos-u55-256", false, 256}, {"ethos-u65-256", true, 256}, {"ethos-u65-512", true, 256, 2}};
}

}  // namespace

std::vector<std::string> npu_names() {
  std::vector<std::string> names;
  for (const Npu& npu : all_npus()) names.push_back(npu.name);
  return names;
}

Npu find_npu(std::string_view name) {
  for (const Npu& npu : all_npus()) {
    if (npu.name == to_lower(name)) return npu;
  }
  const std::vector<std::string> names = npu_names();
  if (to_lower(name).starts_with("ethos-u85"))
    fail(Fault::unsupported, "the Ethos-U85 has other commands, which snugc does not write; the NPUs are {}",
         join(names, ", "));
  fail(Fault::invalid, "unknown NPU '{}'{}; the NPUs are {}", printable(name), did_you_mean(name, names),
       join(names, ", "));
}

}  // namespace snugc::ethos

#include "program/kernel.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace snugc {

std::vector<const Source*> with_all_needs(const std::vector<SourceRef>& sources) {
  std::set<std::string_view> seen;
  std::vector<const Source*> all;
  const std::function<void(const SourceRef&)> add = [&](const SourceRef& source) {
    if (!seen.insert(source->name).second) return;
    std::ranges::for_each(source->callees, std::cref(add));
    std::ranges::for_each(source->needs, std::cref(add));
    all.push_back(source.get());
  };
  std::ranges::for_each(sources, std::cref(add));
  return all;
}

SourceRef calling(const SourceRef& driver, std::vector<SourceRef> callees) {
  std::erase(callees, nullptr);
  std::string name = driver->name + " calling";
  for (const SourceRef& callee : callees) append(name, " ({})", callee->name);
  return std::make_shared<Source>(
      Source{.name = std::move(name), .needs = {driver}, .callees = std::move(callees)});
}

int64_t needed_weights_alignment_bytes(const Kernel& kernel) {
  constexpr int64_t vector_bytes = 16;
  return std::min(kernel.weights_alignment_bytes, vector_bytes);
}

}  // namespace snugc

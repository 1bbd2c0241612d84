#include "program/kernel.h"

#include "base/text.h"

namespace snugc {

std::string braced(const Fields& fields) {
  std::vector<std::string> entries;
  for (const Field& field : fields) entries.push_back(fmt::format(".{} = {}", field.name, field.value));
  return fmt::format("{{{}}}", join(entries, ", "));
}

}  // namespace snugc

#include "ops/samples.h"

#include <algorithm>

#include "base/error.h"

namespace snugc {

std::optional<std::vector<uint8_t>> sample_of(const Constant& constant) {
  constexpr int64_t most_bytes = 256;
  const int64_t bytes = std::min(most_bytes, constant.size_bytes());
  try {
    return joined_constant(
               {part_of(constant, 0, bytes), part_of(constant, constant.size_bytes() - bytes, bytes)})
        .elements<uint8_t>();
  } catch (const Error& error) {
    if (error.fault() != Fault::invalid) throw;
    return std::nullopt;
  }
}

}  // namespace snugc

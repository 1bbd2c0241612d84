#pragma once

#include <optional>
#include <string>

#include "kernels/backend.h"

namespace snugc::portable {

// A snug_pass_function, and its instructions for each butterfly.
struct FourierPass {
  std::string function;
  SourceRef source;
  int64_t instructions = 0;
};

// A back end may have its own pass of radix 4.
Kernel fourier_kernel(const FourierLayer& layer, const std::optional<FourierPass>& radix4 = std::nullopt);

}  // namespace snugc::portable

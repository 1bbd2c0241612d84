#include "base/integers.h"
#include "kernels/dsp/kernels.h"
#include "kernels/kernel_set.h"

namespace snugc {

Constant dsp::padding_constant(const ConvLayer& layer, int64_t bytes) {
  return owned_constant(
      std::vector<uint8_t>(round_up(bytes, 4), static_cast<uint8_t>(layer.input_zero_point)));
}

KernelSet dsp_kernels() {
  return {.conv = dsp::conv_kernels,
          .depthwise = dsp::depthwise_kernels,
          .partial_dense = dsp::partial_dense_kernels,
          .add = dsp::add_kernels};
}

}  // namespace snugc

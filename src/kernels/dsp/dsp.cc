#include "kernels/dsp/kernels.h"
#include "kernels/kernel_set.h"

namespace snugc {

KernelSet dsp_kernels() {
  return {.conv = dsp::conv_kernels,
          .depthwise = dsp::depthwise_kernels,
          .partial_dense = dsp::partial_dense_kernels,
          .add = dsp::add_kernels};
}

}  // namespace snugc

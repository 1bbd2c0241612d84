#include "kernels/dsp/kernels.h"
#include "kernels/kernel_set.h"

namespace snugc {

KernelSet dsp_kernels() {
  return {.conv = dsp::conv_kernels,
          .depthwise = dsp::depthwise_kernels,
          .partial_dense = dsp::partial_dense_kernels,
          .binary = dsp::binary_kernels,
          .pool = dsp::pool_kernels,
          .fold = dsp::fold_kernels,
          .finish_sums = dsp::finish_sums_kernels,
          .lookup = dsp::lookup_kernels,
          .quantize = dsp::quantize_kernels};
}

}  // namespace snugc

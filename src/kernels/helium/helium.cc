#include "kernels/helium/helium.h"

#include "kernels/kernel_set.h"

namespace snugc {

KernelSet helium_kernels() {
  return {.conv = helium::conv_kernels,
          .depthwise = helium::depthwise_kernels,
          .partial_dense = helium::partial_dense_kernels,
          .binary = helium::binary_kernels,
          .pool = helium::pool_kernels,
          .fold = helium::fold_kernels,
          .finish_sums = helium::finish_sums_kernels,
          .lookup = helium::lookup_kernels,
          .quantize = dsp_kernels().quantize,  // Helium cannot divide
          .copies_vectors = true,
          .float_lanes = 4};
}

}  // namespace snugc

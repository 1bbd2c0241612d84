#include "kernels/helium/helium.h"

#include "kernels/kernel_set.h"

namespace snugc {

KernelSet helium_kernels() {
  return {.conv = helium::conv_kernels,
          .depthwise = helium::depthwise_kernels,
          .partial_dense = helium::partial_dense_kernels,
          .add = helium::add_kernels};
}

}  // namespace snugc

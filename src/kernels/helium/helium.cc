#include "kernels/kernel_set.h"

namespace snugc {

KernelSet helium_kernels() { return {}; }

}  // namespace snugc

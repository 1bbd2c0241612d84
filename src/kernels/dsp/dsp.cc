#include "kernels/kernel_set.h"

namespace snugc {

KernelSet dsp_kernels() { return {}; }

}  // namespace snugc

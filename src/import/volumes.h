#pragma once

#include <string>
#include <vector>

#include "import/assembler.h"

namespace snugc {

// A float convolution over [batch, depth, height, width, channels], as one over images: the planes under the
// window's depth lie side by side in the channels. Inputs: the volume, weights [out, y, x, depth * in], and
// optionally a bias.
void add_volume_conv(Assembler& assembler, const std::string& name, const Conv& planar,
                     const WindowAxis& depth, std::vector<TensorId> inputs, TensorId output);

}  // namespace snugc

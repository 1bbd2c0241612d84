// What the kernels in C share when they pack weights.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/layers.h"

namespace snugc {

int64_t window_taps(const Sliding& sliding);

// The weights of one output channel of a convolution.
int64_t filter_depth(const ConvLayer& layer);

// A channel's bias for sums over stored inputs, with padding read as the zero point. It wraps, as sums do.
int32_t bias_for_stored_inputs(const ConvLayer& layer, int64_t channel, std::span<const int8_t> filter);

// A run of inputs that stand for zero.
Constant padding_constant(const Products& products, int64_t bytes);

// A depthwise layer of one input channel is an ordinary convolution, which is faster.
ConvLayer as_ordinary_conv(ConvLayer depthwise);

// The outputs along an axis whose windows lie wholly inside the image.
int64_t unpadded_outputs(const WindowAxis& axis, int input_extent, int output_extent);

// The mean number of taps along an axis that are not padding, roughly.
double inside_taps(const WindowAxis& axis, int input_extent, int output_extent);

}  // namespace snugc

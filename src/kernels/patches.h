// Convolutions of int8 as a shared driver around one tuned loop: the compiler's side of
// runtime/common/patches.h, and the packing of weights for such loops.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/integers.h"
#include "kernels/backend.h"

namespace snugc {

// ---- Weights ----

// Filters come in blocks of neighbouring channels, each [depth / step_depth, width, step_depth].
struct FilterLayout {
  std::vector<int64_t> widths = {1};  // falling; each is used as often as it fits
  bool pads_last_block = false;       // to the least width; if not, that block is as wide as what is left
  int64_t step_depth = 1;             // a filter is padded to a multiple of it
  bool is_unsigned = false;           // each weight has 128 added

  // As ranges of channels, which run past `channels` if the last block is padded.
  std::vector<Range> blocks(int64_t channels) const;
};

// Some channels of int8 [channels, depth].
Constant packed_filters(const Constant& weights, Range channels, int64_t depth, const FilterLayout& layout);

// For sums over stored inputs, with padding read as the zero point. They wrap, as sums do.
std::vector<int32_t> biases_for_stored_inputs(const ConvLayer& layer, Range channels);

// One group's weights as runtime/common/channels.h has them. Depthwise filters stay [taps, channels].
Constant arrays_and_filters(const ConvLayer& layer, Range channels, const FilterLayout& layout = {});

// ---- Kernels ----

// One call of a loop.
struct Patches {
  int64_t pixels = 1;
  int64_t runs = 1;
  int64_t run_bytes = 1;
  int64_t channels = 1;
};

// A snug_patch_loop.
struct PatchLoop {
  std::string name;  // of the kernel, for reports
  std::string function;
  SourceRef source;
  std::function<Constant(Range channels)> weights;  // of one group
  std::function<Work(Patches)> work;

  // The flash that it may spend so that one call can make several pixels that read padding.
  int64_t spare_padding_bytes = 0;

  // The rest is for ordinary convolutions. Patches are gathered unless each tap is a multiple of this.
  int64_t run_multiple_bytes = 1;
  // They are also gathered if taps are shorter than this, where that is quicker.
  int64_t least_tap_bytes = 1;
  int64_t tile_pixels = 1;
  // Of each run and of each group's weights, if the loop needs more than the calling convention gives.
  int64_t alignment_bytes = 1;
};

// For an ordinary convolution or a dense layer, with the least scratch first.
Kernels patch_conv_kernels(const ConvLayer& layer, const PatchLoop& loop, const KernelLookup& lookup);

// It asks for the loop's alignment of rows, which holds for each tap only if the channels are a multiple.
Kernel patch_depthwise_kernel(const ConvLayer& layer, const PatchLoop& loop);

}  // namespace snugc

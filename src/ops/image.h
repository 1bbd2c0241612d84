// The numbers behind a ConvertImage, which the interpreter and the kernel share.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"

namespace snugc {

// So that the offset of any pixel in its line has 16 bits.
constexpr int most_image_extent = 16384;
constexpr int image_levels = 256;
// Of red, green and blue in gray, from BT.601.
constexpr std::array<double, 3> luma = {0.299, 0.587, 0.114};

int pixel_bytes(ConvertImage::Format format);
bool is_yuv(ConvertImage::Format format);

// A pixel has three components: red, green and blue as they are stored, or Y, U and V, or gray and two zeros.
// A level is (weights . components + offset) >> mix_bits, held within 0 and 255.
constexpr int mix_bits = 16;
struct ColourMix {
  std::array<int32_t, 3> weights{};
  int32_t offset = 0;
  bool can_overflow = false;
};
// One for each channel of the output.
std::vector<ColourMix> colour_mixes(const ConvertImage& op, int64_t channels);

// An output row or column blends two of the frame's. `share` of 1 << share_bits goes to `high`.
constexpr int share_bits = 11;
struct ImageTap {
  int32_t low = 0;
  int32_t high = 0;
  int32_t share = 0;
};
std::vector<ImageTap> image_taps(Resize::Kind kind, ConvertImage::Crop crop, int64_t count);

// Crops the middle of a frame to the proportions of the output. Both shapes are those of the node's tensors.
ConvertImage with_middle_crop(ConvertImage op, const Shape& frame, const Shape& output);

// The output before its table.
Bytes levels_of(const ConvertImage& op, const Bytes& pixels, const Shape& frame, const Shape& output);

}  // namespace snugc

#include <bit>

#include "kernels/linear/linear.h"
#include "kernels/portable/portable.h"
#include "lower/builder.h"
#include "lower/rows.h"

namespace snugc {
namespace {

// For each output row and then each column: the input's index, and for bilinear the next one and its share.
Constant tap_table(const Resize& op, DType type, std::vector<ResizeTap> taps,
                   const std::vector<ResizeTap>& columns) {
  taps.insert(taps.end(), columns.begin(), columns.end());
  std::vector<int32_t> words;
  for (const ResizeTap& tap : taps) {
    words.push_back(tap.low);
    if (op.kind == Resize::Kind::nearest) continue;
    words.push_back(tap.high);
    words.push_back(type == DType::float32 ? std::bit_cast<int32_t>(tap.share)
                                           : static_cast<int32_t>(tap.share * resize_shares));
  }
  return owned_constant(words);
}

}  // namespace

void lower_op(Builder& builder, const Resize& op) {
  const Tensor& input = builder.input();
  const Shape& output = builder.output().shape;
  const int64_t images = input.shape[0];
  const Sliding sliding = sliding_of(input.shape, output, {});
  const ImageSize& in = sliding.input;
  const ImageSize& out = sliding.output;
  const bool on_end = input.shape[1] == 1 && output[1] == 1;
  const std::vector<ResizeTap> rows = resize_taps(op, input, output, on_end ? 2 : 1);
  const Constant taps = tap_table(op, input.type, rows, resize_taps(op, input, output, on_end ? 1 : 2));

  Fields fields = {{"in_height", in.height}, {"out_height", out.height}, {"out_width", out.width}};
  Kernel kernel;
  if (op.kind == Resize::Kind::nearest) {
    const int64_t pixel_bytes = int64_t{in.channels} * element_bytes(input.type);
    fields.emplace_back("pixel_bytes", pixel_bytes);
    const int64_t pixels_cycles = out.width * (5 + builder.tuned().copy_cycles(pixel_bytes));
    kernel = portable_kernel("nearest", fields, 20 + pixels_cycles, taps);
    // A row that repeats the one before it in the same call is one copy.
    const int64_t saving = pixels_cycles - builder.tuned().copy_cycles(out.width * pixel_bytes);
    kernel.cycles = [=, plain = kernel.cycles](CallShape call) {
      return plain(call) -
             saving * std::max<int64_t>(call.rows - ceil_div(call.rows * in.height, out.height), 0);
    };
  } else {
    fields.emplace_back("channels", in.channels);
    kernel = typed_kernel(input.type, "bilinear", "bilinear", fields,
                          stored_range(Activation::none, builder.output()),
                          60 + out.width * (25 + int64_t{32} * in.channels), taps);
  }
  const Reach reach = [rows](Range own) { return Range{rows[own.first].low, rows[own.end - 1].high + 1}; };
  builder.write(images * out.height,
                {builder.read(0, images * in.height, per_image(in.height, out.height, reach))}, {kernel});
}

}  // namespace snugc

#include "kernels/portable/portable.h"
#include "lower/builder.h"
#include "lower/rows.h"

namespace snugc {

void lower_op(Builder& builder, const Resize& op) {
  const int64_t images = builder.input().shape[0];
  const Sliding sliding = sliding_of(builder.input().shape, builder.output().shape, {});
  const ImageSize& in = sliding.input;
  const ImageSize& out = sliding.output;
  const std::vector<ResizeTap> rows = resize_taps(op, in.height, out.height);
  const bool interpolates = op.kind == Resize::Kind::bilinear;
  const int64_t pixel_bytes = int64_t{in.channels} * element_bytes(builder.input().type);

  const Fields fields = {{"in_height", in.height},
                         {"out_height", out.height},
                         {"out_width", out.width},
                         {"pixel_bytes", pixel_bytes},
                         {"interpolates", interpolates}};
  const Constant taps =
      joined_constant({owned_constant(rows), owned_constant(resize_taps(op, in.width, out.width))});
  const Reach reach = [rows](Range own) {
    Range read;
    for (int64_t row = own.first; row < own.end; ++row) {
      read =
          hull(read, {std::min(rows[row].low, rows[row].high), std::max(rows[row].low, rows[row].high) + 1});
    }
    return read;
  };
  builder.write(images * out.height,
                {builder.read(0, images * in.height, per_image(in.height, out.height, reach))},
                {portable_kernel("resize", fields,
                                 60 + out.width * (35 + pixel_bytes * (interpolates ? 32 : 1)), taps)});
}

}  // namespace snugc

#include "lower/builder.h"
#include "lower/rows.h"
#include "ops/image.h"

namespace snugc {

void lower_op(Builder& builder, const Resize& op) {
  const Tensor& input = builder.input();
  const Shape& output = builder.output().shape;
  const bool on_end = input.shape[1] == 1 && output[1] == 1;
  const ResizeLayer layer{sliding_of(input.shape, output, {}),
                          output_limits(Activation::none, builder.output()),
                          op.kind,
                          input.type,
                          resize_taps(op, input, output, on_end ? 2 : 1),
                          resize_taps(op, input, output, on_end ? 1 : 2)};
  const Reach reach = [rows = layer.rows](Range own) {
    return Range{rows[own.first].low, rows[own.end - 1].high + 1};
  };
  const int64_t images = input.shape[0], in_height = layer.input.height, out_height = layer.output.height;
  builder.write(images * out_height,
                {builder.read(0, images * in_height, per_image(in_height, out_height, reach))},
                builder.kernels_for(layer));
}

void lower_op(Builder& builder, const ConvertImage& op) {
  const int64_t rows = builder.output().shape[1];
  const Reach reach = [taps = image_taps(op.kind, op.rows, rows)](Range own) {
    return Range{taps[own.first].low, taps[own.end - 1].high + 1};
  };
  builder.write(rows, {builder.read(0, builder.input().shape[1], reach)},
                builder.kernels_for(ImageLayer{builder.operation()}));
}

}  // namespace snugc

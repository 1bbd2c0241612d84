#include "support/networks.h"

#include "support/graph_builder.h"

namespace snugc {
namespace {

TensorId inverted_residual(GraphBuilder& b, TensorId x, int64_t channels, int stride) {
  const TensorId expanded = b.conv(x, 6 * b.shape(x)[3], {.activation = Activation::relu6});
  const TensorId filtered =
      b.depthwise(expanded, {.size = {3, 3}, .stride = {stride, stride}, .activation = Activation::relu6});
  const TensorId projected = b.conv(filtered, channels);
  return b.shape(projected) == b.shape(x) ? b.add(x, projected) : projected;
}

LayerOptions random_window(Random& random, const Shape& shape) {
  LayerOptions options;
  for (const int axis : {0, 1}) {
    options.size[axis] = random.pick({1, 2, 3, 3, 3, 5});
    options.stride[axis] = shape[axis + 1] > 8 && random.one_in(3) ? 2 : 1;
    options.dilation[axis] = random.one_in(6) ? 2 : 1;
  }
  if (random.one_in(4) && shape[1] > 9 && shape[2] > 9) {
    options.pads = {random.below(5), random.below(5), random.below(5), random.below(5)};
  }
  options.activation = random.pick({Activation::none, Activation::relu, Activation::relu6});
  return options;
}

}  // namespace

Graph convolution_chain(const Shape& shape, int layers) {
  GraphBuilder b;
  TensorId x = b.input(shape);
  for (int layer = 0; layer < layers; ++layer) x = b.conv(x, shape[3], {.size = {3, 3}});
  return b.finish({x});
}

Graph mobile_network(int64_t side, uint64_t seed) {
  GraphBuilder b(seed);
  TensorId x = b.conv(b.input({1, side, side, 3}), 8, {.size = {3, 3}, .stride = {2, 2}});
  for (const int64_t channels : {8, 12})
    x = inverted_residual(b, inverted_residual(b, x, channels, 2), channels, 1);
  return b.finish({b.dense(b.mean(x, {1, 2}, false), 4)});
}

Graph random_image_network(uint64_t seed) {
  Random random(seed);
  GraphBuilder b(seed);
  TensorId x = b.input({1, random.between(7, 20), random.between(12, 44), random.between(1, 5)});
  const int blocks = random.between(2, 3);
  for (int block = 0; block < blocks; ++block) {
    const TensorId start = x;
    x = b.conv(x, random.between(3, 17),
               random.one_in(2) ? LayerOptions{} : random_window(random, b.shape(x)));
    const TensorId widened = x;
    x = random.one_in(3) ? b.conv(x, random.between(2, 9), random_window(random, b.shape(x)))
                         : b.depthwise(x, random_window(random, b.shape(x)), random.pick({1, 1, 2}));
    if (b.shape(x) == b.shape(widened) && random.one_in(2)) x = b.add(x, widened);
    if (!random.one_in(4)) x = b.conv(x, b.shape(start)[3]);
    if (b.shape(x) == b.shape(start)) x = b.add(start, x);
    if (random.one_in(4))
      x = b.pool(random.pick({Pool::Kind::max, Pool::Kind::average}), x, {.size = {3, 3}, .stride = {2, 2}});
  }
  return b.finish({x});
}

}  // namespace snugc

#include "random_network.h"

#include "support/graph_builder.h"

namespace snugc {
namespace {

class Drawer {
 public:
  explicit Drawer(uint64_t seed) : random_(seed), b_(seed) {}

  Graph draw() {
    Shape shape = {random_.one_in(8) ? 2 : 1, random_.between(1, 20), random_.between(1, 10), channels()};
    const bool is_planar = random_.one_in(10);
    const TensorId input = b_.input(is_planar ? Shape{shape[0], shape[3], shape[1], shape[2]} : shape);
    images_ = {is_planar ? b_.transpose(input, {0, 2, 3, 1}) : input};
    for (int count = random_.between(2, 8); count > 0; --count) images_.push_back(next(images_.back()));
    std::vector<TensorId> outputs = {ending(images_.back())};
    if (random_.one_in(4)) outputs.push_back(images_[random_.between(1, std::ssize(images_) - 2)]);
    return b_.finish(outputs);
  }

 private:
  int64_t channels() { return random_.pick({1, 3, 8, 16, 16, 16, 17, 24, 32, 32, 48}); }

  LayerOptions window(bool dilates) {
    LayerOptions options{.activation = random_.pick({Activation::none, Activation::relu, Activation::relu6})};
    for (const int axis : {0, 1}) {
      options.size.at(axis) = random_.pick({1, 1, 2, 3, 3, 3, 5, 9});
      options.stride.at(axis) = random_.pick({1, 1, 1, 1, 2, 2, 3});
      if (dilates) options.dilation.at(axis) = random_.pick({1, 1, 1, 1, 2, 3, 4});
    }
    options.per_channel = !random_.one_in(4);
    return options;
  }

  // An earlier image of the same shape if there is one, and else the result of a short branch.
  TensorId partner(TensorId x) {
    for (const TensorId other : images_) {
      if (other != x && b_.shape(other) == b_.shape(x)) return other;
    }
    return b_.depthwise(x, {.size = {3, 3}});
  }

  TensorId combined(TensorId x) {
    using enum Binary::Kind;
    Shape narrow = b_.shape(x);
    for (int64_t& extent : narrow) extent = random_.one_in(2) ? 1 : extent;
    const TensorId other = random_.one_in(4)   ? b_.constant(narrow)
                           : random_.one_in(4) ? b_.mean(x, {1, 2})
                                               : partner(x);
    const Binary::Kind kind = random_.pick({add, add, sub, mul});
    return random_.one_in(2) ? b_.binary(kind, x, other) : b_.binary(kind, other, x);
  }

  TensorId enlarged(TensorId x) {
    const int rows = random_.between(1, 3), columns = random_.between(1, 2);
    if (random_.one_in(2)) {
      return b_.transposed_conv(
          x, channels(),
          {.size = {rows + random_.below(3), columns + random_.below(3)}, .stride = {rows, columns}});
    }
    const Resize resize = {.kind = random_.pick({Resize::Kind::nearest, Resize::Kind::bilinear}),
                           .half_pixel_centers = random_.one_in(2)};
    return b_.resize(x, b_.shape(x)[1] * rows, b_.shape(x)[2] * columns, resize);
  }

  TensorId moved(TensorId x) {
    Shape shape = b_.shape(x);
    const int axis = random_.between(1, 3);
    std::vector<int64_t> before(4), after(4), steps(4, 1);
    switch (random_.below(3)) {
      case 0: return b_.concat({partner(x), x}, axis);
      case 1:
        before[axis] = random_.below(3);
        after[random_.between(1, 3)] = random_.between(1, 2);
        return b_.pad(x, before, after, {static_cast<uint8_t>(random_.below(256))});
      default:
        before[axis] = random_.below(shape[axis]);
        steps[axis] = shape[axis] > 2 ? random_.between(1, 2) : 1;
        shape[axis] = (shape[axis] - before[axis] - 1) / steps[axis] + 1;
        return b_.slice(x, before, shape, steps);
    }
  }

  TensorId next(TensorId x) {
    const bool is_small = element_count(b_.shape(x)) < 3000;
    using enum Unary::Kind;
    switch (random_.below(12)) {
      case 0: return b_.conv(x, channels());
      case 1: return b_.depthwise(x, window(true), is_small && random_.one_in(3) ? 2 : 1);
      case 2: return b_.depthwise(x, {.size = {3, 3}});
      case 3: return b_.pool(random_.pick({Pool::Kind::max, Pool::Kind::average}), x, window(false));
      case 4:
      case 5: return combined(x);
      case 6: return b_.unary(random_.pick({logistic, tanh, hard_swish, leaky_relu}), x, 0.2F);
      case 7: return is_small ? enlarged(x) : b_.conv(x, 8);
      case 8:
      case 9: return is_small ? moved(x) : b_.conv(x, 16);
      default: return b_.conv(x, channels(), is_small ? window(true) : LayerOptions{.size = {3, 1}});
    }
  }

  TensorId ending(TensorId x) {
    const Shape shape = b_.shape(x);
    switch (random_.below(8)) {
      case 0: return b_.softmax(b_.dense(b_.mean(x, {1, 2}, false), random_.between(2, 40)));
      case 1:
        return b_.dense(b_.reshape(x, {shape[0], element_count(shape) / shape[0]}), random_.between(1, 20));
      case 2: return b_.softmax(x);
      case 3:
        return b_.pool(Pool::Kind::average, x,
                       {.size = {static_cast<int>(shape[1]), static_cast<int>(shape[2])}, .pads = no_pads});
      default: return x;
    }
  }

  Random random_;
  GraphBuilder b_;
  std::vector<TensorId> images_;
};

}  // namespace

Graph random_npu_network(uint64_t seed) { return Drawer(seed).draw(); }

}  // namespace snugc

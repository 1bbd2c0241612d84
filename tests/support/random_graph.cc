#include "support/random_graph.h"

#include <algorithm>
#include <numeric>

namespace snugc {
namespace {

// Only operators that shrink a tensor are applied to one above this size.
constexpr int64_t large_elements = 2500;

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed), b_(random_.next()) {}

  Graph generate() {
    values_.push_back(start());
    if (random_.one_in(8)) values_.push_back(start());
    std::vector<TensorId> ends = values_;
    for (int steps = random_.between(1, 7); steps > 0; --steps) {
      const TensorId x = random_.one_in(5) ? any_value() : values_.back();
      std::erase(ends, x);
      values_.push_back(step(x));
      ends.push_back(values_.back());
    }

    // Now and then a branch, or an input, is left unused.
    if (ends.size() > 1 && random_.one_in(4)) ends.erase(ends.begin());
    for (TensorId& end : ends) end = finish(end);
    if (random_.one_in(6)) ends.push_back(any_value());
    if (random_.one_in(25)) ends.push_back(b_.finish({}).inputs[0]);
    if (random_.one_in(25)) ends.push_back(constant(any_shape()));
    random_.shuffle(ends);
    return b_.finish(ends);
  }

 private:
  using Step = TensorId (Generator::*)(TensorId);

  TensorId any_value() { return values_[random_.below(std::ssize(values_))]; }
  int64_t channels() { return random_.one_in(4) ? random_.pick({4, 8, 12, 16, 17}) : random_.between(1, 7); }
  int rank(TensorId x) const { return static_cast<int>(b_.shape(x).size()); }

  Activation activation() {
    if (random_.one_in(2)) return Activation::none;
    return random_.pick({Activation::relu, Activation::relu6, Activation::relu_n1_to_1});
  }

  Shape any_shape() {
    Shape shape(random_.between(1, 5));
    for (int64_t& extent : shape) extent = random_.between(1, shape.size() > 3 ? 4 : 9);
    return shape;
  }

  TensorId input(const Shape& shape) {
    if (!random_.one_in(5)) return b_.input(shape);
    return b_.convert(b_.input(shape, random_.pick({DType::float32, DType::uint8})), DType::int8);
  }

  // Sometimes one that is left for the compiler to work out.
  TensorId constant(const Shape& shape) {
    if (!random_.one_in(5)) return b_.constant(shape);
    if (random_.one_in(2)) return b_.convert(b_.constant(shape, DType::float32), DType::int8);
    std::vector<int> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    return b_.transpose(b_.constant({shape.rbegin(), shape.rend()}), order);
  }

  TensorId start() {
    const int64_t batch = random_.one_in(6) ? random_.between(2, 3) : 1;
    const int64_t rows = random_.between(1, 16), columns = random_.between(1, 9), depth = channels();
    switch (random_.below(12)) {
      case 0: return input(any_shape());
      case 1: return input({batch, 3 * rows + columns, depth});
      case 2: return input({batch, 1, 3 * rows + columns, depth});
      case 3: return b_.reshape(input({batch, rows * columns * depth}), {batch, rows, columns, depth});
      case 4: return b_.transpose(input({batch, depth, rows, columns}), {0, 2, 3, 1});
      case 5: {
        const TensorId planes = b_.input({batch, depth, rows, columns}, DType::float32);
        const TensorId moved = random_.one_in(2) ? b_.transpose(planes, {0, 2, 3, 1}) : move(planes);
        return b_.convert(moved, DType::int8);
      }
      default: return input({batch, rows, columns, depth});
    }
  }

  TensorId finish(TensorId x) {
    if (!random_.one_in(5)) return x;
    x = b_.convert(x, random_.pick({DType::float32, DType::uint8}));
    return random_.one_in(3) ? move(x) : x;
  }

  TensorId step(TensorId x) {
    using G = Generator;
    if (element_count(b_.shape(x)) > large_elements)
      return (this->*random_.pick<Step>({&G::slice, &G::mean}))(x);
    return (this->*random_.pick<Step>({&G::conv,
                                       &G::conv,
                                       &G::conv,
                                       &G::depthwise,
                                       &G::depthwise,
                                       &G::padded_conv,
                                       &G::transposed_conv,
                                       &G::dense,
                                       &G::pool,
                                       &G::pool,
                                       &G::residual,
                                       &G::residual,
                                       &G::gate,
                                       &G::binary,
                                       &G::binary,
                                       &G::unary,
                                       &G::unary,
                                       &G::softmax,
                                       &G::mean,
                                       &G::resize,
                                       &G::concat,
                                       &G::move,
                                       &G::move,
                                       &G::move}))(x);
  }

  TensorId move(TensorId x) {
    using G = Generator;
    return (this->*random_.pick<Step>({&G::reshape, &G::transpose, &G::slice, &G::pad, &G::concat}))(x);
  }

  // The same elements, with the prime factors of their count dealt out over the axes.
  TensorId reshape_to_rank(TensorId x, int new_rank) {
    Shape shape(new_rank, 1);
    int64_t rest = element_count(b_.shape(x));
    for (int64_t factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor) shape[random_.below(new_rank)] *= factor;
    }
    return b_.reshape(x, shape);
  }

  // With few enough channels to keep the next layer's weights small, and few enough pixels for its output.
  TensorId image(TensorId x) {
    Shape shape = b_.shape(x);
    if (shape.size() == 3) {
      shape.insert(shape.begin() + random_.between(1, 2), 1);
      x = b_.reshape(x, shape);
    }
    if (shape.size() != 4) x = reshape_to_rank(x, 4);
    shape = b_.shape(x);
    const Shape small{std::min<int64_t>(shape[0], 4), shape[1], shape[2], std::min<int64_t>(shape[3], 40)};
    return small == shape ? x : b_.slice(x, {0, 0, 0, 0}, small);
  }

  LayerOptions layer() {
    return {.activation = activation(), .per_channel = !random_.one_in(3), .bias = !random_.one_in(5)};
  }

  // A window that fits `x`. A convolution's pads may be wider than it is; a pool's may not.
  LayerOptions window(TensorId x, bool is_pool) {
    LayerOptions options = layer();
    if (random_.one_in(2)) options.pads = no_pads;
    const bool padded = options.pads && random_.one_in(2);
    const int square = random_.one_in(2) ? random_.pick({is_pool ? 2 : 1, 3}) : 0;
    for (int axis = 0; axis < 2; ++axis) {
      options.size[axis] = square > 0 ? square : random_.between(1, 5);
      options.stride[axis] = random_.pick({1, 1, 1, 1, 2, 2, 3});
      options.dilation[axis] = is_pool ? 1 : random_.pick({1, 1, 1, 1, 1, 2, 3});
      if (!options.pads) continue;
      int64_t room = b_.shape(x)[axis + 1];
      for (const int side : {axis, axis + 2})
        room += (*options.pads)[side] = padded ? random_.below(is_pool ? options.size[axis] : 5) : 0;
      if ((options.size[axis] - 1) * options.dilation[axis] + 1 > room) options.dilation[axis] = 1;
      options.size[axis] = static_cast<int>(std::min<int64_t>(options.size[axis], room));
    }
    return options;
  }

  TensorId conv(TensorId x) {
    x = image(x);
    const int64_t groups = random_.one_in(4) ? std::gcd(b_.shape(x)[3], random_.pick({2, 3, 4, 6})) : 1;
    const LayerOptions options = window(x, false);
    return b_.conv(x, groups * (groups > 1 ? random_.between(1, 4) : channels()), options, groups);
  }

  TensorId depthwise(TensorId x) {
    x = image(x);
    const LayerOptions options = window(x, false);
    return b_.depthwise(x, options, random_.pick({1, 1, 1, 2, 3}));
  }

  TensorId padded_conv(TensorId x) {
    if (rank(x) != 3) x = image(x);
    std::vector<int64_t> before(rank(x)), after(rank(x));
    for (int axis = 1; axis < rank(x) - 1; ++axis) {
      before[axis] = random_.below(4);
      after[axis] = random_.below(3);
    }
    x = b_.pad(x, before, after);
    return random_.one_in(2) ? conv(x) : depthwise(x);
  }

  TensorId transposed_conv(TensorId x) {
    x = image(x);
    LayerOptions options = layer();
    options.size = {random_.between(1, 4), random_.between(1, 4)};
    options.stride = {random_.between(1, 3), random_.between(1, 2)};
    if (random_.one_in(2))
      options.pads = {random_.below(options.size[0]), random_.below(options.size[1]), 0, 0};
    return b_.transposed_conv(x, random_.between(1, 5), options);
  }

  TensorId dense(TensorId x) {
    const Shape shape = b_.shape(x);
    if (shape.empty() || random_.one_in(2)) {
      const int64_t batch = shape.empty() ? 1 : shape[0];
      x = b_.reshape(x, {batch, element_count(shape) / batch});
    }
    const LayerOptions options = layer();
    const TensorId y = b_.dense(x, channels(), options);
    if (shape.size() < 3 || !random_.one_in(3)) return y;
    // The same weights again, on an input that no reshape has flattened.
    const Graph graph = b_.finish({});
    Node twin = graph.nodes[NodeId{graph.nodes.size() - 1}];
    twin.inputs[0] = b_.reshape(x, shape);
    return b_.add(y, b_.add_node(twin.op, twin.inputs, b_.shape(y)));
  }

  TensorId pool(TensorId x) {
    x = image(x);
    LayerOptions options = window(x, true);
    if (random_.one_in(4)) {
      options.size = {static_cast<int>(b_.shape(x)[1]), static_cast<int>(b_.shape(x)[2])};
      options.pads = no_pads;
    }
    return b_.pool(random_.pick({Pool::Kind::average, Pool::Kind::max}), x, options);
  }

  TensorId residual(TensorId x) {
    x = image(x);
    TensorId y = random_.one_in(2) ? b_.conv(x, channels(), layer()) : x;
    LayerOptions options = layer();
    options.size = {random_.pick({3, 3, 5}), 3};
    y = b_.depthwise(y, options);
    values_.push_back(y);
    y = b_.conv(y, b_.shape(x)[3], layer());
    return b_.binary(Binary::Kind::add, x, y, activation());
  }

  // Squeeze and excite.
  TensorId gate(TensorId x) {
    x = image(x);
    const TensorId squeezed = b_.mean(x, {1, 2});
    return b_.binary(Binary::Kind::mul, x,
                     b_.unary(Unary::Kind::logistic, b_.conv(squeezed, b_.shape(x)[3])));
  }

  // A second operand, which may broadcast to `x`, make `x` broadcast, or both.
  TensorId partner(TensorId x) {
    Shape shape = b_.shape(x);
    if (random_.one_in(3)) {
      const auto match = std::ranges::find(values_, shape, [&](TensorId id) { return b_.shape(id); });
      return match == values_.end() ? x : *match;
    }
    if (!random_.one_in(4)) {
      for (int64_t& extent : shape)
        extent = extent == 1 ? random_.pick({1, 1, 1, 2}) : random_.pick<int64_t>({1, extent});
      shape.erase(shape.begin(), shape.begin() + (random_.one_in(2) ? random_.between(0, rank(x)) : 0));
      if (rank(x) < 5 && std::ssize(shape) == rank(x) && random_.one_in(8)) shape.insert(shape.begin(), 2);
    }
    return random_.one_in(3) ? input(shape) : constant(shape);
  }

  TensorId binary(TensorId x) {
    using enum Binary::Kind;
    const Binary::Kind kind = random_.pick({add, add, sub, sub, mul, mul, minimum, maximum, prelu});
    TensorId y = partner(x);
    if (random_.one_in(2)) std::swap(x, y);
    return b_.binary(kind, x, y, kind == add || kind == sub || kind == mul ? activation() : Activation::none);
  }

  TensorId unary(TensorId x) {
    using enum Unary::Kind;
    switch (random_.below(6)) {
      case 0: return b_.convert(x, DType::int8);
      case 1: return b_.unary(leaky_relu, x, random_.real(-0.5F, 1.5F));
      case 2: return b_.add_node(Unary{relu}, {x}, b_.shape(x), DType::int8, b_.tensor(x).quantization);
      default: return b_.unary(random_.pick({relu, relu6, logistic, tanh, hard_swish}), x);
    }
  }

  TensorId softmax(TensorId x) {
    if (rank(x) == 0 || b_.shape(x).back() == 1) x = b_.reshape(x, {element_count(b_.shape(x))});
    return b_.softmax(x, random_.pick({1.0F, 1.0F, 0.5F, 2.5F}));
  }

  TensorId mean(TensorId x) {
    std::vector<int> axes;
    for (int axis = 0; axis < rank(x); ++axis) {
      if (random_.one_in(2)) axes.push_back(axis);
    }
    if (rank(x) == 4 && random_.one_in(2)) axes = {1, 2};
    return b_.mean(x, axes, random_.one_in(2));
  }

  TensorId resize(TensorId x) {
    x = image(x);
    Resize op{random_.pick({Resize::Kind::nearest, Resize::Kind::bilinear}), random_.one_in(3),
              random_.one_in(2)};
    if (op.kind == Resize::Kind::bilinear && op.align_corners) op.half_pixel_centers = false;
    Shape shape = b_.shape(x);
    const int factor = random_.pick({0, 0, 0, 1, 2, 2});
    for (const int axis : {1, 2})
      shape[axis] = factor > 0 ? factor * shape[axis] : random_.between(1, 2 * shape[axis] + 1);
    return b_.resize(x, shape[1], shape[2], op);
  }

  TensorId reshape(TensorId x) { return reshape_to_rank(x, random_.between(1, 5)); }

  TensorId transpose(TensorId x) {
    std::vector<int> order(rank(x));
    std::iota(order.begin(), order.end(), 0);
    random_.shuffle(order);
    return b_.transpose(x, order);
  }

  TensorId slice(TensorId x) {
    Shape shape = b_.shape(x);
    std::vector<int64_t> first(shape.size()), step(shape.size(), 1);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t extent = shape[axis];
      if (extent == 1 || random_.one_in(2)) continue;
      const int64_t stride = std::min<int64_t>(random_.pick({1, 1, 1, 2, 3}), extent);
      const int64_t skipped = random_.below(extent / 2 + 1), most = (extent - 1 - skipped) / stride + 1;
      const bool reversed = random_.one_in(4);
      shape[axis] = random_.between((most + 1) / 2, most);
      first[axis] = reversed ? extent - 1 - skipped : skipped;
      step[axis] = reversed ? -stride : stride;
    }
    return b_.slice(x, first, shape, step);
  }

  TensorId pad(TensorId x) {
    std::vector<int64_t> before(rank(x)), after(rank(x));
    for (int axis = 0; axis < rank(x); ++axis) {
      if (random_.one_in(2)) continue;
      before[axis] = random_.below(3);
      after[axis] = random_.below(3);
    }
    if (random_.one_in(2)) return b_.pad(x, before, after);
    const Tensor fill = b_.tensor(b_.constant({}, b_.tensor(x).type));
    return b_.pad(x, before, after, fill.constant.value_or(Constant()).elements<uint8_t>());
  }

  TensorId concat(TensorId x) {
    if (rank(x) == 0) x = b_.reshape(x, {1});
    const Tensor like = b_.tensor(x);
    const int axis = random_.one_in(2) ? rank(x) - 1 : random_.below(rank(x));
    const auto fits = [&](TensorId id) {
      Tensor other = b_.tensor(id);
      if (other.shape.size() == like.shape.size()) other.shape[axis] = like.shape[axis];
      return other.type == like.type && other.shape == like.shape;
    };
    std::vector<TensorId> parts{x};
    for (int more = random_.pick({0, 1, 1, 1, 2, 3}); more > 0; --more) {
      Shape shape = like.shape;
      shape[axis] = random_.between(1, 3);
      const TensorId other = values_.empty() ? x : any_value();
      if (fits(other)) {
        parts.push_back(other);
      } else if (like.type == DType::int8 && random_.one_in(2)) {
        parts.push_back(unary(x));
      } else {
        parts.push_back(random_.one_in(2) ? b_.input(shape, like.type, like.quantization)
                                          : b_.constant(shape, like.type, like.quantization));
      }
    }
    random_.shuffle(parts);
    return b_.concat(parts, axis);
  }

  Random random_;
  GraphBuilder b_;
  // The int8 tensors that later steps may read.
  std::vector<TensorId> values_;
};

}  // namespace

Graph random_graph(uint64_t seed) {
  Graph graph = Generator(seed).generate();
  if (seed % 5 == 0) set_rounding(graph, Rounding::once);
  return graph;
}

}  // namespace snugc

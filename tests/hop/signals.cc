#include "signals.h"

#include "support/graph_builder.h"

namespace snugc {
namespace {

// Draws layers on an image whose `axis` is time.
struct Drawing {
  Random random;
  GraphBuilder b;
  int axis = 1;
  int64_t stride = 1;  // of all layers so far
  int64_t most_stride = 1;

  int64_t rows(TensorId x) const { return b.shape(x)[axis]; }

  int draw_stride(TensorId x) {
    const int wanted = random.pick({1, 1, 1, 2, 3});
    if (stride * wanted > most_stride || rows(x) < int64_t{2} * wanted) return 1;
    stride *= wanted;
    return wanted;
  }

  // Padded alike at both ends, at the start alone, or not at all.
  LayerOptions window(TensorId x, bool keeps_rows, bool is_pool = false) {
    LayerOptions options{.activation = random.pick({Activation::none, Activation::relu})};
    const int along = axis - 1, across = 2 - axis;
    options.size[along] = random.between(1, 5);
    options.stride[along] = keeps_rows ? 1 : draw_stride(x);
    if (!is_pool && random.one_in(4)) options.dilation[along] = 2;
    const int reach = (options.size[along] - 1) * options.dilation[along];
    if (random.one_in(2)) {
      options.pads = no_pads;
      if (keeps_rows || reach >= rows(x) || random.one_in(2)) (*options.pads)[along] = reach;
    } else if (b.shape(x)[1 + across] > 1) {
      options.size[across] = random.between(1, 3);
    }
    return options;
  }

  TensorId filter(TensorId x, bool keeps_rows) {
    switch (random.below(5)) {
      case 0:
        return b.pool(random.pick({Pool::Kind::max, Pool::Kind::average}), x, window(x, keeps_rows, true));
      case 1:
      case 2: return b.depthwise(x, window(x, keeps_rows));
      default: return b.conv(x, keeps_rows ? b.shape(x)[3] : random.between(1, 9), window(x, keeps_rows));
    }
  }

  TensorId padded(TensorId x) {
    Shape before(4), after(4), shape = b.shape(x);
    before[axis] = random.between(0, 3);
    after[axis] = random.between(0, 3);
    if (rows(x) < 4 || random.one_in(2)) return b.pad(x, before, after);
    shape[axis] += before[axis] + after[axis];
    const Pad::Mode mode =
        random.pick({Pad::Mode::reflect, Pad::Mode::symmetric, Pad::Mode::edge, Pad::Mode::wrap});
    return b.add_node(Pad{before, {}, mode}, {x}, shape, b.tensor(x).type, b.tensor(x).quantization);
  }

  TensorId sliced(TensorId x) {
    Shape first(4), step(4, 1), shape = b.shape(x);
    step[axis] = draw_stride(x);
    first[axis] = random.one_in(4) ? random.below(rows(x)) : random.below(std::min<int64_t>(rows(x), 3));
    shape[axis] = std::max<int64_t>((rows(x) - first[axis] - 1) / step[axis] + 1 - random.below(2), 1);
    return b.slice(x, first, shape, step);
  }

  TensorId turned(TensorId x) {
    Shape shape = b.shape(x);
    std::swap(shape[1], shape[2]);
    axis = 3 - axis;
    return shape[3 - axis] == 1 && random.one_in(2) ? b.reshape(x, shape) : b.transpose(x, {0, 2, 1, 3});
  }

  // Two rows become one.
  TensorId stacked(TensorId x) {
    Shape shape = b.shape(x);
    if (shape[axis] % 2 != 0 || 2 * stride > most_stride || (axis == 1 && shape[2] > 1)) return x;
    stride *= 2;
    shape[axis] /= 2;
    shape[3] *= 2;
    return b.reshape(x, shape);
  }

  TensorId layer(TensorId x) {
    const DType type = b.tensor(x).type;
    switch (random.below(20)) {
      case 0:
      case 1: return b.add(x, filter(filter(x, true), true));
      case 2: return b.concat({filter(x, true), x}, 3);
      case 3: return padded(x);
      case 4: return sliced(x);
      case 5: return turned(x);
      case 6: return stacked(x);
      case 7: return b.dense(x, random.between(1, 9));
      case 8: return b.unary(random.pick({Unary::Kind::tanh, Unary::Kind::relu}), x);
      case 9: return b.add(x, b.constant(random.one_in(3) ? b.shape(x) : Shape{b.shape(x)[3]}, type));
      case 10: return b.binary(Binary::Kind::mul, x, b.mean(x, {random.pick({1, 2, 3})}));
      default: return filter(x, false);
    }
  }

  TensorId head(TensorId x) {
    Shape shape = b.shape(x);
    const std::array<int, 2> all = {static_cast<int>(shape[1]), static_cast<int>(shape[2])};
    switch (random.below(7)) {
      case 0: return b.dense(b.reshape(x, {1, element_count(shape)}), 3);
      case 1: return b.mean(x, {1, 2}, random.one_in(2));
      case 2: return b.mean(x, {axis});
      case 3: return b.pool(Pool::Kind::average, x, {.size = all, .pads = no_pads});
      case 4: return b.pool(Pool::Kind::max, x, {.size = all, .pads = no_pads});
      case 5:
        shape[axis] = 1;
        return b.add_node(Reduce{Reduce::Kind::minimum, {axis}}, {x}, shape, b.tensor(x).type,
                          b.tensor(x).quantization);
      default: return x;
    }
  }
};

// The same operators on floats, with other weights.
Graph as_floats(Graph graph, Random& random) {
  for (Tensor& tensor : graph.tensors) {
    tensor.type = DType::float32;
    tensor.quantization = {};
    if (!tensor.constant) continue;
    std::vector<float> values(element_count(tensor.shape));
    for (float& value : values) value = random.real(-0.4F, 0.4F);
    tensor.constant = owned_constant(values);
  }
  for (Node& node : graph.nodes) {
    if (is_one_of<Convert>(node.op)) node.op = Reshape{};
    if (auto* pad = std::get_if<Pad>(&node.op)) pad->fill.assign(sizeof(float), 0);
    check_node(graph, node);
  }
  return graph;
}

}  // namespace

WindowedModel random_windowed_model(uint64_t seed) {
  Drawing d{Random(seed), GraphBuilder(seed)};
  Random& random = d.random;
  const int64_t rows = random.one_in(3) ? random.between(48, 96) : random.between(8, 40);
  const int64_t width = random.one_in(2) ? 1 : random.between(2, 6), channels = random.between(2, 5);
  const DType type = random.one_in(8) ? DType::float32 : DType::int8;
  d.most_stride = std::min<int64_t>(rows / 2, 6);
  TensorId x{};
  switch (random.below(4)) {
    case 0: x = d.b.transpose(d.b.input({1, channels, rows, width}, type), {0, 2, 3, 1}); break;
    case 1: x = d.b.reshape(d.b.input({1, rows * width * channels}, type), {1, rows, width, channels}); break;
    case 2:
      x = d.b.reshape(d.b.input({1, rows, channels}, type), {1, 1, rows, channels});
      d.axis = 2;
      break;
    default: x = d.b.input({1, rows, width, channels}, type);
  }
  if (type == DType::float32) x = d.b.convert(x, DType::int8);
  x = d.filter(x, false);
  std::vector<TensorId> outputs;
  for (int layers = random.between(0, 6); layers > 0; --layers) {
    if (random.one_in(12)) outputs.push_back(d.head(x));
    x = d.layer(x);
  }
  outputs.push_back(d.head(x));
  const int64_t most_hops = rows / d.stride;
  const Graph graph = d.b.finish(outputs);
  return {random.one_in(4) ? as_floats(graph, random) : graph,
          d.stride * random.between(1, random.one_in(3) ? most_hops : std::min<int64_t>(most_hops, 4))};
}

}  // namespace snugc

#include "support/coarse_layers.h"

#include <array>
#include <cmath>

#include "support/graph_builder.h"

namespace snugc {
namespace {

enum class Kind { nibbles, table, offset_table, hybrid, int16, halves };

TensorId weights_of(GraphBuilder& b, Random& random, Kind kind, const Shape& shape) {
  const float limit =
      1.5F / std::sqrt(static_cast<float>(element_count(shape)) / static_cast<float>(shape[0]));
  if (kind == Kind::halves) {
    std::vector<float> values(element_count(shape));
    // Some are subnormal as float16.
    for (float& value : values)
      value = std::ldexp(static_cast<float>(random.between(-1023, 1023)), -random.between(13, 24));
    return b.add_tensor({"halves", DType::float32, shape, {}, owned_constant(values)});
  }
  const bool has_table = kind == Kind::table || kind == Kind::offset_table;
  std::array<int8_t, 16> table{};
  for (int8_t& value : table)
    value = static_cast<int8_t>(has_table ? random.between(-128, 127) : random.between(-7, 7));
  std::vector<int8_t> values(element_count(shape));
  for (int8_t& value : values) value = table.at(random.below(16));
  Quantization quantization{std::vector<float>(random.one_in(3) ? 1 : shape[0]),
                            kind == Kind::offset_table ? 100 : 0};
  for (float& scale : quantization.scales)
    scale = limit * random.real(0.5F, 1.5F) / (has_table ? 128.0F : 7.0F);
  return b.add_tensor({"coarse", DType::int8, shape, quantization, owned_constant(values)});
}

}  // namespace

Graph random_coarse_layers(uint64_t seed) {
  Random random(seed);
  GraphBuilder b(seed);
  const auto kind = static_cast<Kind>(seed % coarse_layers_period);
  const DType type = kind == Kind::int16 ? DType::int16 : kind >= Kind::hybrid ? DType::float32 : DType::int8;
  const std::optional<Quantization> steps =
      type == DType::int16 ? std::optional(Quantization{{0x1p-13F}}) : std::nullopt;
  TensorId x =
      b.input({random.one_in(4) ? 2 : 1, random.between(1, 9), random.between(1, 6), random.between(20, 70)},
              type, steps);
  for (int layers = random.between(1, 2); layers > 0; --layers) {
    Shape output = b.shape(x);
    const int64_t depth = output[3];
    const int size = random.one_in(2) ? 3 : 1;
    output[3] = size == 3 ? random.between(13, 40) : random.between(60, 130);
    if (size == 1 && random.one_in(2)) {
      x = b.add_node(Dense{}, {x, weights_of(b, random, kind, {output[3], depth})}, output, type, steps);
    } else {
      const WindowAxis axis = {.size = size, .pad = size / 2};
      x = b.add_node(Conv{{axis, axis}, random.one_in(2) ? Activation::relu : Activation::none},
                     {x, weights_of(b, random, kind, {output[3], size, size, depth})}, output, type, steps);
    }
  }
  return b.finish({x});
}

}  // namespace snugc

#include "import/volumes.h"

#include <algorithm>

#include "base/limits.h"

namespace snugc {

void add_volume_conv(Assembler& assembler, const std::string& name, const Conv& planar,
                     const WindowAxis& depth, std::vector<TensorId> inputs, TensorId output) {
  const auto add = [&](Operator op, std::vector<TensorId> operands, Shape shape) {
    const TensorId id = assembler.add_tensor({name, DType::float32, std::move(shape)});
    assembler.add_node({name, std::move(op), std::move(operands), {id}});
    return id;
  };
  check_limit(operator_limit, depth.size);
  Shape shape = assembler.tensor(inputs[0]).shape;
  const Shape result = assembler.tensor(output).shape;
  const int64_t planes = result[1], reach = (planes - 1) * depth.stride + depth.span();
  if (depth.pad > 0 || reach > shape[1]) {
    shape[1] = std::max(shape[1] + depth.pad, reach);
    inputs[0] = add(Pad{{0, depth.pad, 0, 0, 0}, std::vector<uint8_t>(sizeof(float))}, {inputs[0]}, shape);
  }
  shape[1] = planes;
  std::vector<TensorId> taps(depth.size);
  for (int64_t tap = 0; tap < depth.size; ++tap)
    taps[tap] = add(Slice{{0, tap * depth.dilation, 0, 0, 0}, {1, planes > 1 ? depth.stride : 1, 1, 1, 1}},
                    {inputs[0]}, shape);
  const int64_t images = shape[0] * planes;
  for (TensorId& tap : taps) tap = add(Reshape{}, {tap}, {images, shape[2], shape[3], shape[4]});
  inputs[0] = add(Concat{3}, taps, {images, shape[2], shape[3], shape[4] * depth.size});
  const TensorId sums = add(planar, inputs, {images, result[2], result[3], result[4]});
  assembler.add_node({name, Reshape{}, {sums}, {output}});
}

}  // namespace snugc

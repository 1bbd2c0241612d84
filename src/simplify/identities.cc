#include <algorithm>

#include "ops/linear.h"
#include "simplify/passes.h"

namespace snugc {
namespace {

// Asked of nodes whose first input has as many elements as their output.
struct KeepsOrder {
  const Tensor& source;
  const Shape& input;
  const Shape& output;

  bool operator()(const Broadcast&) const { return true; }
  bool operator()(const Pad&) const { return true; }
  bool operator()(const Concat&) const { return true; }

  bool operator()(const Frames& frames) const {
    return output[2] == 1 || frames.window.x.size == frames.window.x.stride;
  }

  bool operator()(const Slice& slice) const {
    return std::ranges::all_of(slice.first, [](int64_t first) { return first == 0; });
  }

  bool operator()(const Transpose& transpose) const {
    std::vector<int> order = transpose.order;
    std::erase_if(order, [&](int axis) { return input[axis] == 1; });
    return std::ranges::is_sorted(order);
  }

  // An equal size is not enough: with both of its flags, nearest shifts the image by a pixel.
  bool operator()(const Resize& resize) const {
    const auto keeps = [&](int axis) {
      int32_t index = 0;
      return std::ranges::all_of(resize_taps(resize, source, output, axis),
                                 [&](const ResizeTap& tap) { return tap.low == index++ && tap.share == 0; });
    };
    return input == output && keeps(1) && keeps(2);
  }

  bool operator()(const auto&) const { return false; }
};

}  // namespace

void replace_identities(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.inputs.empty()) continue;
    const Shape &input = graph.input(node).shape, &output = graph.output(node).shape;
    if (element_count(input) == element_count(output) &&
        std::visit(KeepsOrder{graph.input(node), input, output}, node.op))
      node.op = Reshape{};
  }
}

}  // namespace snugc

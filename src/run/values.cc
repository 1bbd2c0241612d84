#include "run/values.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "base/error.h"
#include "base/text.h"

namespace snugc {
namespace {

template <typename T>
T load(std::span<const uint8_t> bytes, int64_t index) {
  T value{};
  std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
  return value;
}

template <typename Use>
auto with_element(DType type, std::span<const uint8_t> bytes, int64_t index, Use use) {
  switch (type) {
    case DType::int8: return use(int{load<int8_t>(bytes, index)});
    case DType::boolean:
    case DType::uint8: return use(int{load<uint8_t>(bytes, index)});
    case DType::int16: return use(load<int16_t>(bytes, index));
    case DType::int32: return use(load<int32_t>(bytes, index));
    case DType::int64: return use(load<int64_t>(bytes, index));
    case DType::uint32: return use(load<uint32_t>(bytes, index));
    case DType::uint64: return use(load<uint64_t>(bytes, index));
    case DType::float32: return use(load<float>(bytes, index));
  }
  fail_invariant("an element has a known type");
}

struct Interval {
  float least = -1;
  float most = 1;
};

// Values far outside it would all saturate, and values well inside it would all round alike.
Interval float_range(const Graph& graph, TensorId input) {
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(node.inputs, input) == 0) continue;
    const Tensor& output = graph.output(node);
    if (output.type == DType::float32) return float_range(graph, node.outputs[0]);
    if (output.quantization.scales.size() != 1) continue;
    const int64_t steps = int64_t{1} << (8 * std::min(element_bytes(output.type), 4));
    const int64_t first = (output.type == DType::uint8 ? 0 : -steps / 2) - output.quantization.zero_point;
    const float scale = output.quantization.scale();
    return {scale * static_cast<float>(first - 1), scale * static_cast<float>(first + steps)};
  }
  return {};
}

// The shortest axis that the tensor's values index, even after they are moved or cast.
std::optional<int64_t> index_limit(const Graph& graph, const IdVector<TensorId, std::vector<NodeId>>& readers,
                                   TensorId tensor) {
  std::optional<int64_t> limit;
  const auto lower_to = [&](std::optional<int64_t> extent) {
    if (extent) limit = std::min(*extent, limit.value_or(*extent));
  };
  for (const NodeId id : readers[tensor]) {
    const Node& node = graph.nodes[id];
    const Shape& values = graph.input(node).shape;
    if (is_one_of<Reshape, Transpose, Slice, Cast, Broadcast>(node.op)) {
      lower_to(index_limit(graph, readers, node.outputs[0]));
    } else if (const auto* gather = std::get_if<Gather>(&node.op);
               gather != nullptr && node.inputs[1] == tensor) {
      lower_to(values[gather->axis]);
    } else if (is_one_of<GatherNd, ScatterNd>(node.op) && node.inputs[1] == tensor) {
      for (int64_t axis = 0; axis < graph.input(node, 1).shape.back(); ++axis) lower_to(values[axis]);
    }
  }
  return limit;
}

}  // namespace

std::vector<Bytes> seeded_inputs(const Graph& graph, uint64_t seed) {
  std::mt19937_64 random(seed);  // its bits are the same with every library; the distributions are not
  const IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  std::vector<Bytes> inputs;
  for (const TensorId id : graph.inputs) {
    Bytes& bytes = inputs.emplace_back(graph.tensors[id].size_bytes());
    const DType type = graph.tensors[id].type;
    if (const std::optional<int64_t> limit = index_limit(graph, readers, id)) {
      for (size_t offset = 0; offset < bytes.size(); offset += element_bytes(type)) {
        const uint64_t index = random() % (type == DType::int8 ? std::min<int64_t>(*limit, 128) : *limit);
        const auto real = static_cast<float>(index);
        std::memcpy(&bytes[offset], type == DType::float32 ? static_cast<const void*>(&real) : &index,
                    element_bytes(type));
      }
      continue;
    }
    if (type != DType::float32) {
      std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random()); });
      continue;
    }
    const Interval range = float_range(graph, id);
    for (size_t offset = 0; offset < bytes.size(); offset += sizeof(float)) {
      const float value =
          range.least + (range.most - range.least) * static_cast<float>(random() >> 40) / 0x1p24F;
      std::memcpy(&bytes[offset], &value, sizeof value);
    }
  }
  return inputs;
}

std::vector<std::vector<Bytes>> seeded_runs(const Graph& graph, uint32_t seed) {
  // Enough for a state to be read, written and read again, and for a window to fill.
  constexpr int64_t least_runs = 8, most_runs = 64;
  const int64_t filling_runs = graph.window ? graph.window->rows / graph.window->hop_rows + 2 : 0;
  std::vector<std::vector<Bytes>> runs(
      graph.states.empty() ? 1 : std::clamp(filling_runs, least_runs, most_runs));
  for (uint64_t run = 0; run < runs.size(); ++run) runs[run] = seeded_inputs(graph, run << 32 | seed);
  return runs;
}

double element(DType type, std::span<const uint8_t> bytes, int64_t index) {
  return with_element(type, bytes, index, [](auto value) { return static_cast<double>(value); });
}

std::string element_text(DType type, std::span<const uint8_t> bytes, int64_t index) {
  return with_element(type, bytes, index, [](auto value) { return fmt::format("{}", value); });
}

std::string position_text(const Shape& shape, int64_t index) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) position[axis] = index % shape[axis];
  return fmt::format("[{}]", join(position, ", "));
}

std::string describe(const Tensor& tensor) {
  return fmt::format("{} {} \"{}\"", name_of(tensor.type), to_text(tensor.shape),
                     printable(tensor.port_name()));
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string preview(const Tensor& tensor, const Bytes& bytes) {
  const int64_t count = element_count(tensor.shape);
  const int64_t shown = std::min<int64_t>(count, tensor.type == DType::float32 ? 4 : 12);
  std::vector<std::string> first;
  int64_t largest = 0;
  for (int64_t index = 0; index < count; ++index) {
    if (index < shown) first.push_back(element_text(tensor.type, bytes, index));
    if (element(tensor.type, bytes, index) > element(tensor.type, bytes, largest)) largest = index;
  }
  if (shown < count) first.emplace_back("...");
  if (count == 1) return first[0];
  return fmt::format("{}; largest at {}", join(first, " "), position_text(tensor.shape, largest));
}

}  // namespace snugc

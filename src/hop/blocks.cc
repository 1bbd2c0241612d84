#include "hop/blocks.h"

#include <algorithm>

#include "ops/parameters.h"

namespace snugc::hop {
namespace {

bool averages(const Operator& op) {
  const auto* pool = std::get_if<Pool>(&op);
  return is_one_of<Mean>(op) || (pool != nullptr && pool->kind == Pool::Kind::average);
}

// The node as a reduction, but for the division of an average.
std::optional<Reduce> as_reduction(const Graph& graph, const Node& node) {
  if (const auto* mean = std::get_if<Mean>(&node.op)) return Reduce{Reduce::Kind::sum, mean->axes};
  if (const auto* reduce = std::get_if<Reduce>(&node.op)) return *reduce;
  const auto* pool = std::get_if<Pool>(&node.op);
  if (pool == nullptr || pool->kind == Pool::Kind::l2) return std::nullopt;
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const bool is_int8_average = averages(node.op) && input.type == DType::int8;
  if (!is_int8_average && (pool->activation != Activation::none || input.quantization != output.quantization))
    return std::nullopt;
  Reduce reduce{averages(node.op) ? Reduce::Kind::sum : Reduce::Kind::maximum};
  for (const int axis : {1, 2}) {
    const WindowAxis& along = axis == 1 ? pool->window.y : pool->window.x;
    if (output.shape[axis] == 1 && along.dilation == 1 && along.pad >= 0 &&
        along.size - along.pad >= input.shape[axis]) {
      reduce.axes.push_back(axis);
    } else if (along != WindowAxis{} || output.shape[axis] != input.shape[axis]) {
      return std::nullopt;
    }
  }
  return reduce;
}

}  // namespace

int64_t Blocks::kept_bytes() const {
  int64_t count_of_blocks = 0;
  for (const Series& each : series) count_of_blocks += each.blocks;
  return count_of_blocks * result.size_bytes();
}

std::optional<Blocks> blocks_for(const Graph& graph, const Node& node, const Timelines& timelines) {
  const std::optional<Reduce> reduce = as_reduction(graph, node);
  if (!reduce || !timelines.contains(node.inputs[0])) return std::nullopt;
  const Timeline& timeline = timelines.at(node.inputs[0]);
  const int64_t hop = timeline.hop, end = timeline.steady.end;
  if (std::ranges::count(reduce->axes, timeline.axis) == 0 || hop == 0 || timeline.steady.size() < 2 * hop)
    return std::nullopt;

  const Tensor& input = graph.input(node);
  Blocks blocks{*reduce, {node.name, input.type, input.shape, input.quantization}, reduce->kind};
  for (const int axis : reduce->axes) blocks.count *= std::exchange(blocks.result.shape[axis], 1);
  if (reduce->kind == Reduce::Kind::product) return std::nullopt;
  if (reduce->kind == Reduce::Kind::sum && input.type != DType::float32) {
    if (!averages(node.op) || input.type != DType::int8 || input.quantization.scales.empty())
      return std::nullopt;
    blocks.part = StoredSum{reduce->axes};
    blocks.result = {node.name, DType::int32, blocks.result.shape};
  }
  const int64_t whole = timeline.steady.size() / hop, left_over = timeline.steady.size() % hop;
  blocks.series.push_back({{end - hop, end - left_over}, whole});
  if (left_over > 0) blocks.series.push_back({{end - left_over, end}, whole + 1});
  const int64_t rows_bytes = input.size_bytes() / timeline.rows * timeline.old().size();
  return blocks.kept_bytes() < rows_bytes ? std::optional(blocks) : std::nullopt;
}

Operator finishing_operator(const Graph& graph, const Node& node, const Blocks& blocks) {
  if (!averages(node.op)) return Reshape{};
  if (blocks.result.type == DType::float32) return Binary{Binary::Kind::div};
  if (const auto* pool = std::get_if<Pool>(&node.op)) return Average{blocks.count, {}, pool->activation};
  const Multiplier multiplier = mean_multiplier(graph, node);
  return Average{blocks.count,
                 {{graph.input(node).quantization.zero_point, multiplier.fraction, multiplier.exponent}}};
}

}  // namespace snugc::hop

#include "lower/strips.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/integers.h"
#include "base/text.h"
#include "ops/ops.h"

namespace snugc {
namespace {

constexpr int column_axis = 2;
constexpr int strip_counts[] = {2, 4};
constexpr size_t most_region_nodes = 24;
constexpr size_t most_results = 3;

Window* window_in(Operator& op) {
  if (auto* conv = std::get_if<Conv>(&op)) return &conv->window;
  if (auto* depthwise = std::get_if<DepthwiseConv>(&op)) return &depthwise->window;
  if (auto* pool = std::get_if<Pool>(&op)) return &pool->window;
  return nullptr;
}

bool is_image(const Shape& shape) { return shape.size() == 4 && shape[1] > 1 && shape[column_axis] > 1; }

// Whether some columns of its output need only nearby columns of its inputs.
bool is_column_local(const Graph& graph, Node node) {
  const Shape& output = graph.output(node).shape;
  if (!is_image(output)) return false;
  if (window_in(node.op) != nullptr) return is_image(graph.input(node).shape);
  if (std::holds_alternative<Lookup>(node.op)) return true;
  // A scale for each column would not follow a strip.
  if (graph.input(node).quantization.scales.size() > 1 || graph.output(node).quantization.scales.size() > 1)
    return false;
  const bool elementwise = std::holds_alternative<Binary>(node.op) ||
                           std::holds_alternative<Unary>(node.op) || std::holds_alternative<Convert>(node.op);
  return elementwise && std::ranges::all_of(node.inputs, [&](TensorId id) {
           const Tensor& input = graph.tensors[id];
           return input.constant ? input.shape.empty() || element_count(input.shape) == input.shape.back()
                                 : input.shape == output;
         });
}

// Before clipping to the input.
Range columns_read(Operator op, Range columns) {
  const Window* window = window_in(op);
  if (window == nullptr) return columns;
  const WindowAxis& x = window->x;
  return {columns.first * x.stride - x.pad, (columns.end - 1) * x.stride - x.pad + x.span()};
}

class StripBuilder {
 public:
  StripBuilder(Graph& graph, const std::vector<NodeId>& originals) : graph_(graph), originals_(originals) {}

  // Nothing, if a strip would see only padding or the overlap would double the work.
  std::optional<StripedRegion> build(int strips) && {
    region_.result = graph_.nodes[originals_.back()].outputs[0];
    const int64_t width = width_of(region_.result);
    if (width < 2 * int64_t{strips}) return std::nullopt;
    std::vector<std::map<TensorId, Range>> columns;
    int64_t spare_macs = 0;
    for (const NodeId id : originals_) spare_macs += 2 * count_macs(graph_, graph_.nodes[id]);
    for (int strip = 0; strip < strips; ++strip) {
      columns.push_back(columns_for({width * strip / strips, width * (strip + 1) / strips}));
      if (columns.back().empty()) return std::nullopt;
      for (const NodeId id : originals_) {
        const TensorId output = graph_.nodes[id].outputs[0];
        spare_macs -=
            count_macs(graph_, graph_.nodes[id]) / width_of(output) * columns.back().at(output).size();
      }
    }
    if (spare_macs < 0) return std::nullopt;

    Node join{.op = Concat{column_axis}, .outputs = {region_.result}};
    for (const std::map<TensorId, Range>& strip : columns) join.inputs.push_back(add_strip(strip));
    add_node(std::move(join), originals_.back());
    return std::move(region_);
  }

 private:
  struct Part {
    TensorId tensor{};
    Range columns;
  };

  int64_t width_of(TensorId id) const { return graph_.tensors[id].shape[column_axis]; }

  std::map<TensorId, Range> columns_for(Range result_columns) const {
    std::map<TensorId, Range> columns = {{region_.result, result_columns}};
    for (auto id = originals_.rbegin(); id != originals_.rend(); ++id) {
      const Node& node = graph_.nodes[*id];
      for (const TensorId input : node.inputs) {
        if (graph_.tensors[input].constant) continue;
        const Range read =
            intersection(columns_read(node.op, columns.at(node.outputs[0])), {0, width_of(input)});
        if (read.empty()) return {};
        columns[input] = hull(columns[input], read);
      }
    }
    return columns;
  }

  TensorId add_tensor(TensorId whole, Range columns) {
    Tensor tensor = graph_.tensors[whole];
    append(tensor.name, " (columns {}:{})", columns.first, columns.end);
    tensor.shape[column_axis] = columns.size();
    return graph_.tensors.add(std::move(tensor));
  }

  void add_node(Node node, NodeId original) {
    node.name = graph_.tensors[node.outputs[0]].name;
    region_.nodes.push_back(graph_.nodes.add(std::move(node)));
    region_.originals.push_back(original);
  }

  TensorId cropped(TensorId whole, Part part, Range columns, NodeId original) {
    if (part.columns == columns) return part.tensor;
    const TensorId crop = add_tensor(whole, columns);
    add_node({.op = Slice{{0, 0, columns.first - part.columns.first, 0}, {1, 1, 1, 1}},
              .inputs = {part.tensor},
              .outputs = {crop}},
             original);
    return crop;
  }

  TensorId add_strip(const std::map<TensorId, Range>& columns) {
    std::map<TensorId, Part> parts;
    for (const NodeId id : originals_) {
      Node node = graph_.nodes[id];
      const TensorId output = node.outputs[0];
      const Range read = columns_read(node.op, columns.at(output));
      for (TensorId& input : node.inputs) {
        if (graph_.tensors[input].constant) continue;
        const Range all = {0, width_of(input)};
        input = cropped(input, parts.contains(input) ? parts.at(input) : Part{input, all},
                        intersection(read, all), id);
      }
      if (Window* window = window_in(node.op))
        window->x.pad = static_cast<int>(std::max<int64_t>(-read.first, 0));
      parts[output] = {add_tensor(output, columns.at(output)), columns.at(output)};
      node.outputs = {parts[output].tensor};
      add_node(std::move(node), id);
    }
    return parts.at(region_.result).tensor;
  }

  Graph& graph_;
  const std::vector<NodeId>& originals_;
  StripedRegion region_;
};

// The starts of the graph that one small tensor sums up: nothing else that they make is read later.
std::vector<std::vector<NodeId>> narrowing_prefixes(const Graph& graph) {
  const IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  std::vector<std::vector<NodeId>> prefixes;
  std::vector<NodeId> prefix;
  int open_until = 0;
  int64_t worthwhile_bytes = 0;
  for (const NodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    if (prefix.size() == most_region_nodes || !is_column_local(graph, node)) break;
    prefix.push_back(id);
    const int64_t bytes = graph.output(node).size_bytes();
    if (prefixes.empty()) worthwhile_bytes = std::max(worthwhile_bytes, bytes / 4);
    if (open_until <= index_of(id) && bytes <= worthwhile_bytes) {
      prefixes.push_back(prefix);
      worthwhile_bytes = bytes * 2 / 3;
    }
    if (is_result(graph, node.outputs[0])) break;
    open_until = std::max(open_until, index_of(readers[node.outputs[0]].back()));
  }
  if (prefixes.size() > most_results) prefixes.erase(prefixes.begin(), prefixes.end() - most_results);
  return prefixes;
}

}  // namespace

std::vector<StripedRegion> add_striped_regions(Graph& graph) {
  std::vector<StripedRegion> regions;
  for (const std::vector<NodeId>& prefix : narrowing_prefixes(graph)) {
    for (const int strips : strip_counts) {
      if (auto region = StripBuilder(graph, prefix).build(strips)) regions.push_back(std::move(*region));
    }
  }
  return regions;
}

}  // namespace snugc

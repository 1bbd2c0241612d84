#include "hop/slide.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "hop/shares.h"
#include "ops/ops.h"
#include "ops/rewrite.h"
#include "ops/scaling.h"
#include "rewrite/carry.h"

namespace snugc {
namespace {

using namespace hop;

// Some rows of a tensor of the plain form, as a tensor of their own.
struct Piece {
  Range rows;
  TensorId tensor;
};

// The first node of the plain form, if anything still reads the window.
const Node* find_join(const Graph& graph) {
  const auto joins = [&](const Node& node) {
    return is_one_of<Concat>(node.op) && node.inputs.size() == 2 && node.inputs[0] == graph.window->earlier;
  };
  const auto found = std::ranges::find_if(graph.nodes, joins);
  return found == graph.nodes.end() ? nullptr : &*found;
}

// Those from which a depthwise convolution of int8 makes one pixel for each hop, seen through reshapes.
std::set<TensorId> filtered_tensors(const Graph& graph, const Timelines& timelines) {
  std::set<TensorId> tensors;
  for (int index = graph.nodes.size() - 1; index >= 0; --index) {
    const Node& node = graph.nodes[NodeId{index}];
    const Tensor& output = graph.output(node);
    const auto timeline = timelines.find(node.outputs[0]);
    const int64_t hops = timeline == timelines.end() || timeline->second.hop != 1 ? 1 : timeline->second.rows;
    const bool makes_one_pixel = is_one_of<DepthwiseConv>(node.op) && output.type == DType::int8 &&
                                 element_count(output.shape) == hops * output.shape.back();
    if (makes_one_pixel || (is_one_of<Reshape>(node.op) && tensors.contains(node.outputs[0])))
      tensors.insert(node.inputs[0]);
  }
  return tensors;
}

// Writes the new graph's nodes, in the old one's order.
class Slider {
 public:
  Slider(Graph& graph, const Analysis& analysis, const Shares& shares)
      : graph_(graph),
        analysis_(analysis),
        shares_(shares),
        filtered_(filtered_tensors(graph, analysis.timelines)) {}

  void add(NodeId id, const Node& node) {
    node_ = &node;
    if (analysis_.timelines.contains(node.outputs[0])) return add_rows();
    if (analysis_.blocks.contains(id)) return add_blocks(analysis_.blocks.at(id));
    for (const TensorId input : node.inputs) make_whole(input);
    graph_.nodes.add(node);
  }

 private:
  TensorId add_node(Operator op, std::vector<TensorId> inputs, TensorId output) {
    check_node(graph_, graph_.nodes[graph_.nodes.add(
                           {node_->name, std::move(op), std::move(inputs), {output}, node_->origins})]);
    return output;
  }

  TensorId add_like(TensorId tensor, int axis, int64_t rows) {
    Tensor part = graph_.tensors[tensor];
    part.shape[axis] = rows;
    return graph_.tensors.add(std::move(part));
  }

  // All of a tensor's rows keep its id.
  TensorId tensor_for(TensorId tensor, Range rows) {
    const Timeline& timeline = analysis_.timelines.at(tensor);
    return rows.size() == timeline.rows ? tensor : add_like(tensor, timeline.axis, rows.size());
  }

  TensorId sliced(const Piece& piece, int axis, Range rows) {
    if (rows == piece.rows) return piece.tensor;
    const size_t rank = graph_.tensors[piece.tensor].shape.size();
    Slice slice{Shape(rank), Shape(rank, 1)};
    slice.first[axis] = rows.first - piece.rows.first;
    return add_node(std::move(slice), {piece.tensor}, add_like(piece.tensor, axis, rows.size()));
  }

  // The fewest slices of the tensor's pieces that are these rows.
  std::vector<TensorId> parts_of(TensorId tensor, Range rows) {
    std::vector<TensorId> parts;
    while (!rows.empty()) {
      const auto reach = [&](const Piece& piece) {
        return std::pair(piece.rows.contains(rows.first) ? std::min(piece.rows.end, rows.end) : 0,
                         -piece.rows.size());
      };
      const Piece piece = std::ranges::max(pieces_.at(tensor), {}, reach);
      if (!piece.rows.contains(rows.first))
        fail(Fault::internal, "no run makes row {} of a window", rows.first);
      const Range part = intersection(rows, piece.rows);
      parts.push_back(sliced(piece, analysis_.timelines.at(tensor).axis, part));
      rows.first = part.end;
    }
    return parts;
  }

  TensorId rows_of(TensorId tensor, Range rows) {
    const auto [entry, is_new] = joined_.try_emplace({tensor, rows.first, rows.end});
    if (!is_new) return entry->second;
    const std::vector<TensorId> parts = parts_of(tensor, rows);
    const int axis = analysis_.timelines.at(tensor).axis;
    return entry->second =
               parts.size() == 1 ? parts[0] : add_node(Concat{axis}, parts, tensor_for(tensor, rows));
  }

  void make_whole(TensorId tensor) {
    if (analysis_.timelines.contains(tensor)) rows_of(tensor, {0, analysis_.timelines.at(tensor).rows});
  }

  // Some rows of a tensor while the window holds zeros.
  Constant first_rows(TensorId tensor, Range rows) const {
    const Tensor& whole = graph_.tensors[tensor];
    const auto [outer, extent, inner] = around_axis(whole.shape, analysis_.timelines.at(tensor).axis);
    const int64_t row_bytes = inner * element_bytes(whole.type);
    Bytes bytes;
    for (int64_t slab = 0; slab < outer; ++slab) {
      const auto start = at_rest_.at(tensor).begin() + (slab * extent + rows.first) * row_bytes;
      bytes.insert(bytes.end(), start, start + rows.size() * row_bytes);
    }
    return owned_constant(std::move(bytes));
  }

  void note_value_at_rest() {
    if (node_->outputs[0] == analysis_.window) {
      at_rest_[analysis_.window] = zeros_like(graph_.tensors[analysis_.window]).all_bytes();
      return;
    }
    std::vector<Bytes> constants(node_->inputs.size());
    std::vector<const Bytes*> inputs;
    for (size_t index = 0; index < constants.size(); ++index) {
      const std::optional<Constant>& constant = graph_.tensors[node_->inputs[index]].constant;
      if (constant) constants[index] = constant->all_bytes();
      inputs.push_back(constant ? &constants[index] : &at_rest_.at(node_->inputs[index]));
    }
    at_rest_[node_->outputs[0]] = evaluate(graph_, *node_, inputs)[0];
  }

  Piece make(Range rows) {
    const TensorId output = node_->outputs[0];
    const Timeline& timeline = analysis_.timelines.at(output);
    if (output == analysis_.window) return {{timeline.old().end, timeline.rows}, node_->inputs[1]};
    std::vector<TensorId> inputs = node_->inputs;
    Cut cut;
    for (TensorId& input : inputs) {
      if (!analysis_.timelines.contains(input)) continue;
      cut = cut_for(timeline, analysis_.timelines.at(input).rows, rows);
      input = rows_of(input, cut.input);
    }
    // A cut may come out whole and yet not be the tensor's only piece.
    const bool is_only = rows.size() == timeline.rows;
    const TensorId piece = is_only ? output : add_like(output, timeline.axis, cut.output.size());
    return {cut.output, add_node(cut_operator(node_->op, timeline, cut), std::move(inputs), piece)};
  }

  // Where the kept rows are only ever read together with the fresh ones, the state holds both, and is read
  // once it has slid. That saves joining them; but a depthwise filter of one hop finds its taps without
  // either.
  void keep(TensorId tensor, const Share& share) {
    const Timeline& timeline = analysis_.timelines.at(tensor);
    const Range both = {share.kept.first, timeline.steady.end};
    const bool holds_fresh =
        share.wanted == std::vector{both} && share.kept.size() > timeline.hop && !filtered_.contains(tensor);
    const Range held = holds_fresh ? both : share.kept;
    const TensorId before = add_like(tensor, timeline.axis, held.size());
    graph_.tensors[before].name += " (earlier rows)";
    TensorId after{};
    if (holds_fresh) {
      std::vector<TensorId> parts = parts_of(tensor, {share.kept.end, both.end});
      parts.insert(parts.begin(),
                   sliced({{both.first - timeline.hop, share.kept.end}, before}, timeline.axis, share.kept));
      after = add_node(Concat{timeline.axis}, std::move(parts), tensor_for(tensor, both));
      pieces_[tensor].push_back({both, after});
    } else {
      pieces_[tensor].push_back({held, before});
      after = rows_of(tensor, {held.first + timeline.hop, both.end});
    }
    graph_.states.push_back({before, after, first_rows(tensor, held)});
  }

  void add_rows() {
    const TensorId output = node_->outputs[0];
    const Share& share = shares_.at(output);
    note_value_at_rest();
    for (const Range rows : share.made) {
      const Piece piece = make(rows);
      pieces_[output].push_back(piece);
    }
    if (!share.kept.empty()) keep(output, share);
    if (is_result(graph_, output)) make_whole(output);
  }

  void add_blocks(const Blocks& blocks) {
    const TensorId input = node_->inputs[0];
    const Timeline& timeline = analysis_.timelines.at(input);
    const int axis = timeline.axis;
    const auto result_of = [&](Range rows) {
      const TensorId part = rows_of(input, rows);
      return add_node(blocks.part, {part}, graph_.tensors.add(blocks.result));
    };
    std::vector<TensorId> results;
    const auto add_joined = [&](TensorId parts) {
      return add_node(Reduce{blocks.kind, {axis}}, {parts}, graph_.tensors.add(blocks.result));
    };
    for (const Range edge : {Range{0, timeline.steady.first}, {timeline.steady.end, timeline.rows}}) {
      if (!edge.empty()) results.push_back(result_of(edge));
    }
    for (const auto& [rows, count] : blocks.series) {
      const TensorId newest = result_of(rows);
      const Node part = graph_.nodes[NodeId{graph_.nodes.size() - 1}];
      const Bytes rows_at_rest = first_rows(input, rows).all_bytes();
      Tensor at_rest = blocks.result;
      at_rest.constant = owned_constant(evaluate(graph_, part, std::array{&rows_at_rest})[0]);

      const TensorId before = add_like(newest, axis, count);
      const TensorId earlier = sliced({{0, count}, before}, axis, {1, count});
      const TensorId after = add_node(Concat{axis}, {earlier, newest}, add_like(newest, axis, count));
      graph_.states.push_back(
          {before, after, fold_tensors(Broadcast{}, {at_rest}, graph_.tensors[before]).constant.value()});
      results.push_back(add_joined(after));
    }
    TensorId total = results[0];
    if (results.size() > 1)
      total = add_joined(add_node(Concat{axis}, results, add_like(total, axis, std::ssize(results))));
    finish(total, blocks);
  }

  void finish(TensorId total, const Blocks& blocks) {
    Operator op = finishing_operator(graph_, *node_, blocks);
    Tensor shaped = blocks.result;
    shaped.shape = graph_.output(*node_).shape;
    std::vector<TensorId> inputs = {add_node(Reshape{}, {total}, graph_.tensors.add(shaped))};
    if (is_one_of<Binary>(op)) {
      const Constant count = owned_constant(std::vector{static_cast<float>(blocks.count)});
      inputs.push_back(graph_.tensors.add({"count", DType::float32, {}, {}, count}));
    }
    add_node(std::move(op), std::move(inputs), node_->outputs[0]);
  }

  Graph& graph_;
  const Analysis& analysis_;
  const Shares& shares_;
  std::set<TensorId> filtered_;
  const Node* node_ = nullptr;
  std::map<TensorId, std::vector<Piece>> pieces_;
  std::map<std::tuple<TensorId, int64_t, int64_t>, TensorId> joined_;  // by the tensor and its rows
  std::map<TensorId, Bytes> at_rest_;                                  // while the window holds zeros
};

}  // namespace

Graph slide_layers(Graph graph, double byte_price) {
  if (!graph.window || find_join(graph) == nullptr) return graph;
  std::erase_if(graph.states, [&](const State& state) { return state.before == graph.window->earlier; });
  drop_unused_nodes(graph);
  const Node* join = find_join(graph);
  Analysis analysis{join->outputs[0], find_timelines(graph, join->outputs[0])};
  for (const NodeId id : graph.nodes.ids()) {
    if (std::optional<Blocks> blocks = blocks_for(graph, graph.nodes[id], analysis.timelines))
      analysis.blocks.emplace(id, std::move(*blocks));
  }
  Shares shares = choose_shares(graph, analysis, byte_price);
  // Results for each hop save nothing where another reader wants all the rows.
  const auto is_needless = [&](const auto& entry) {
    const TensorId input = graph.nodes[entry.first].inputs[0];
    return shares.at(input).wanted == std::vector<Range>{{0, analysis.timelines.at(input).rows}};
  };
  if (std::erase_if(analysis.blocks, is_needless) > 0) shares = choose_shares(graph, analysis, byte_price);
  Slider slider(graph, analysis, shares);
  const IdVector<NodeId, Node> plain = std::exchange(graph.nodes, {});
  for (const NodeId id : plain.ids()) slider.add(id, plain[id]);
  drop_unused_nodes(graph);
  return graph;
}

}  // namespace snugc

#include "hop/shares.h"

#include <algorithm>

#include "ops/ops.h"
#include "ops/rows.h"
#include "ops/scaling.h"

namespace snugc::hop {
namespace {

// Of the old rows that are wanted.
enum class Keeps { none, latest, all };
using Choices = std::map<TensorId, Keeps>;

std::vector<Range> merged(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::first);
  std::vector<Range> result;
  for (const Range range : ranges) {
    if (range.empty()) continue;
    if (result.empty() || result.back().end < range.first) result.push_back(range);
    result.back().end = std::max(result.back().end, range.end);
  }
  return result;
}

Range rows_to_keep(const Timeline& timeline, const std::vector<Range>& wanted, Keeps keeps) {
  Range kept;
  for (const Range range : wanted) {
    const Range old = intersection(range, timeline.old());
    if (!old.empty() && (keeps == Keeps::latest || (keeps == Keeps::all && kept.empty())))
      kept = {old.first, timeline.old().end};
  }
  return kept;
}

void settle(Share& share, const Timeline& timeline, Keeps keeps) {
  share.wanted = merged(std::move(share.wanted));
  const Range kept = share.kept = rows_to_keep(timeline, share.wanted, keeps);
  if (kept.empty()) {
    share.made = share.wanted;
    return;
  }
  std::vector<Range> made = {{std::max(kept.first + timeline.hop, kept.end), timeline.steady.end}};
  for (const Range range : share.wanted)
    made.insert(made.end(),
                {intersection(range, {0, kept.first}), intersection(range, {kept.end, timeline.rows})});
  share.made = merged(std::move(made));
}

// From the results back to the window.
Shares shares_under(const Graph& graph, const Analysis& analysis, const Choices& choices) {
  const Timelines& timelines = analysis.timelines;
  Shares shares;
  for (const auto& [id, timeline] : timelines) {
    shares[id] = {};
    if (is_result(graph, id)) shares[id].wanted = {{0, timeline.rows}};
  }
  for (int index = graph.nodes.size() - 1; index >= 0; --index) {
    const Node& node = graph.nodes[NodeId{index}];
    const auto output = timelines.find(node.outputs[0]);
    if (output != timelines.end()) settle(shares[output->first], output->second, choices.at(output->first));
    for (const TensorId id : node.inputs) {
      if (!timelines.contains(id)) continue;
      const Timeline& input = timelines.at(id);
      std::vector<Range>& wanted = shares[id].wanted;
      if (output != timelines.end()) {
        for (const Range rows : shares[output->first].made)
          wanted.push_back(cut_for(output->second, input.rows, rows).input);
      } else if (analysis.blocks.contains(NodeId{index})) {
        wanted.insert(wanted.end(), {{0, input.steady.first}, {input.old().end, input.rows}});
      } else {
        wanted.push_back({0, input.rows});
      }
    }
  }
  return shares;
}

// Roughly, in multiply-accumulates of a convolution.
double cost_of_node(const Graph& graph, const Node& node) {
  constexpr double for_each_result = 8, for_each_tap = 2, for_each_frequency = 40;
  const auto elements = static_cast<double>(element_count(graph.output(node).shape));
  if (is_one_of<Reshape>(node.op)) return 0;
  if (is_one_of<Fourier>(node.op)) return for_each_frequency * elements;
  if (is_one_of<Slice, Pad, Concat, Transpose, Frames>(node.op)) return elements;
  const double taps = is_one_of<DepthwiseConv, Pool>(node.op) ? for_each_tap : 1;
  const double operands = static_cast<double>(element_count(graph.input(node).shape));
  return taps * static_cast<double>(count_work(graph, node)) +
         for_each_result * std::max(elements, count_work(graph, node) > 0 ? 0 : operands);
}

struct Prices {
  std::map<TensorId, double> made_row;
  std::map<TensorId, double> kept_row;
};

Prices prices_of(const Graph& graph, const Timelines& timelines, double byte_price) {
  constexpr double strided_move_price = 4;  // only neighbouring rows slide in place
  constexpr double band_row_price = 30;     // a join copies one at a time
  Prices prices;
  for (const Node& node : graph.nodes) {
    const TensorId id = node.outputs[0];
    if (!timelines.contains(id)) continue;
    const Tensor& tensor = graph.tensors[id];
    const auto rows = static_cast<double>(timelines.at(id).rows);
    const bool is_strided = around_axis(tensor.shape, timelines.at(id).axis).outer > 1;
    prices.made_row[id] = cost_of_node(graph, node) / rows;
    prices.kept_row[id] = static_cast<double>(tensor.size_bytes()) / rows *
                              (is_strided ? 2 * byte_price + strided_move_price : byte_price) +
                          band_row_price * static_cast<double>(natural_rows(tensor.shape)) / rows;
  }
  return prices;
}

double cost_of(const Shares& shares, const Prices& prices) {
  constexpr double for_each_state = 100;
  double cost = 0;
  for (const auto& [id, share] : shares) {
    for (const Range rows : share.made) cost += prices.made_row.at(id) * static_cast<double>(rows.size());
    if (!share.kept.empty())
      cost += for_each_state + prices.kept_row.at(id) * static_cast<double>(share.kept.size());
  }
  return cost;
}

struct Trial {
  Choices choices;
  Shares shares;
  double cost = 0;
};

}  // namespace

// From each uniform choice, one tensor's is changed at a time while that costs no more.
Shares choose_shares(const Graph& graph, const Analysis& analysis, double byte_price) {
  constexpr int most_rounds = 3;
  constexpr int64_t most_visits = 1 << 20;  // of a node, from one start
  const Prices prices = prices_of(graph, analysis.timelines, byte_price);
  const auto tried = [&](Choices choices) {
    choices[analysis.window] = Keeps::all;  // nothing could make its rows again
    Shares shares = shares_under(graph, analysis, choices);
    const double cost = cost_of(shares, prices);
    return Trial{std::move(choices), std::move(shares), cost};
  };
  std::vector<Trial> ends;
  for (const Keeps start : {Keeps::all, Keeps::latest, Keeps::none}) {
    Choices uniform;
    for (const auto& entry : analysis.timelines) uniform[entry.first] = start;
    Trial best = tried(uniform);
    int64_t visits = 0;
    for (int step = 0; step < most_rounds * graph.nodes.size() && visits < most_visits; ++step) {
      const TensorId id = graph.nodes[NodeId{graph.nodes.size() - 1 - step % graph.nodes.size()}].outputs[0];
      if (!analysis.timelines.contains(id)) continue;
      for (const Keeps keeps : {Keeps::latest, Keeps::all, Keeps::none}) {
        const Share& share = best.shares.at(id);
        if (rows_to_keep(analysis.timelines.at(id), share.wanted, keeps) == share.kept) continue;
        Choices choices = best.choices;
        choices[id] = keeps;
        // Among equals the earlier tensor keeps, so that a choice can cross a reshape.
        Trial trial = tried(std::move(choices));
        if (trial.cost < best.cost || (trial.cost == best.cost && keeps == Keeps::none))
          best = std::move(trial);
        visits += graph.nodes.size();
      }
    }
    ends.push_back(std::move(best));
  }
  return std::ranges::min_element(ends, {}, &Trial::cost)->shares;
}

}  // namespace snugc::hop

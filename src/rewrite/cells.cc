// Exporters differ in how they group a cell's products, biases and slices, so each gate is first brought to
// one form: a sum of products with constant weights, and a bias. Only what joins the gates is then matched.
#include "rewrite/cells.h"

#include <algorithm>

namespace snugc {
namespace {

using Floats = std::vector<float>;
using Pair = std::pair<TensorId, TensorId>;
using enum Binary::Kind;

constexpr int64_t float_bytes = sizeof(float);
constexpr int64_t most_units = 1 << 14;

struct Sum {
  std::vector<std::pair<TensorId, Constant>> products;  // each source, and its weights [units, depth]
  Floats bias;
};

struct Gate {
  Constant on_input;
  Constant on_hidden;
  Floats bias;
  Floats hidden_bias;  // of a GRU's candidate: the one that the reset gate multiplies
};

// A first step lacks the gates that would only multiply zeros.
struct Gates {
  Recurrent op;
  std::vector<std::optional<Gate>> all;
  TensorId input{};
};

// The argument of an activation. If that is fused, it is the same tensor, to be read without it.
struct Squashed {
  Unary::Kind kind = Unary::Kind::tanh;
  TensorId argument{};
  bool is_fused = false;
};

// Reads one step. Without `hidden`, it is a first step.
class StepReader {
 public:
  StepReader(const Graph& graph, TensorId next_hidden, std::optional<TensorId> hidden)
      : graph_(graph), writers_(find_writers(graph)), next_hidden_(next_hidden), hidden_(hidden) {
    const Tensor& state = graph.tensors[next_hidden];
    units_ = state.shape.empty() ? 1 : state.shape.back();
    batch_ = element_count(state.shape) / units_;
  }

  std::optional<Gates> rnn() {
    const std::optional<Squashed> result = squashed(next_hidden_);
    if (!result) return std::nullopt;
    return complete({Recurrent::Kind::rnn, result->kind}, {gate_in(*result)});
  }

  // hidden = output * squash(memory), where memory = forget * memory + input * squash(update)
  std::optional<Gates> lstm(TensorId next_memory, std::optional<TensorId> memory) {
    for (const auto& [output, shown] : operands(next_hidden_, mul)) {
      const std::optional<Squashed> result = squashed(shown);
      if (!result || result->is_fused || origin(result->argument) != origin(next_memory)) continue;
      for (const auto& [forget, fresh] : blends(next_memory, memory)) {
        for (const auto& [input, update] : operands(fresh, mul)) {
          std::vector gates{gate(input), gate(update, result->kind), gate(output)};
          if (forget) gates.insert(gates.begin() + 1, gate(*forget));
          std::optional<Gates> found = complete({Recurrent::Kind::lstm, result->kind}, gates);
          if (found && !forget) found->all.insert(found->all.begin() + 1, std::nullopt);
          if (found) return found;
        }
      }
    }
    return std::nullopt;
  }

  // hidden = keep * hidden + (1 - keep) * candidate
  std::optional<Gates> gru() {
    for (const auto& [kept, fresh] : blends(next_hidden_, hidden_)) {
      for (const auto& [rest, candidate] : operands(fresh, mul)) {
        const std::vector<Pair> difference = operands(rest, sub);
        const std::optional<Squashed> result = squashed(candidate);
        if (difference.empty() || !result || !is_one(difference[0].first)) continue;
        const TensorId keep = difference[0].second;
        if (kept && origin(*kept) != origin(keep)) continue;
        if (std::optional<Gates> found = gru_resetting_last(keep, *result)) return found;
        if (std::optional<Gates> found = gru_resetting_first(keep, *result)) return found;
      }
    }
    return std::nullopt;
  }

  int64_t batch() const { return batch_; }

 private:
  // A gate, and the tensor that it takes for the step's input.
  using Read = std::optional<std::pair<Gate, TensorId>>;

  TensorId origin(TensorId id) const { return before_reshapes(writers_, id); }

  bool has_batch_rows(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    return tensor.type == DType::float32 && !tensor.shape.empty() &&
           element_count(tensor.shape) == batch_ * tensor.shape.back();
  }

  bool is_one(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    return tensor.constant && tensor.size_bytes() == float_bytes &&
           tensor.constant->elements<float>()[0] == 1;
  }

  // In both orders, unless they are subtracted. Each has a value for each unit of each item, or one in all.
  std::vector<Pair> operands(TensorId id, Binary::Kind kind, bool skips_activation = false) const {
    const Node* node = writers_[origin(id)];
    const auto* op = node != nullptr ? std::get_if<Binary>(&node->op) : nullptr;
    if (op == nullptr || op->kind != kind || (op->activation != Activation::none && !skips_activation) ||
        !has_batch_rows(node->outputs[0]) || graph_.output(*node).shape.back() != units_)
      return {};
    std::vector<Pair> pairs{{node->inputs[0], node->inputs[1]}};
    if (kind != sub) pairs.emplace_back(node->inputs[1], node->inputs[0]);
    return pairs;
  }

  // The ways to read `id` as factor * state + rest. Without a state, it is all the rest.
  std::vector<std::pair<std::optional<TensorId>, TensorId>> blends(TensorId id,
                                                                   std::optional<TensorId> state) const {
    if (!state) return {{std::nullopt, id}};
    std::vector<std::pair<std::optional<TensorId>, TensorId>> found;
    for (const auto& [product, rest] : operands(id, add)) {
      for (const auto& [factor, other] : operands(product, mul)) {
        if (origin(other) == *state) found.emplace_back(factor, rest);
      }
    }
    return found;
  }

  static Activation activation_in(const Node& node) {
    if (const auto* dense = std::get_if<Dense>(&node.op)) return dense->activation;
    const auto* binary = std::get_if<Binary>(&node.op);
    return binary != nullptr ? binary->activation : Activation::none;
  }

  std::optional<Squashed> squashed(TensorId id) const {
    using enum Unary::Kind;
    const Node* node = writers_[origin(id)];
    if (node == nullptr) return std::nullopt;
    if (activation_in(*node) == Activation::relu) return Squashed{relu, node->outputs[0], true};
    const auto* op = std::get_if<Unary>(&node->op);
    if (op == nullptr || (op->kind != tanh && op->kind != logistic && op->kind != relu)) return std::nullopt;
    return Squashed{op->kind, node->inputs[0]};
  }

  // Adds a constant's part to the bias. All its rows must be equal.
  bool add_bias(Sum& sum, const Tensor& constant, int64_t width, int64_t first) const {
    const int64_t count = element_count(constant.shape);
    if (constant.type != DType::float32 || (count > 1 && constant.shape.back() != width)) return false;
    const auto row = [&](int64_t start) {
      return count == 1 ? Floats(units_, constant.constant.value().elements<float>()[0])
                        : constant.constant.value().elements<float>(start + first, units_);
    };
    const Floats values = row(0);
    for (int64_t start = width; start < count; start += width) {
      if (row(start) != values) return false;
    }
    std::ranges::transform(sum.bias, values, sum.bias.begin(), std::plus());
    return true;
  }

  // Adds the columns from `first` on, of a tensor that is `width` wide.
  bool add_terms(Sum& sum, TensorId id, int64_t width, int64_t first, int depth,
                 bool skips_activation = false) const {
    constexpr int most_depth = 8;
    if (graph_.tensors[id].constant) return add_bias(sum, graph_.tensors[id], width, first);
    const Node* node = writers_[origin(id)];
    if (node == nullptr || depth > most_depth ||
        (activation_in(*node) != Activation::none && !skips_activation))
      return false;
    for (const TensorId view : {id, node->outputs[0]}) {
      if (!has_batch_rows(view) || graph_.tensors[view].shape.back() != width) return false;
    }
    if (const auto* slice = std::get_if<Slice>(&node->op)) {
      const bool keeps_order = std::ranges::all_of(slice->step, [](int64_t step) { return step == 1; });
      return keeps_order && has_batch_rows(node->inputs[0]) &&
             add_terms(sum, node->inputs[0], graph_.input(*node).shape.back(), first + slice->first.back(),
                       depth + 1);
    }
    if (const auto* binary = std::get_if<Binary>(&node->op); binary != nullptr && binary->kind == add) {
      return std::ranges::all_of(
          node->inputs, [&](TensorId term) { return add_terms(sum, term, width, first, depth + 1); });
    }
    if (!is_one_of<Dense>(node->op)) return false;
    const Tensor& weights = graph_.input(*node, 1);
    if (!weights.constant || weights.type != DType::float32 || weights.shape[0] != width) return false;
    const int64_t row_bytes = weights.shape[1] * float_bytes;
    sum.products.emplace_back(origin(node->inputs[0]),
                              part_of(*weights.constant, first * row_bytes, units_ * row_bytes));
    return node->inputs.size() < 3 || add_bias(sum, graph_.input(*node, 2), width, first);
  }

  std::optional<Sum> sum_in(TensorId id, bool skips_activation = false) const {
    if (units_ > most_units) return std::nullopt;
    Sum sum{.bias = Floats(units_)};
    return add_terms(sum, id, units_, 0, 0, skips_activation) ? std::optional(sum) : std::nullopt;
  }

  // It must have one product with `recalled`, if that is given, and one other.
  Read as_gate(std::optional<Sum> sum, std::optional<TensorId> recalled) const {
    if (!sum || sum->products.size() != (recalled ? 2 : 1)) return std::nullopt;
    auto& products = sum->products;
    if (products[0].first == recalled) std::swap(products[0], products[1]);
    if (recalled && products[1].first != recalled) return std::nullopt;
    return {{{products[0].second, recalled ? products[1].second : Constant(), sum->bias, Floats(units_)},
             products[0].first}};
  }

  Read gate_in(const Squashed& result) const {
    return as_gate(sum_in(result.argument, result.is_fused), hidden_);
  }

  Read gate(TensorId id, Unary::Kind kind = Unary::Kind::logistic) const {
    const std::optional<Squashed> result = squashed(id);
    return result && result->kind == kind ? gate_in(*result) : std::nullopt;
  }

  static std::optional<Gates> complete(const Recurrent& op, const std::vector<Read>& reads) {
    Gates gates{op};
    for (const Read& read : reads) {
      if (!read || (!gates.all.empty() && read->second != gates.input)) return std::nullopt;
      gates.all.emplace_back(read->first);
      gates.input = read->second;
    }
    return gates;
  }

  // candidate = squash(of the input + reset * of the hidden state)
  std::optional<Gates> gru_resetting_last(TensorId keep, const Squashed& result) const {
    for (const auto& [of_input, product] : operands(result.argument, add, result.is_fused)) {
      for (const auto& [reset, of_hidden] : operands(product, mul)) {
        Read candidate = as_gate(sum_in(of_input), std::nullopt);
        const std::optional<Sum> recalled = sum_in(of_hidden);
        if (!candidate || !recalled || recalled->products.size() != (hidden_ ? 1 : 0)) continue;
        if (hidden_ && recalled->products[0].first != hidden_) continue;
        if (hidden_) candidate->first.on_hidden = recalled->products[0].second;
        candidate->first.hidden_bias = recalled->bias;
        const Recurrent op{
            .kind = Recurrent::Kind::gru, .activation = result.kind, .resets_after_product = true};
        if (std::optional<Gates> found = complete(op, {gate(keep), gate(reset), candidate})) return found;
      }
    }
    return std::nullopt;
  }

  // candidate = squash(of the input + of (reset * the hidden state))
  std::optional<Gates> gru_resetting_first(TensorId keep, const Squashed& result) const {
    const Recurrent op{Recurrent::Kind::gru, result.kind};
    const std::optional<Sum> sum = sum_in(result.argument, result.is_fused);
    if (!sum) return std::nullopt;
    if (!hidden_) {
      std::optional<Gates> found = complete(op, {gate(keep), as_gate(sum, std::nullopt)});
      if (found) found->all.insert(found->all.begin() + 1, std::nullopt);
      return found;
    }
    for (const auto& [source, weights] : sum->products) {
      for (const auto& [reset, state] : operands(source, mul)) {
        if (origin(state) == hidden_) return complete(op, {gate(keep), gate(reset), as_gate(sum, source)});
      }
    }
    return std::nullopt;
  }

  const Graph& graph_;
  IdVector<TensorId, const Node*> writers_;
  TensorId next_hidden_;
  std::optional<TensorId> hidden_;
  int64_t units_ = 1;
  int64_t batch_ = 1;
};

struct Found {
  Gates gates;
  Cell cell;  // without its weights
};

std::optional<Found> find_gates(const Steps& steps) {
  const Graph& body = steps.body;
  if (steps.sequences != 1 || steps.carried > 2 || std::ssize(body.inputs) != steps.carried + 1)
    return std::nullopt;
  for (int hidden = 0; hidden < steps.carried; ++hidden) {
    StepReader reader(body, body.outputs[hidden], body.inputs[hidden]);
    const std::optional<int> memory = steps.carried == 2 ? std::optional(1 - hidden) : std::nullopt;
    std::optional<Gates> gates =
        memory ? reader.lstm(body.outputs[*memory], body.inputs[*memory]) : reader.gru();
    if (!gates && !memory) gates = reader.rnn();
    if (gates && gates->input == body.inputs.back())
      return Found{*gates, {gates->op, reader.batch(), hidden, memory}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Cell> find_cell(const Steps& steps) {
  std::optional<Found> found = find_gates(steps);
  if (!found) return std::nullopt;
  std::vector<Constant> on_input, on_hidden;
  Floats biases, hidden_biases;
  for (const std::optional<Gate>& each : found->gates.all) {
    const Gate& gate = each.value();
    on_input.push_back(gate.on_input);
    on_hidden.push_back(gate.on_hidden);
    biases.insert(biases.end(), gate.bias.begin(), gate.bias.end());
    hidden_biases.insert(hidden_biases.end(), gate.hidden_bias.begin(), gate.hidden_bias.end());
  }
  const int64_t rows = std::ssize(biases);
  const auto add = [&](std::string_view role, const Constant& values, bool is_matrix) {
    const Shape shape = is_matrix ? Shape{rows, values.size_bytes() / float_bytes / rows} : Shape{rows};
    found->cell.weights.push_back({steps.name + std::string(role), DType::float32, shape, {}, values});
  };
  add(" (input weights)", joined_constant(on_input), true);
  add(" (hidden weights)", joined_constant(on_hidden), true);
  add(" (biases)", owned_constant(biases), false);
  if (found->cell.op.kind == Recurrent::Kind::gru)
    add(" (hidden biases)", owned_constant(hidden_biases), false);
  return found->cell;
}

std::optional<TensorId> input_of_first_step(const Steps& steps, const Graph& graph) {
  const std::optional<Found> found = find_gates(steps);
  if (!found) return std::nullopt;
  const Cell& cell = found->cell;
  StepReader reader(graph, steps.inputs[cell.hidden], std::nullopt);
  const std::optional<Gates> first = cell.memory ? reader.lstm(steps.inputs[*cell.memory], std::nullopt)
                                     : cell.op.kind == Recurrent::Kind::gru ? reader.gru()
                                                                            : reader.rnn();
  if (!first || first->op.activation != cell.op.activation) return std::nullopt;
  const auto agrees = [](const std::optional<Gate>& folded, const std::optional<Gate>& whole) {
    return !folded ||
           (folded->bias == whole.value().bias && folded->hidden_bias == whole.value().hidden_bias &&
            have_equal_bytes(folded->on_input, whole.value().on_input));
  };
  return std::ranges::equal(first->all, found->gates.all, agrees) ? std::optional(first->input)
                                                                  : std::nullopt;
}

}  // namespace snugc

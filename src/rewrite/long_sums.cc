#include "rewrite/long_sums.h"

#include "base/integers.h"
#include "ops/scaling.h"
#include "rewrite/editor.h"

namespace snugc {
namespace {

// Up to here, one sum drifts by at most a seventh of the float tolerance.
constexpr int64_t most_plain_terms = 1024;
constexpr int64_t most_block_terms = 64;

// Operators one after another on floats, in place of one node.
class Chain {
 public:
  Chain(Editor& editor, const Node& node) : editor_(editor), node_(node), last_(node.inputs[0]) {}

  Shape shape() const { return editor_.tensor(last_).shape; }

  void add(Operator op, Shape shape, std::vector<TensorId> inputs = {}) {
    inputs.insert(inputs.begin(), last_);
    last_ = editor_.add(node_.name, std::move(op), std::move(inputs),
                        {node_.name, DType::float32, std::move(shape)});
  }

  void reshape(const Shape& to) {
    if (to != shape()) add(Reshape{}, to);
  }

  void divide(int64_t count) {
    const Constant divisor = owned_constant(std::vector{static_cast<float>(count)});
    add(Binary{Binary::Kind::div}, shape(),
        {editor_.add_tensor({"count", DType::float32, {1}, {}, divisor})});
  }

  void finish() { editor_.add({node_.name, Reshape{}, {last_}, node_.outputs}); }

 private:
  Editor& editor_;
  const Node& node_;
  TensorId last_;
};

// Shortens an axis by summing each block of it. A length without a handy divisor is padded with zeros.
void sum_blocks(Chain& chain, int axis) {
  Shape shape = chain.shape();
  int64_t terms = std::min(shape[axis], most_block_terms);
  while (shape[axis] % terms != 0) --terms;
  if (terms < shape[axis] && terms < most_block_terms / 8) {
    shape[axis] = round_up(shape[axis], terms = most_block_terms);
    chain.add(Pad{Shape(shape.size()), std::vector<uint8_t>(sizeof(float))}, shape);
  }
  shape[axis] /= terms;
  // The leading axes stay, where the rank allows, so that rows stream as before.
  const auto [outer, blocks, inner] = around_axis(shape, axis);
  Shape split = axis + 3 <= max_rank ? Shape(shape.begin(), shape.begin() + axis) : Shape{outer};
  split.insert(split.end(), {blocks, terms, inner});
  chain.reshape(split);
  split.end()[-2] = 1;
  chain.add(Reduce{Reduce::Kind::sum, {static_cast<int>(split.size()) - 2}}, split);
  chain.reshape(shape);
}

void sum_along(Chain& chain, const std::vector<int>& axes) {
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    while (chain.shape()[*axis] > 1) sum_blocks(chain, *axis);
  }
}

// An average over a rectangle is one of averages along its rows, also at a border.
void average_windows(Chain& chain, const Window& window, const Shape& output) {
  for (const int axis : {2, 1}) {
    const WindowAxis along = axis == 1 ? window.y : window.x;
    Shape shape = chain.shape();
    const int64_t extent = std::exchange(shape[axis], output[axis]);
    if (shape[axis] == 1 && along.dilation == 1 && along.pad >= 0 && along.size - along.pad >= extent) {
      sum_along(chain, {axis});
      chain.divide(extent);
    } else {
      chain.add(Pool{Pool::Kind::average, axis == 1 ? Window{along, {}} : Window{{}, along}}, shape);
    }
  }
}

bool split_pool(Editor& editor, const Node& node, const Pool& pool) {
  if (pool.kind == Pool::Kind::max || int64_t{pool.window.y.size} * pool.window.x.size <= most_plain_terms)
    return false;
  Chain chain(editor, node);
  if (pool.kind == Pool::Kind::l2) chain.add(Unary{Unary::Kind::square}, chain.shape());
  average_windows(chain, pool.window, editor.tensor(node.outputs[0]).shape);
  if (pool.kind == Pool::Kind::l2) chain.add(Unary{Unary::Kind::sqrt}, chain.shape());
  if (const RealClamp limits = real_clamp(pool.activation); pool.activation != Activation::none)
    chain.add(Unary{Unary::Kind::clip, limits.min, limits.max}, chain.shape());
  chain.finish();
  return true;
}

bool split(Editor& editor, const Node& node) {
  const Graph& graph = editor.graph();
  if (!is_one_of<Pool, Mean, Reduce>(node.op) || graph.input(node).type != DType::float32) return false;
  if (const auto* pool = std::get_if<Pool>(&node.op)) return split_pool(editor, node, *pool);
  const auto* reduce = std::get_if<Reduce>(&node.op);
  const int64_t count = element_count(graph.input(node).shape) / element_count(graph.output(node).shape);
  if (count <= most_plain_terms || (reduce != nullptr && reduce->kind != Reduce::Kind::sum)) return false;
  Chain chain(editor, node);
  sum_along(chain, reduce != nullptr ? reduce->axes : std::get<Mean>(node.op).axes);
  if (reduce == nullptr) chain.divide(count);
  chain.finish();
  return true;
}

}  // namespace

void split_long_sums(Graph& graph) { Editor::apply(graph, split); }

}  // namespace snugc

// Recurrent layers, and state that carries over from one run to the next.
#include <gtest/gtest.h>

#include "base/text.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

using Runs = std::vector<std::vector<Bytes>>;

// Compilations that are built as one program, and each run a few times after one init.
class Batch {
 public:
  const Compilation& add(const Graph& graph, const CompileOptions& options) {
    return compilations_.emplace_back(compile(graph, options));
  }

  void expect_exact() const {
    const Executable executable(compilations_, {.strict = true, .sanitize = true, .flags = {"-O0"}});
    for (int index = 0; index < std::ssize(compilations_); ++index) {
      const Graph& graph = compilations_[index].imported;
      SCOPED_TRACE(fmt::format("model {}\n{}", index, to_text(graph)));
      Runs runs;
      for (int run = 0; run < 4; ++run) runs.push_back(random_inputs(graph, 4 * index + run));
      const std::vector<RunResult> results = executable.run_each(runs, index);
      StateValues states = initial_states(graph);
      for (size_t run = 0; run < runs.size(); ++run)
        ASSERT_TRUE(results[run].outputs == interpret(graph, runs[run], states)) << "run " << run;
    }
  }

 private:
  std::vector<Compilation> compilations_;
};

CompileOptions random_plan(uint64_t seed, const char* target = "portable") {
  CompileOptions options{.target = find_target(target)};
  options.lowering.stream_inputs = seed % 2 == 1;
  options.planning.preserve_inputs = seed % 5 == 3;
  options.planning.external_io = seed % 7 == 4;
  options.planning.cascades = seed % 11 != 6;
  if (seed % 3 != 0) options.planning.random_seed = seed;
  return options;
}

TensorId add_floats(Graph& graph, const Shape& shape, Random* random = nullptr) {
  Tensor tensor{.type = DType::float32, .shape = shape};
  if (random != nullptr) {
    std::vector<float> values(element_count(shape));
    for (float& value : values) value = random->real(-0.5F, 0.5F);
    tensor.constant = owned_constant(values);
  }
  return graph.tensors.add(tensor);
}

void add_node(Graph& graph, Operator op, std::vector<TensorId> inputs, std::vector<TensorId> outputs) {
  const NodeId id = graph.nodes.add({"", std::move(op), std::move(inputs), std::move(outputs)});
  graph.nodes[id].origins = {id};
  check_node(graph, graph.nodes[id]);
}

// Its inputs are the sequence and the first states. Equal seeds give equal weights.
Graph float_layer(const Recurrent& op, int64_t steps, int64_t batch, int64_t units, uint64_t seed) {
  Random random(seed);
  const int64_t depth = random.between(1, 9);
  const bool is_lstm = op.kind == Recurrent::Kind::lstm, is_gru = op.kind == Recurrent::Kind::gru;
  const int64_t rows = units * (is_lstm ? 4 : is_gru ? 3 : 1);
  Graph graph;
  graph.inputs = {add_floats(graph, {steps, batch, depth}), add_floats(graph, {batch, units})};
  graph.outputs = {add_floats(graph, {steps, batch, units})};
  std::vector inputs = {graph.inputs[0], add_floats(graph, {rows, depth}, &random),
                        add_floats(graph, {rows, units}, &random), add_floats(graph, {rows}, &random),
                        graph.inputs[1]};
  if (is_gru) inputs.push_back(add_floats(graph, {rows}, &random));
  if (is_lstm) {
    inputs.push_back(graph.inputs.emplace_back(add_floats(graph, {batch, units})));
    graph.outputs.push_back(add_floats(graph, {batch, units}));
  }
  add_node(graph, op, inputs, graph.outputs);
  return graph;
}

TEST(Recurrent, FloatKernelsEqualTheInterpreter) {
  Batch batch;
  for (uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const Recurrent op{random.pick({Recurrent::Kind::lstm, Recurrent::Kind::gru, Recurrent::Kind::rnn}),
                       random.pick({Unary::Kind::tanh, Unary::Kind::logistic, Unary::Kind::relu}),
                       random.pick({0.0F, 0.7F}), random.one_in(2)};
    const int steps = random.pick({1, 2, 7}), sequences = random.pick({1, 1, 3});
    Graph graph = float_layer(op, steps, sequences, random.pick({1, 8, 13}), seed);
    if (random.one_in(3)) graph.outputs.resize(1);
    batch.add(graph, random_plan(seed));
  }
  batch.expect_exact();
}

}  // namespace
}  // namespace snugc

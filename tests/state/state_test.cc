// Recurrent layers, and state that carries over from one run to the next.
#include <gtest/gtest.h>

#include <set>

#include "base/text.h"
#include "ops/interpreter.h"
#include "planner/allocate.h"
#include "planner/schedule.h"
#include "rewrite/carry.h"
#include "run/executable.h"
#include "simplify/simplify.h"
#include "support/cpus.h"
#include "support/faults.h"
#include "support/graph_builder.h"
#include "support/random.h"
#include "verify/verify.h"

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
    const Executable executable(compilations_,
                                {.strict = true, .sanitize = true, .flags = {"-O0", "-DSNUGC_EXACT_FLOATS"}});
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
  for (uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Recurrent op{static_cast<Recurrent::Kind>(seed % 3),
                       random.pick({Unary::Kind::tanh, Unary::Kind::logistic, Unary::Kind::relu}),
                       random.pick({0.0F, 0.7F}), seed % 2 == 0};
    const int steps = random.pick({1, 2, 7}), sequences = random.pick({1, 1, 3});
    Graph graph = float_layer(op, steps, sequences, random.pick({1, 8, 13}), seed);
    if (random.one_in(3)) graph.outputs.resize(1);
    batch.add(graph, random_plan(seed));
  }
  batch.expect_exact();
}

TEST(Recurrent, EightCarriedStepsEqualOneRunOfEight) {
  const Graph whole = float_layer({}, 8, 1, 5, 1);
  std::vector<Bytes> inputs = random_inputs(whole, 1);
  for (const int state : {1, 2}) std::ranges::fill(inputs[state], 0);

  Graph step = float_layer({}, 1, 1, 5, 1);
  step.outputs.push_back(step.outputs[0]);
  const Compilation compilation = compile(carry_states(step, {"2:1", "1:2"}), {});
  Runs runs;
  for (auto row = inputs[0].begin(); row != inputs[0].end(); row += std::ssize(inputs[0]) / 8)
    runs.push_back({Bytes(row, row + std::ssize(inputs[0]) / 8)});
  Bytes sequence;
  for (const RunResult& result :
       Executable(compilation, {.flags = {"-O0", "-DSNUGC_EXACT_FLOATS"}}).run_each(runs))
    sequence.insert(sequence.end(), result.outputs[0].begin(), result.outputs[0].end());
  EXPECT_EQ(sequence, interpret(whole, inputs)[0]);
}

int64_t arena_bytes(const Compilation& compilation) { return compilation.plan.memories[arena_memory].bytes; }

TEST(Recurrent, NeitherSequenceIsEverWhole) {
  const auto arena_for = [](int64_t steps) {
    Graph graph = float_layer({}, steps, 1, 16, 1);
    const TensorId last = add_floats(graph, {1, 1, 16});
    add_node(graph, Slice{{steps - 1, 0, 0}, {1, 1, 1}}, {graph.outputs[0]}, {last});
    graph.outputs[0] = last;
    return arena_bytes(compile(graph, {.lowering = {.stream_inputs = true}, .planning = {.periods = false}}));
  };
  EXPECT_LT(arena_for(400), 10 * 16 * 4);
}

// Turns the graph's first inputs into states.
Graph with_states(Graph graph, const std::vector<TensorId>& next_values, uint64_t seed = 0) {
  const std::vector<Bytes> initial = random_inputs(graph, seed);
  for (size_t index = 0; index < next_values.size(); ++index) {
    const TensorId before = graph.inputs[index];
    graph.states.push_back(
        {before, next_values[index],
         seed % 2 == 0 ? zeros_like(graph.tensors[before]) : owned_constant(initial[index])});
  }
  graph.inputs.erase(graph.inputs.begin(), graph.inputs.begin() + std::ssize(next_values));
  return graph;
}

// Every tensor that is drawn on has one shape, so any of them can be any state's next value: an input, a
// constant, an output, another state, or something made early or late from all or none of them.
Graph random_stateful_graph(uint64_t seed) {
  Random random(seed);
  GraphBuilder b(seed);
  const int64_t rows = random.pick({1, 2, 5, 9}), columns = random.pick({1, 4}),
                channels = random.pick({1, 3, 4});
  const Shape shape = {1, rows, columns, channels};
  std::vector<TensorId> pool, next_values(random.between(1, 3));
  for (size_t index = 0; index <= next_values.size(); ++index) pool.push_back(b.input(shape));
  if (random.one_in(4)) pool.push_back(b.constant(shape));
  const auto any = [&] { return pool[random.below(std::ssize(pool))]; };
  const auto recent = [&] { return random.one_in(2) ? pool.back() : any(); };
  const auto make = [&](TensorId x) {
    const LayerOptions window = {.size = {3, 3}};
    switch (random.below(8)) {
      case 0: return b.conv(x, channels, window);
      case 1: return b.conv(b.depthwise(b.conv(x, 8), window), channels);
      case 2: return b.unary(Unary::Kind::tanh, x);
      case 3: return b.slice(b.concat({x, any()}, 1), {0, random.between(0, rows), 0, 0}, shape);
      case 4: return b.slice(x, {0, rows - 1, 0, 0}, shape, {1, -1, 1, 1});
      case 5: return b.add(any(), b.mean(x, {1, 2}));
      case 6: return b.reshape(b.transpose(x, {0, 3, 1, 2}), shape);
      default: return b.add(x, any());
    }
  };
  for (int count = random.between(1, 7); count > 0; --count) pool.push_back(make(recent()));
  for (size_t index = 0; index < next_values.size(); ++index)
    next_values[index] = random.one_in(2) ? pool.emplace_back(make(pool[index])) : recent();
  std::vector<TensorId> outputs = {b.add(recent(), pool[0]), any()};
  outputs.insert(outputs.end(), next_values.begin(), next_values.end());
  Graph graph = b.finish(outputs);
  graph.outputs.resize(random.between(1, 2));
  return with_states(std::move(graph), next_values, seed);
}

TEST(State, RandomGraphsEqualTheInterpreterRunAfterRun) {
  Batch batch;
  for (uint64_t seed = first_seed(); seed < first_seed() + 14; ++seed)
    batch.add(random_stateful_graph(seed), random_plan(seed));
  batch.expect_exact();
}

// Gives every group of buffers bytes of its own, which needs no search. The two ends of a state are one
// group.
Compilation with_unpacked_plan(const Graph& graph, uint64_t seed) {
  Compilation c{random_plan(seed), graph, simplify(graph)};
  c.options.lowering.separate_outputs = c.options.planning.external_io;
  c.program = lower(c.graph, c.options.target, c.options.lowering);
  const Homes homes = homes_of(c.program, c.options.planning);
  Search search(c.program, homes, c.options.planning);
  const Plan plan = schedule(c.program, homes, search, search.random(seed));
  const Packing packing = packing_of(c.program, plan);
  alloc::Solution solution;
  while (solution.offsets_bytes.size() < packing.groups.size())
    solution.offsets_bytes.push_back(std::exchange(solution.height_bytes, solution.height_bytes + 4096));
  c.plan = allocate(c.program, plan, solution);
  return c;
}

TEST(State, NoScheduleOverwritesOneTooEarly) {
  std::set<std::string> seen;
  for (uint64_t seed = first_seed(); seed < first_seed() + 1000; ++seed) {
    const Graph graph = random_stateful_graph(seed);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, to_text(graph)));
    const Compilation c = with_unpacked_plan(graph, seed);
    ASSERT_NO_THROW(verify(c.program, c.plan)) << to_text(c.program);
    for (const TaskId id : running_tasks(c.plan)) {
      const Task& task = c.program.tasks[id];
      for (const Operand& input : task.inputs) {
        const Value& value = c.program.values[input.value];
        if (!value.state || !value.makers.empty()) continue;
        seen.insert(c.program.values[task.output].state == value.state ? "in place"
                    : task.nodes.empty()                               ? "copied"
                                                                       : "read directly");
      }
    }
  }
  EXPECT_EQ(seen, (std::set<std::string>{"copied", "in place", "read directly"}));
}

// A streaming convolution: its state is the last 15 of the 16 rows that it sees.
Graph sliding_window() {
  GraphBuilder b;
  const Quantization scale = {{0.1F}, -5};
  const TensorId past = b.input({1, 15, 1, 8}, DType::int8, scale);
  const TensorId window = b.concat({past, b.input({1, 1, 1, 8}, DType::int8, scale)}, 1);
  const TensorId next = b.slice(window, {0, 1, 0, 0}, b.shape(past));
  Graph graph = b.finish({b.depthwise(window, {.size = {16, 1}, .pads = no_pads}), next});
  graph.outputs.pop_back();
  return with_states(graph, {next}, 1);
}

TEST(State, ASlidingWindowIsNeverCopiedWhole) {
  const Compilation c = compile(sliding_window(), {});
  EXPECT_EQ(report_of(c).memories[0].persistent_bytes, 15 * 8);
  for (const TaskId id : running_tasks(c.plan)) EXPECT_FALSE(c.program.tasks[id].nodes.empty());
}

// The layers of a streaming model, each with a state whose first value is random.
class Streaming {
 public:
  explicit Streaming(uint64_t seed) : random_(seed), b_(seed), seed_(seed) {}

  // A window of kept rows and fresh ones, as either kind of exporter writes it, and what reads it.
  TensorId add_window(TensorId fresh) {
    const int64_t rows = b_.shape(fresh)[1], columns = b_.shape(fresh)[2], channels = b_.shape(fresh)[3];
    const int64_t kept = random_.pick({1, 2, 5, 12, 22}), all = kept + rows;
    const bool keeps_window = random_.one_in(3);
    const TensorId state = b_.input({1, keeps_window ? all : kept, columns, channels}, DType::int8,
                                    b_.tensor(fresh).quantization);
    const auto last_rows = [&](TensorId x, int64_t count, Range part) {
      return b_.slice(x, {0, b_.shape(x)[1] - count, 0, part.first}, {1, count, columns, part.size()});
    };
    const TensorId window =
        b_.concat({keeps_window ? last_rows(state, kept, {0, channels}) : state, fresh}, 1);
    const TensorId next = keeps_window ? window : last_rows(window, kept, {0, channels});
    states_.emplace_back(state, next);
    const int width = random_.one_in(2) ? static_cast<int>(columns) : 1;
    const auto filter = [&](TensorId x) {
      const int span = static_cast<int>(b_.shape(x)[1]),
                dilation = span % 2 == 1 && random_.one_in(3) ? 2 : 1;
      return b_.depthwise(x, {.size = {(span - 1) / dilation + 1, width},
                              .dilation = {dilation, 1},
                              .pads = no_pads,
                              .activation = random_.pick({Activation::none, Activation::relu})});
    };
    switch (random_.below(5)) {
      case 0:
        return b_.conv(window, random_.pick({5, 16}),
                       {.size = {static_cast<int>(kept + 1), 1}, .pads = no_pads});
      case 1: return b_.add(filter(window), filter(next));
      case 2:
        return b_.concat({filter(last_rows(window, random_.between(1, all), {0, channels / 2})),
                          filter(last_rows(window, all, {channels / 2, channels}))},
                         3);
      default: return filter(window);
    }
  }

  Graph windows() {
    TensorId x =
        b_.input({1, random_.pick({1, 1, 2, 3}), random_.pick({1, 1, 3}), random_.pick({2, 7, 20, 32})});
    for (int layer = 0; layer < 3; ++layer) x = add_window(x);
    std::vector outputs = {x};
    if (random_.one_in(4)) outputs.push_back(random_.one_in(2) ? states_[1].first : states_[1].second);
    return with_own_states(b_.finish(outputs));
  }

  Graph lstm() {
    const int64_t steps = random_.pick({1, 1, 3}), batch = random_.pick({1, 1, 2});
    const int64_t depth = random_.pick({3, 16, 28, 67, 100}), units = random_.pick({1, 4, 7, 10, 20, 37, 64});
    const TensorId x = b_.input({steps, batch, depth}),
                   hidden =
                       b_.input({batch, units}, DType::int8, Quantization{{0.007F}, random_.pick({0, -9})});
    const TensorId cell = b_.input({batch, units}, DType::int16,
                                   Quantization{{random_.pick({0x1p-15F, 0x1p-12F, 0x1p-9F, 0.0007F})}});
    const auto weights = [&](int64_t count) {
      return b_.constant({4 * units, count}, DType::int8,
                         Quantization{{random_.pick({0.002F, 0.002F, 0.009F, 0.05F})}});
    };
    const std::vector inputs = {x, weights(depth), weights(units), biases(4 * units), hidden, cell};
    const std::vector outputs = {like(hidden, {steps, batch, units}), like(cell, {batch, units})};
    Graph graph = b_.finish(outputs);
    add_node(graph, Recurrent{.cell_clip = random_.pick({0.0F, 0.6F})}, inputs, outputs);
    return graph;
  }

  Graph svdf() {
    const int rank = random_.pick({1, 1, 2, 3});
    const int64_t batch = random_.pick({1, 1, 2}), depth = random_.pick({3, 16, 29, 96});
    const int64_t units = random_.pick({1, 4, 7, 18, 35}), memory = random_.pick({1, 5, 8, 32, 45}),
                  filters = rank * units;
    const DType type = random_.pick({DType::int8, DType::int16, DType::int16});
    const float unit = type == DType::int8 ? 1 : 0x1p-8F;
    const TensorId x = b_.input({batch, depth});
    const TensorId history =
        b_.input({batch, filters * memory}, type, Quantization{{0.2F * unit}, type == DType::int8 ? 5 : 0});
    const std::vector inputs = {x, b_.constant({filters, depth}, DType::int8, Quantization{{0.01F}}),
                                b_.constant({filters, memory}, type, Quantization{{0.004F * unit}}), history,
                                biases(units)};
    const std::vector outputs = {
        b_.add_tensor({"", DType::int8, {batch, units}, {{random_.pick({0.05F, 0.5F})}, -3}}),
        like(history, b_.shape(history))};
    Graph graph = b_.finish({outputs[0]});
    add_node(graph, Svdf{rank, random_.pick({Activation::none, Activation::relu, Activation::relu6})}, inputs,
             outputs);
    states_.emplace_back(history, outputs[1]);
    return with_own_states(graph);
  }

 private:
  TensorId like(TensorId other, Shape shape) {
    return b_.add_tensor({"", b_.tensor(other).type, std::move(shape), b_.tensor(other).quantization});
  }

  TensorId biases(int64_t count) {
    std::vector<int32_t> values(count);
    for (int32_t& value : values) value = random_.between(-9000, 9000);
    return b_.add_tensor({"", DType::int32, {count}, {}, owned_constant(values)});
  }

  // The first input stays one, and all the others are the states.
  Graph with_own_states(Graph graph) const {
    std::ranges::rotate(graph.inputs, graph.inputs.begin() + 1);
    std::vector<TensorId> next_values(states_.size());
    std::ranges::transform(states_, next_values.begin(), [](const auto& state) { return state.second; });
    return with_states(std::move(graph), next_values, 2 * seed_ + 1);
  }

  Random random_;
  GraphBuilder b_;
  uint64_t seed_;
  std::vector<std::pair<TensorId, TensorId>> states_;
};

class IntegerState : public testing::TestWithParam<std::string> {
 protected:
  static void expect_exact(Graph (Streaming::*make)(), uint64_t count) {
    Batch batch;
    for (uint64_t seed = first_seed(); seed < first_seed() + count; ++seed)
      batch.add((Streaming(seed).*make)(), random_plan(seed, GetParam().c_str()));
    batch.expect_exact();
  }
};

TEST_P(IntegerState, WindowsEqualTheInterpreter) { expect_exact(&Streaming::windows, 6); }
TEST_P(IntegerState, LstmsEqualTheInterpreter) { expect_exact(&Streaming::lstm, 8); }
TEST_P(IntegerState, SvdfsEqualTheInterpreter) { expect_exact(&Streaming::svdf, 8); }

INSTANTIATE_TEST_SUITE_P(Kernels, IntegerState,
                         testing::ValuesIn(with_campaign_cpus({"portable", "cortex-m4", "cortex-m55"})),
                         [](const auto& test) { return replace_all(test.param, "-", "_"); });

TEST(State, NoScheduleSlidesOneTooEarly) {
  for (uint64_t seed = first_seed(); seed < first_seed() + 150; ++seed) {
    CompileOptions options = random_plan(seed, seed % 2 == 0 ? "cortex-m55" : "portable");
    if (seed % 4 == 0) options.lowering.recompute = true;
    const Graph graph = Streaming(seed).windows();
    EXPECT_NO_THROW(compile(graph, options)) << seed << "\n" << to_text(graph);
  }
}

TEST(State, AFilterReadsItsHistoryWhereItLies) {
  for (const char* target : {"cortex-m4", "cortex-m55", "esp32s3"}) {
    const Compilation c = compile(sliding_window(), {.target = find_target(target)});
    EXPECT_EQ(running_tasks(c.plan).size(), 2U);
    EXPECT_EQ(arena_bytes(c), 15 * 8 + 8 + 8);
  }
}

TEST(State, ARunningSumIsUpdatedInPlace) {
  GraphBuilder b;
  const TensorId sum = b.input({1, 1000});
  const TensorId next = b.add(sum, b.input({1, 1}));
  for (const bool cascades : {true, false})
    EXPECT_LE(
        arena_bytes(compile(with_states(b.finish({next}), {next}), {.planning = {.cascades = cascades}})),
        1004);
}

TEST(State, OneThatNoOutputDependsOnTakesNoRoom) {
  GraphBuilder b;
  const TensorId unused = b.input({1, 8}), x = b.input({1, 8});
  const TensorId next = b.add(unused, x);
  Graph graph = b.finish({b.unary(Unary::Kind::tanh, x), next});
  graph.outputs.pop_back();
  EXPECT_EQ(persistent_bytes(compile(with_states(graph, {next}), {}).program), 0);
}

class CorruptedState : public testing::Test {
 protected:
  Compilation c = with_unpacked_plan(sliding_window(), 0);
  ProgramState state = c.program.states.at(0);
  int64_t spare_bytes = round_up(std::exchange(c.plan.memories[arena_memory].bytes, 1 << 20), 4);

  int64_t& offset(ValueId id) { return c.plan.storage[id].value().band_offsets_bytes.at(0); }
  testing::AssertionResult is_rejected(std::string_view reason) const {
    return fails_with(Fault::internal, reason, [&] { verify(c.program, c.plan); });
  }
};

TEST_F(CorruptedState, EndsElsewhere) {
  offset(state.after) = spare_bytes;
  EXPECT_TRUE(is_rejected("does not end where the next run looks"));
  offset(state.before) = spare_bytes;
  EXPECT_NO_THROW(verify(c.program, c.plan));
}

TEST_F(CorruptedState, LiesUnderAnInput) {
  offset(c.program.inputs[0].value) = offset(state.before);
  EXPECT_TRUE(is_rejected("not intact"));
}

TEST_F(CorruptedState, IsOverwrittenByAnOutput) {
  offset(state.before) = offset(state.after) = offset(c.program.outputs[0].value) = spare_bytes;
  EXPECT_TRUE(is_rejected("not intact"));
}

TEST_F(CorruptedState, IsNeverFinished) {
  for (Cascade& cascade : c.plan.cascades) {
    std::erase_if(cascade.steps, [&](const Step& step) {
      const Task& task = c.program.tasks[step.task];
      return task.output == state.after && step.rows.end == c.program.rows_of(task);
    });
  }
  EXPECT_TRUE(is_rejected("not intact"));
}

TEST_F(CorruptedState, HasNoInitialValue) {
  std::erase_if(c.plan.constants, [&](const PlacedConstant& constant) {
    return constant.content.identity() == state.initial.identity();
  });
  EXPECT_TRUE(is_rejected("no initial value"));
}

Graph named_ports() {
  GraphBuilder b;
  const Quantization scale = {{0.1F}, -5};
  const TensorId x = b.input({1, 4}), past = b.input({1, 6}, DType::int8, scale);
  Graph graph = b.finish({b.dense(x, 6), b.reshape(past, {6}), b.reshape(past, {2, 3})});
  graph.tensors[past].name = "past:0";
  graph.tensors[graph.outputs[1]].name = "call:1";
  return graph;
}

TEST(Carry, TakesNamesWithColonsAndIndices) {
  for (const char* pair : {"call:1:past:0", "1:past:0", "call:1:1", "1:1"}) {
    const Graph model = named_ports(), graph = carry_states(model, {pair});
    EXPECT_EQ(graph.inputs, std::vector{model.inputs[0]});
    EXPECT_EQ(graph.outputs, (std::vector{model.outputs[0], model.outputs[2]}));
    EXPECT_EQ(graph.states.at(0).after, model.outputs[1]);
    EXPECT_EQ(graph.states.at(0).initial.elements<int8_t>(), std::vector<int8_t>(6, -5));
  }
}

TEST(Carry, SaysWhatIsWrong) {
  const auto is_refused = [](const std::vector<std::string>& pairs, std::string_view reason) {
    return fails_with(Fault::invalid, reason, [&] { carry_states(named_ports(), pairs); });
  };
  for (const char* pair : {"1", "", ":", "3:1", "1:-1", "call:past"})
    EXPECT_TRUE(is_refused({pair}, "input 1 is int8 1x6 'past:0'")) << pair;
  EXPECT_TRUE(is_refused({"1:0"}, "the output is int8 6, but the input is int8 1x4"));
  EXPECT_TRUE(is_refused({"2:1"}, "the output is int8 2x3"));
  EXPECT_TRUE(is_refused({"0:1"}, "quantised differently"));
  EXPECT_TRUE(is_refused({"1:1", "call:1:1"}, "input 1 twice"));
}

}  // namespace
}  // namespace snugc

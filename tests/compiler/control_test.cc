// Branches, loops and custom operators, in generated C.
#include <gtest/gtest.h>

#include "base/file.h"
#include "base/os.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "support/faults.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

const Quantization pixel_scale{{0.05F}, -3};
const Shape image_shape = {1, 9, 7, 4};

TensorId append(Graph& graph, Operator op, std::vector<TensorId> inputs, const std::vector<Tensor>& outputs) {
  Node node{.op = std::move(op), .inputs = std::move(inputs), .origins = {NodeId{graph.nodes.size()}}};
  for (const Tensor& output : outputs) node.outputs.push_back(graph.tensors.add(output));
  check_node(graph, node);
  return graph.nodes[graph.nodes.add(node)].outputs[0];
}

TensorId add_input(Graph& graph, const Tensor& tensor) {
  return graph.inputs.emplace_back(graph.tensors.add(tensor));
}

TensorId add_number(Graph& graph, int32_t value) {
  return graph.tensors.add({.type = DType::int32, .constant = owned_constant(std::vector{value})});
}

const Tensor image{.shape = image_shape, .quantization = pixel_scale};
const Tensor number{.type = DType::int32};
const Tensor flag{.type = DType::boolean};

// From an image to another like it.
Graph filter(uint64_t seed) {
  GraphBuilder b(seed);
  const TensorId wide = b.conv(b.input(image_shape, DType::int8, pixel_scale), 12);
  return b.finish({b.convert(b.conv(b.depthwise(wide, {.size = {3, 3}}), 4), DType::int8, pixel_scale)});
}

std::shared_ptr<const Graph> shared(Graph graph) { return std::make_shared<const Graph>(std::move(graph)); }

// Filters the image `limit` times. Each turn picks one of two filters.
Graph loop_with_a_branch() {
  Graph condition;
  add_input(condition, image);
  const TensorId turn = add_input(condition, number), limit = add_input(condition, number);
  condition.outputs = {append(condition, Binary{Binary::Kind::less}, {turn, limit}, {flag})};

  Graph body;
  const TensorId x = add_input(body, image), count = add_input(body, number);
  add_input(body, number);
  const TensorId is_second = append(body, Binary{Binary::Kind::equal}, {count, add_number(body, 1)}, {flag});
  body.outputs = {append(body, If{shared(filter(1)), shared(filter(2))}, {is_second, x}, {image}),
                  append(body, Binary{Binary::Kind::add}, {count, add_number(body, 1)}, {number})};

  Graph graph = filter(3);
  append(graph, While{shared(condition), shared(body)},
         {graph.outputs[0], add_number(graph, 0), add_input(graph, number)}, {image, number});
  graph.outputs = graph.nodes[NodeId{graph.nodes.size() - 1}].outputs;
  return graph;
}

TEST(ControlFlow, ALoopWithABranchRunsAsItsStepsWould) {
  const Graph graph = loop_with_a_branch();
  const Bytes pixels = random_inputs(graph, 1)[0];
  std::vector<std::vector<Bytes>> runs, expected;
  std::vector<Bytes> filtered = interpret(filter(3), {pixels});
  for (uint8_t limit = 0; limit < 4; ++limit) {
    runs.push_back({pixels, {limit, 0, 0, 0}});
    expected.push_back({filtered[0], runs.back()[1]});
    EXPECT_EQ(interpret(graph, runs.back()), expected.back());
    filtered = interpret(filter(limit == 1 ? 1 : 2), filtered);
  }
  for (const char* target : {"portable", "cortex-m4"}) {
    const Compilation model =
        compile(graph, {.target = find_target(target), .lowering = {.stream_inputs = true}});
    const std::vector<RunResult> results =
        Executable(model, {.strict = true, .sanitize = true}).run_each(runs);
    for (size_t run = 0; run < runs.size(); ++run) EXPECT_EQ(results[run].outputs, expected[run]) << target;
  }
}

TEST(ControlFlow, RefusesABranchThatChangesAShape) {
  Graph graph;
  const std::vector<TensorId> inputs = {add_input(graph, flag), add_input(graph, image)};
  EXPECT_TRUE(fails_with(Fault::unsupported, "shapes must not change", [&] {
    append(graph, If{shared(filter(1)), shared(filter(2))}, inputs, {number});
  }));
}

constexpr const char* firmware = R"(
#include <stdio.h>
#include "net.h"

int net_custom_My_0x2fOp(const net_user_call *call) {
  const net_tensor *tensor;
  const int8_t *in = net_user_input(call, 0, &tensor);
  int8_t *out = net_user_output(call, 0, NULL);
  int32_t *sum = net_user_output(call, 1, NULL);
  *sum = 0;
  for (uint32_t i = 0; i < tensor->bytes; i++) *sum += out[i] = (int8_t)(in[i] + call->options[1]);
  printf("%d %d %g, ", call->instance, (int)tensor->shape[1], tensor->scale);
  return *(const int *)call->user;
}

int main(void) {
  static uint8_t arena[NET_ARENA_BYTES] __attribute__((aligned(NET_ALIGNMENT)));
  int status = 0;
  net_context context = {.arena = arena, .user = &status};
  for (int i = 0; i < 3; i++) ((int8_t *)net_input(&context, 0))[i] = (int8_t)i;
  if (net_run(&context) != 0) return 1;
  printf("%d; ", (int)*(const int32_t *)net_output(&context, 0));
  status = 7;
  printf("%d", net_run(&context));
  return 0;
}
)";

TEST(CustomOperators, CallTheUsersFunctionWithTensorsAndOptions) {
  Graph graph;
  const Tensor vector{.shape = {1, 3}, .quantization = pixel_scale};
  const TensorId once = append(graph, Custom{"My/Op", {0, 10}}, {add_input(graph, vector)}, {vector, number});
  append(graph, Custom{"My/Op", {0, 20}}, {once}, {vector, number});
  graph.outputs = {graph.nodes[NodeId{1}].outputs[1]};

  const TemporaryDirectory folder;
  const Compilation model = compile(graph, {});
  for (const GeneratedFile& file : emit_c(model.module())) write_file(folder.path() / file.name, file.write);
  write_file(folder.path() / "main.c", firmware);
  const os::ProcessResult built = os::run_process(
      {"/bin/sh", "-c",
       "cc -std=c99 -Wall -Wextra -Wpedantic -Wconversion -Werror *.c -o firmware && ./firmware"},
      folder.path());
  EXPECT_EQ(built.output, "0 3 0.05, 1 3 0.05, 93; 0 3 0.05, 7");
  EXPECT_TRUE(
      fails_with(Fault::unsupported, "custom operator 'My/Op'", [&] { const Executable run(model); }));
}

}  // namespace
}  // namespace snugc

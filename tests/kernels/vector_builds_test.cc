// The same C must give the same bytes with every vector length, and with or without dot products.
#include <gtest/gtest.h>

#include "ops/interpreter.h"
#include "run/executable.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

// Channels below, between and beyond the widths of vectors and blocks, in rows of a tile and a half and more.
Graph ragged_network() {
  GraphBuilder builder;
  std::vector<TensorId> outputs;
  TensorId last = builder.input({1, 4, 7, 3});
  for (const int channels : {20, 77, 15}) {
    const TensorId wide = builder.conv(last, channels, {.size = {3, 3}});
    last = builder.add(wide, builder.depthwise(wide, {.size = {3, 3}}));
    outputs.insert(outputs.end(), {last, builder.binary(Binary::Kind::mul, last, wide),
                                   builder.pool(Pool::Kind::max, last, {.size = {2, 3}}),
                                   builder.pool(Pool::Kind::average, last, {.size = {2, 3}}),
                                   builder.mean(last, {1, 2}), builder.unary(Unary::Kind::tanh, last)});
  }
  outputs.push_back(builder.dense(builder.reshape(last, {1, element_count(builder.shape(last))}), 5, {}));
  return builder.finish(outputs);
}

void expect_exact(const Cpu& cpu, const std::string& backend, const std::vector<std::string>& flags) {
  const Compilation model = compile(ragged_network(), {.target = {cpu.name, &cpu}});
  const auto is_tuned = [&](TaskId task) {
    const Kernel* kernel = kernel_of(model.program, model.plan, task);
    return kernel != nullptr && kernel->name.starts_with(backend);
  };
  EXPECT_GE(std::ranges::count_if(running_tasks(model.plan), is_tuned), 20);
  const std::vector<Bytes> inputs = random_inputs(model.imported, 1);
  EXPECT_EQ(Executable(model, {.strict = true, .flags = flags}).run(inputs).outputs,
            interpret(model.imported, inputs));
}

TEST(VectorBuilds, NeonWithoutDotProducts) {
  Cpu cpu = find_cpu("aarch64");
  cpu.board.value().emulator.flags = {"-cpu", "cortex-a53"};
  expect_exact(cpu, "neon", {"-march=armv8-a", "-O1"});
}

// The lanes past a vector's end are filled with ones, as a CPU may.
TEST(VectorBuilds, LongerRiscvVectors) {
  for (const std::string bits : {"256", "1024"}) {
    SCOPED_TRACE(bits);
    Cpu cpu = find_cpu("rv32-zve32x");
    cpu.board.value().emulator.flags = {"-cpu",
                                        "rv32,v=true,elen=32,vext_spec=v1.0,rvv_ta_all_1s=true,vlen=" + bits};
    expect_exact(cpu, "rvv", {"-O1"});
  }
}

}  // namespace
}  // namespace snugc

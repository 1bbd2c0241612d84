#include <gmock/gmock.h>

#include "board/checksum.h"
#include "board/correction.h"
#include "board/expected.h"
#include "plan/traffic.h"
#include "run/values.h"
#include "support/graph_builder.h"
#include "support/networks.h"
#include "target/target_file.h"

namespace snugc {
namespace {

TEST(Checksum, IsTheUsualCrc32) {
  const Bytes digits = {'1', '2', '3', '4', '5', '6', '7', '8', '9'};
  EXPECT_EQ(checksum_of(digits), 0xcbf43926);
}

TEST(Expected, OnlyArithmeticOnFloatsLoosensAnOutput) {
  GraphBuilder b;
  const TensorId x = b.input({1, 6, 6, 4}, DType::float32);
  const TensorId exact = b.conv(b.convert(b.transpose(x, {0, 2, 1, 3}), DType::int8), 4);
  const TensorId rounded = b.add_node(Softmax{}, {x}, b.shape(x), DType::float32);
  const Graph graph = b.finish({exact, rounded, b.conv(b.convert(rounded, DType::int8), 4)});
  const Compilation model = compile(graph, {});
  const Runs inputs = {random_inputs(graph, 1)};

  const auto widest = [&](size_t output, std::optional<double> tolerance = {}) {
    const Bounds bounds = expected_outputs(model, inputs, tolerance)[output];
    const Tensor& tensor = graph.tensors[graph.outputs[output]];
    double width = 0;
    for (int64_t i = 0; i < element_count(tensor.shape); ++i)
      width = std::max(width, element(tensor.type, bounds.most, i) - element(tensor.type, bounds.least, i));
    return width;
  };
  EXPECT_EQ(widest(0), 0);
  EXPECT_EQ(widest(0, 3), 0);
  EXPECT_THAT(widest(1), testing::AllOf(testing::Gt(0), testing::Lt(0.01)));
  EXPECT_THAT(widest(2), testing::AllOf(testing::Ge(2), testing::Le(10)));
  EXPECT_EQ(widest(2, 7), 14);
}

auto fields_of(const MemorySpec& m) {
  const timing::CacheSpec c = m.cache.value_or(timing::CacheSpec());
  const Range addresses = m.addresses.value_or(Range());
  return std::tuple(m.name, m.read_only, m.size_bytes, std::lround(100 * m.bytes_per_cycle),
                    m.read_latency_cycles, m.write_latency_cycles, m.alignment_bytes, m.section,
                    addresses.first, addresses.end, c.miss_cycles, c.block_bytes, c.line_bytes, c.ways,
                    c.code_bytes, c.data_bytes, c.is_shared);
}

TEST(Correction, EveryTargetIsReadBackAsItWasWritten) {
  for (const std::string& name : built_in_names()) {
    const Target target = find_target(name), again = read_yaml_target(to_yaml(target));
    EXPECT_EQ(std::tie(again.cpu, again.clock_hz, again.hierarchy.has_dma),
              std::tie(target.cpu, target.clock_hz, target.hierarchy.has_dma));
    ASSERT_EQ(again.hierarchy.memories.size(), target.hierarchy.memories.size());
    for (size_t i = 0; i < target.hierarchy.memories.size(); ++i)
      EXPECT_EQ(fields_of(again.hierarchy.memories[i]), fields_of(target.hierarchy.memories[i])) << name;
  }
}

// The same plan at other prices stands in for the board.
TEST(Correction, TellsASlowCpuFromASlowFlash) {
  Target target = find_target("stm32f446");
  target.hierarchy.memories.back().cache.value().code_bytes = 16384;  // so that only weights wait
  const Compilation model = compile(mobile_network(32), {.target = target});
  for (const auto& [cpu_scale, miss_cycles] : {std::pair(1.0, 10), {1.5, 5}, {0.8, 8}}) {
    Plan board = model.plan;
    MemorySpec& flash = board.memories[constant_memory].spec;
    flash.bytes_per_cycle *= 5.0 / miss_cycles;
    flash.cache.value().miss_cycles = miss_cycles;
    for (Cascade& cascade : board.cascades) {
      for (Step& step : cascade.steps)
        step.cycles = std::lround(cpu_scale * static_cast<double>(step.cycles));
    }
    std::vector<TaskCost> profile;
    for (const TaskId task : cpu_tasks(model.program, board)) profile.push_back({task});
    for (const Step* step : all_steps(board))
      std::ranges::find(profile, step->task, &TaskCost::task)->cycles +=
          step_cycles(model.program, board, *step);
    int64_t cycles = 0;
    for (const int64_t task_cycles : traffic_of(model.program, board).task_cycles) cycles += task_cycles;

    const Target corrected = read_yaml_target(to_yaml(corrected_target(model, profile, cycles)));
    EXPECT_NEAR(corrected.cycle_scale, cpu_scale, 0.02);
    EXPECT_EQ(corrected.hierarchy.memories.back().cache.value().miss_cycles, miss_cycles);
  }
}

}  // namespace
}  // namespace snugc

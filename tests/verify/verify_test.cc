// Each test breaks a sound plan in one way, and the verifier must say how.
#include "verify/verify.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/compiler.h"
#include "support/faults.h"
#include "support/graph_builder.h"

namespace snugc {
namespace {

Compilation in_single_rows(const Graph& graph, CompileOptions options = {}) {
  options.planning.band_rows = 1;
  return compile(graph, options);
}

testing::AssertionResult is_rejected(const Compilation& compilation, std::string_view reason) {
  return fails_with(Fault::internal, reason, [&] { verify(compilation.program, compilation.plan); });
}

// Three 3x3 convolutions on 12 rows, which make one cascade. Values 1 and 2 have rows of 32 bytes.
Graph wide_in_the_middle() {
  GraphBuilder b;
  TensorId x = b.input({1, 12, 4, 1});
  for (const int channels : {8, 8, 1}) x = b.conv(x, channels, {.size = {3, 3}});
  return b.finish({x});
}

class Chain : public testing::Test {
 protected:
  Compilation c = in_single_rows(wide_in_the_middle());
  std::vector<Step>& steps = c.plan.cascades.at(0).steps;

  std::vector<int64_t>& offsets(int value) {
    return c.plan.storage[ValueId{value}].value().band_offsets_bytes;
  }
  // Room to move things to, so that only the fault under test remains.
  int64_t spare_bytes() { return std::exchange(c.plan.memories[arena_memory].bytes, 1 << 20); }
};

class Paced : public testing::Test {
 protected:
  static CompileOptions options() {
    CompileOptions options{.lowering = {.stream_inputs = true, .line_rate_hz = 10}};
    options.target.clock_hz = 1e6;
    return options;
  }

  Compilation c = in_single_rows(wide_in_the_middle(), options());
  Pace& pace = c.program.pace.value();

  Buffer& buffer_of(int64_t row) {
    return *std::ranges::find_if(c.plan.buffers, [&](const Buffer& each) {
      return each.value == pace.value && each.rows.first == row;
    });
  }
};

TEST_F(Paced, ARowThatMayLandOnALiveOne) {
  std::vector<int64_t>& offsets = c.plan.storage[pace.value].value().band_offsets_bytes;
  offsets[0] = offsets[11] = std::exchange(c.plan.memories[arena_memory].bytes, 1 << 20) / 16 * 16 + 16;
  EXPECT_NO_THROW(verify(c.program, c.plan));
  buffer_of(11).times.first = buffer_of(0).times.end - 1;
  EXPECT_TRUE(is_rejected(c, "reads lost rows"));
}

TEST_F(Paced, AStepThatWritesWhereARowMayLand) {
  const int64_t spare_bytes = std::exchange(c.plan.memories[arena_memory].bytes, 1 << 20) / 16 * 16 + 16;
  c.plan.storage[pace.value].value().band_offsets_bytes[11] = spare_bytes;
  c.plan.storage[ValueId{1}].value().band_offsets_bytes[0] = spare_bytes;
  EXPECT_NO_THROW(verify(c.program, c.plan));
  buffer_of(11).times.first = buffer_of(0).times.first;
  EXPECT_TRUE(is_rejected(c, "is used while the row may land"));
}

TEST_F(Paced, ASensorThatIsFasterThanPlanned) {
  pace.row_cycles = 100;
  EXPECT_TRUE(is_rejected(c, "before its place is free"));
}

TEST_F(Chain, IsSoundUntouched) {
  EXPECT_EQ(steps.size(), 36U);
  EXPECT_NO_THROW(verify(c.program, c.plan));
}

TEST_F(Chain, ARowOverItsLiveNeighbour) {
  offsets(1)[5] = offsets(1)[4];
  EXPECT_TRUE(is_rejected(c, "reads lost rows"));
}

TEST_F(Chain, ARowThatOverlapsByOneWord) {
  const int64_t start = spare_bytes();
  offsets(1)[4] = start;
  offsets(1)[5] = start + 32;
  EXPECT_NO_THROW(verify(c.program, c.plan));
  offsets(1)[5] -= 4;
  EXPECT_TRUE(is_rejected(c, "reads lost rows"));
}

TEST_F(Chain, AnOutputOverAnInputThatDiesInTheSameStep) {
  offsets(2)[5] = offsets(1)[4];
  EXPECT_TRUE(is_rejected(c, "writes over its own input"));
}

TEST_F(Chain, APeriodThatTheStepsDoNotHave) {
  c.plan.periods = {{{0, 36}, 36}};
  EXPECT_NO_THROW(verify(c.program, c.plan));
  c.plan.periods = {{{0, 35}, 35}};
  EXPECT_TRUE(is_rejected(c, "do not cover the steps"));
  c.plan.periods = {{{0, 36}, 3}};
  EXPECT_TRUE(is_rejected(c, "does not repeat"));
}

TEST_F(Chain, APeriodThatTheBandsDoNotHave) {
  c.plan.storage[ValueId{1}].value().period_bands = 2;
  EXPECT_TRUE(is_rejected(c, "where its period says"));
}

TEST_F(Chain, AnArenaOneByteShort) {
  --c.plan.memories[arena_memory].bytes;
  EXPECT_TRUE(is_rejected(c, "out of bounds"));
}

TEST_F(Chain, ANegativeOffset) {
  offsets(1)[0] = -32;
  EXPECT_TRUE(is_rejected(c, "out of bounds"));
}

TEST_F(Chain, AMisalignedRow) {
  offsets(1)[3] = spare_bytes() + 2;
  EXPECT_TRUE(is_rejected(c, "misaligned"));
}

TEST_F(Chain, AReaderBeforeItsProducer) {
  const auto reader = std::ranges::find(steps, TaskId{1}, &Step::task);
  std::iter_swap(reader, reader - 1);
  EXPECT_TRUE(is_rejected(c, "reads lost rows"));
}

TEST_F(Chain, AnyMissingStep) {
  const std::vector<Step> all = steps;
  for (size_t index = 0; index < all.size(); ++index) {
    steps = all;
    steps.erase(steps.begin() + index);
    EXPECT_TRUE(is_rejected(c, "the plan is wrong")) << "step " << index;
  }
}

TEST_F(Chain, ARepeatedStep) {
  steps.push_back(steps.back());
  EXPECT_TRUE(is_rejected(c, "out of order"));
}

TEST_F(Chain, AShortTable) {
  offsets(1).pop_back();
  EXPECT_TRUE(is_rejected(c, "wrong length"));
}

TEST_F(Chain, AnotherLayersWeights) {
  c.plan.bindings[TaskId{1}].value().weights_offset_bytes =
      c.plan.bindings[TaskId{0}].value().weights_offset_bytes;
  EXPECT_TRUE(is_rejected(c, "weights are elsewhere"));
}

TEST_F(Chain, AnActivationInFlash) {
  c.plan.storage[ValueId{1}].value().memory = constant_memory;
  c.plan.memories[constant_memory].bytes = 1 << 20;
  EXPECT_TRUE(is_rejected(c, "read-only"));
}

TEST_F(Chain, AnInputThatShouldHaveBeenPreserved) {
  c.plan.preserves_inputs = true;
  EXPECT_TRUE(is_rejected(c, "not intact"));
}

TEST_F(Chain, ScratchOverLiveRows) {
  c.program.tasks[TaskId{1}].kernels[0].scratch_bytes = 16;
  const int64_t start = spare_bytes();
  for (Step& step : steps) step.scratch_offset_bytes = start;
  EXPECT_NO_THROW(verify(c.program, c.plan));
  Step& step = *std::ranges::find(steps, TaskId{1}, &Step::task);
  step.scratch_offset_bytes = offsets(2)[0];
  EXPECT_TRUE(is_rejected(c, "overlap"));
  step.scratch_offset_bytes = offsets(0)[0] + 32;
  EXPECT_TRUE(is_rejected(c, "reads lost rows"));
}

TEST_F(Chain, StateThatAnotherTaskTramples) {
  const int64_t start = spare_bytes();
  for (const int task : {0, 1}) {
    c.program.tasks[TaskId{task}].state_bytes = 16;
    c.plan.bindings[TaskId{task}].value().state_offset_bytes = start + int64_t{16} * task;
  }
  EXPECT_NO_THROW(verify(c.program, c.plan));
  c.plan.bindings[TaskId{1}].value().state_offset_bytes = start + 12;
  EXPECT_TRUE(is_rejected(c, "state is lost"));
}

class Copies : public testing::Test {
 protected:
  static Compilation with_slow_flash() {
    CompileOptions options;
    options.target.hierarchy.memories = {{"sram", false, 1 << 16}, {"flash", true, {}, 0.01, 500}};
    return in_single_rows(wide_in_the_middle(), options);
  }
  void SetUp() override {
    ASSERT_EQ(copies.size(), 3U);
    ASSERT_LT(copies[2].start_step, copies[2].wait_step);
  }

  Compilation c = with_slow_flash();
  std::vector<Copy>& copies = c.plan.copies;
};

TEST_F(Copies, AWaitAfterTheFirstUse) {
  ++copies[2].wait_step;
  EXPECT_TRUE(is_rejected(c, "have not arrived"));
}

TEST_F(Copies, TwoInFlightAtOnce) {
  copies[2].start_step = copies[1].wait_step - 1;
  EXPECT_TRUE(is_rejected(c, "have not arrived"));
}

TEST_F(Copies, ACopyOverWeightsInUse) {
  copies[2].offset_bytes = copies[1].offset_bytes;
  EXPECT_TRUE(is_rejected(c, "are lost"));
}

TEST_F(Copies, AWriteWhereACopyIsInFlight) {
  c.plan.storage[ValueId{2}].value().band_offsets_bytes.at(0) = copies[2].offset_bytes;
  EXPECT_TRUE(is_rejected(c, "in flight"));
}

TEST_F(Copies, AMisalignedDestination) {
  copies[0].offset_bytes = round_up(std::exchange(c.plan.memories[arena_memory].bytes, 1 << 20), 16) + 4;
  EXPECT_TRUE(is_rejected(c, "misaligned"));
}

TEST(Verifier, RejectsSumsThatAreOverwrittenOrUnfinished) {
  GraphBuilder b;
  const Compilation sound = in_single_rows(b.finish({b.mean(b.conv(b.input({1, 16, 8, 2}), 16), {1, 2})}));
  const auto sums = std::ranges::find_if(sound.program.tasks, [](const Task& task) { return task.fold > 1; });
  ASSERT_NE(sums, sound.program.tasks.end());

  Compilation trampled = sound;
  trampled.plan.memories[arena_memory].bytes = 1 << 20;
  trampled.plan.storage[sums->output].value().band_offsets_bytes = {4096};
  trampled.plan.storage[sums->inputs[0].value].value().band_offsets_bytes.at(7) = 4096;
  EXPECT_TRUE(is_rejected(trampled, "sums are lost"));

  Compilation hasty = sound;
  std::vector<Step>& steps = hasty.plan.cascades.at(0).steps;
  steps.erase(steps.end() - 2);
  EXPECT_TRUE(is_rejected(hasty, "reads lost rows"));
}

TEST(Verifier, AllowsOverwritingOnlyWhereTheKernelDoes) {
  GraphBuilder b;
  const TensorId x = b.conv(b.input({1, 8, 8, 2}), 16);
  Compilation c = in_single_rows(b.finish({b.conv(b.unary(Unary::Kind::tanh, x), 1)}));
  ASSERT_TRUE(std::ranges::any_of(c.plan.buffers,
                                  [](const Buffer& buffer) { return buffer.overwrites.has_value(); }));
  c.program.tasks[TaskId{1}].kernels[0].in_place = false;
  EXPECT_TRUE(is_rejected(c, "writes over its own input"));
}

TEST(Verifier, RejectsAStreamThatStopsEarly) {
  GraphBuilder b;
  const Graph graph = b.finish({b.slice(b.input({1, 8, 4, 1}), {0, 0, 0, 0}, {1, 3, 4, 1})});
  Compilation c = in_single_rows(graph, {.lowering = {.stream_inputs = true}});
  std::vector<Step>& steps = c.plan.cascades.at(0).steps;
  ASSERT_EQ(steps.back().action, Step::Action::read_rows);
  steps.pop_back();
  EXPECT_TRUE(is_rejected(c, "never asked for"));
}

}  // namespace
}  // namespace snugc

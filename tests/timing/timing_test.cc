// The models against timings that Arm's manuals state, and the scheduler against what it must keep.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/thumb/routine.h"
#include "timing/flash.h"

namespace snugc {
namespace {

using timing::Core;
using Lines = std::vector<const char*>;

thumb::Routine routine_of(Core core, const Lines& lines, bool keeps_order) {
  thumb::Routine routine({.core = core}, "test", "test_type", "");
  routine.name_register("weights", 1);
  for (const char* line : lines) {
    routine.op("{}", line);
    if (keeps_order) routine.end_block();
  }
  return routine;
}

int64_t cycles_of(Core core, const Lines& lines) { return routine_of(core, lines, true).work().cycles; }

const Lines four_loads = {"ldr r2, [r0]", "ldr r3, [r0, #4]", "ldr r4, [r0, #8]", "ldr r5, [r0, #12]"};

TEST(Pipeline, LoadsChainOnAnM4ButNotOnAnM0Plus) {
  EXPECT_EQ(cycles_of(Core::m4, four_loads), 5);
  EXPECT_EQ(cycles_of(Core::m4, {"ldm r0, {r2-r5}"}), 5);
  EXPECT_EQ(cycles_of(Core::m4, {"ldrd r2, r3, [r0]", "ldrd r4, r5, [r0, #8]"}), 6);
  EXPECT_EQ(cycles_of(Core::m0plus, four_loads), 8);
}

TEST(Pipeline, WeightsInFlashBreakTheChain) {
  const Work work =
      routine_of(Core::m4, {"ldr r2, [r0]", "ldr r3, [weights]", "ldrsb r4, [weights, #4]"}, true).work();
  EXPECT_EQ(work.cycles, 4);
  EXPECT_EQ(work.bus_cycles, 1);
  EXPECT_EQ(work.weight_bytes, 5);
}

TEST(Pipeline, AnM7PairsALoadWithAMultiplyButNotTwoMultiplies) {
  const char *first = "smlad r6, r2, r3, r6", *second = "smlad r7, r2, r3, r7";
  const int64_t alone = cycles_of(Core::m7, {first});
  EXPECT_EQ(cycles_of(Core::m7, {first, "ldr r4, [r0]"}), alone);
  EXPECT_EQ(cycles_of(Core::m7, {first, second}), alone + 1);
}

TEST(Pipeline, HeliumOverlapsDifferentUnits) {
  const Lines grouped = {"vldrb.8 q0, [r0]", "vldrb.8 q1, [r0, #16]", "vmladava.s8 r2, q2, q3",
                         "vmladava.s8 r4, q2, q3"};
  const Lines alternating = {grouped[0], grouped[2], grouped[1], grouped[3]};
  EXPECT_EQ(cycles_of(Core::m55, alternating), 4);
  EXPECT_EQ(cycles_of(Core::m55, grouped), 6);
  EXPECT_EQ(routine_of(Core::m55, grouped, false).work().cycles, 4);
}

TEST(Flash, ReadsThatGoRoundMoreThanTheCacheHoldsAllMiss) {
  const auto second_round_cycles = [](uint32_t bytes) {
    timing::Flash flash({.miss_cycles = 5, .block_bytes = 8, .line_bytes = 32, .ways = 8, .data_bytes = 256});
    int64_t now = 0, waits = 0;
    for (uint32_t at = 0; at < 2 * bytes; at += 4, now += 10)
      waits += flash.load(at % bytes, now) * int{at >= bytes};
    return waits;
  };
  EXPECT_EQ(second_round_cycles(256), 0);
  EXPECT_EQ(second_round_cycles(288), 288 / 8 * 5);
}

// The mnemonics and first operands, in the order that they are written out.
std::string order_of(Core core, const Lines& lines) {
  std::istringstream text(routine_of(core, lines, false).source({})->assembly);
  std::string order;
  for (std::string line, mnemonic, operand; std::getline(text, line);) {
    std::istringstream(line) >> mnemonic >> operand;
    if (line.starts_with("    ") && line.find_first_of("_.") == std::string::npos)
      order += mnemonic + " " + operand.substr(0, operand.find(',')) + "; ";
  }
  return order;
}

TEST(Scheduler, GathersLoadsOnAnM4) {
  EXPECT_EQ(routine_of(Core::m4, {"ldr r2, [r0]", "eor r8, r8, r9", "ldr r3, [r0, #4]"}, false).work().cycles,
            4);
}

TEST(Scheduler, MovesOnlyWeightsPastAStore) {
  const auto after_store = [](const char* load) {
    return order_of(Core::m4, {"ldr r2, [r0]", "adds r2, r2, #1", "str r2, [r0]", load});
  };
  EXPECT_EQ(after_store("ldr r3, [r4]"), "ldr r2; adds r2; str r2; ldr r3; ");
  EXPECT_THAT(after_store("ldr r3, [weights]"), testing::EndsWith("str r2; "));
}

TEST(Scheduler, KeepsAConditionWithItsFlags) {
  EXPECT_THAT(order_of(Core::m4, {"ldr r2, [r0]", "cmp r5, r6", "it lt", "ldrlt r3, [r0, #4]", "subs r7, #1",
                                  "ldr r4, [r0, #8]"}),
              testing::ContainsRegex("cmp r5; .*it lt; ldrlt r3; .*subs r7;"));
}

}  // namespace
}  // namespace snugc

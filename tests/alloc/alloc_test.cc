#include "alloc/alloc.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <limits>
#include <map>
#include <set>

#include "base/error.h"
#include "instances.h"

namespace snugc::alloc {
namespace {

using testing::ElementsAre;

RC_GTEST_PROP(Solve, EveryPlacementIsValid, ()) {
  const std::vector<Group> groups = pick_groups(40);
  const Solution solution = solve(groups, {.effort_steps = *rc::gen::element(0, 1'000, 300'000)});
  RC_ASSERT(find_fault(groups, solution).value_or("") == "");
  RC_ASSERT(solution.height_bytes >= peak_load_bytes(groups));
}

RC_GTEST_PROP(PeakLoad, CountsEachByteOfAGroupOnce, ()) {
  const std::vector<Group> groups = pick_groups(10);
  std::map<int64_t, std::set<std::pair<const Group*, int64_t>>> alive;
  int64_t peak = 0;
  for (const Group& group : groups) {
    for (const Piece& piece : group.pieces) {
      for (int64_t time = piece.first_time; time < piece.end_time; ++time) {
        for (int64_t i = 0; i < piece.size_bytes; ++i) alive[time].emplace(&group, piece.offset_bytes + i);
        peak = std::max(peak, std::ssize(alive[time]));
      }
    }
  }
  RC_ASSERT(peak_load_bytes(groups) == peak);
}

TEST(Solve, NothingNeedsNoMemory) {
  const Solution solution = solve({}, {});
  EXPECT_EQ(solution.height_bytes, 0);
  EXPECT_TRUE(solution.proved_optimal);
}

TEST(Solve, AlignsOffsetsButNotTheHeight) {
  const Solution solution = solve({buffer(0, 2, 5, 4), buffer(1, 3, 1, 4)}, {});
  EXPECT_THAT(solution.offsets_bytes, ElementsAre(0, 8));
  EXPECT_EQ(solution.height_bytes, 9);
  EXPECT_TRUE(solution.proved_optimal);
}

TEST(Solve, FillsTheSpaceBelowAFixedGroup) {
  std::vector<Group> groups = {buffer(0, 1, 8), buffer(0, 1, 4), buffer(0, 1, 2)};
  groups[2].fixed_offset_bytes = 4;
  EXPECT_THAT(solve(groups, {}).offsets_bytes, ElementsAre(6, 0, 4));
}

TEST(Solve, RefusesFixedGroupsThatCollide) {
  std::vector<Group> groups = {buffer(0, 2, 8), buffer(1, 3, 8)};
  groups[0].fixed_offset_bytes = 0;
  groups[1].fixed_offset_bytes = 7;
  EXPECT_THROW(solve(groups, {}), Error);
}

TEST(Solve, SearchingPacksACascadeWithinTwoPercent) {
  const std::vector<Group> groups = row_cascade(40);
  const int64_t goal_bytes = peak_load_bytes(groups) * 102 / 100;
  EXPECT_GT(solve(groups, {}).height_bytes, goal_bytes);
  const Solution solution = solve(groups, {.goal_bytes = goal_bytes, .effort_steps = 200'000'000});
  EXPECT_LE(solution.height_bytes, goal_bytes);
  EXPECT_EQ(find_fault(groups, solution), std::nullopt);
}

TEST(Solve, PutsACutSquareTogether) {
  const std::vector<Group> groups = cut_square(100, 20);
  EXPECT_GT(solve(groups, {}).height_bytes, 100);
  const Solution solution = solve(groups, {.effort_steps = 200'000'000});
  EXPECT_EQ(solution.height_bytes, 100);
  EXPECT_EQ(find_fault(groups, solution), std::nullopt);
}

TEST(Solve, ProvesAnOptimumAboveTheLoad) {
  const Solution solution =
      solve({buffer(0, 1, 3, 4), buffer(0, 1, 3, 4), buffer(0, 1, 2)}, {.effort_steps = 10'000'000});
  EXPECT_EQ(solution.height_bytes, 9);
  EXPECT_TRUE(solution.proved_optimal);
}

TEST(Solve, TakesTheSameCourseEveryTime) {
  const std::vector<Group> groups = row_cascade(40);
  const Options options{.effort_steps = 5'000'000};
  EXPECT_EQ(solve(groups, options).offsets_bytes, solve(groups, options).offsets_bytes);
}

TEST(Solve, StopsWhenAsked) {
  const std::vector<Group> groups = row_cascade(40);
  int questions = 0;
  const Solution solution =
      solve(groups, {.effort_steps = 1'000'000'000, .should_stop = [&] { return ++questions > 0; }});
  EXPECT_EQ(questions, 1);
  EXPECT_EQ(solution.height_bytes, solve(groups, {}).height_bytes);
  EXPECT_FALSE(solution.proved_optimal);
}

TEST(Solve, AnyPlacementMeetsTheHighestGoal) {
  EXPECT_EQ(solve({buffer(0, 1, 8)}, {.goal_bytes = std::numeric_limits<int64_t>::max()}).height_bytes, 8);
}

TEST(Solve, ReclaimsALongInputRowByRow) {
  constexpr int64_t rows = 30'000;
  std::vector<Group> groups(1);
  for (int64_t row = 0; row < rows; ++row) {
    groups[0].pieces.push_back({0, row + 1, row * 16, 16});
    groups.push_back(buffer(row + 1, rows + 1, 16));
  }
  const Solution solution = solve(groups, {});
  EXPECT_EQ(solution.height_bytes, rows * 16);
  EXPECT_EQ(find_fault(groups, solution), std::nullopt);
}

}  // namespace
}  // namespace snugc::alloc

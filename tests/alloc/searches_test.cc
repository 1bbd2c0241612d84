// Each heuristic on its own, since in a portfolio a fault shows only when that search wins.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "alloc/first_fit.h"
#include "alloc/mirror.h"
#include "alloc/repair.h"
#include "alloc/skyline.h"
#include "alloc/split.h"
#include "instances.h"

namespace snugc::alloc {
namespace {

std::string fault_of(const std::vector<Group>& groups, const Best& best) {
  return find_fault(groups, {best.offsets(), best.height_bytes()}).value_or("");
}

Offsets first_fit_by_birth(const Problem& problem) {
  return first_fit(problem, sorted_items(problem, Order::first_born), unbounded).value_or(Offsets());
}

RC_GTEST_PROP(Skyline, BuildsValidPlacementsInEveryStyle, ()) {
  const std::vector<Group> groups = pick_groups(30);
  const Problem problem = make_problem(groups);
  SkylineSearch search(problem);
  Effort effort(unbounded);
  for (int attempt = 0; attempt < 60; ++attempt) {
    Best best(problem, 0);
    search.attempt(best, effort);
    RC_ASSERT(fault_of(groups, best) == "");
  }
}

RC_GTEST_PROP(Repair, OffersOnlyValidPlacements, ()) {
  const std::vector<Group> groups = pick_groups(30);
  const Problem problem = make_problem(groups);
  Best best(problem, 0);
  best.offer(first_fit_by_birth(problem));
  RepairSearch search(problem);
  for (Effort effort(300'000); !best.good_enough() && !effort.exhausted();) {
    search.attempt(best, effort);
    RC_ASSERT(fault_of(groups, best) == "");
  }
}

TEST(Repair, LowersACascade) {
  const std::vector<Group> groups = row_cascade(40);
  const Problem problem = make_problem(groups);
  Best best(problem, problem.lower_bound_bytes * 104 / 100);
  best.offer(first_fit_by_birth(problem));
  ASSERT_FALSE(best.good_enough());
  RepairSearch search(problem);
  for (Effort effort(200'000'000); !best.good_enough() && !effort.exhausted();) search.attempt(best, effort);
  EXPECT_TRUE(best.good_enough());
  EXPECT_EQ(fault_of(groups, best), "");
}

TEST(Mirror, TurnsAShrinkingGroupOver) {
  const std::vector<Group> groups = {{{{0, 1, 0, 4}, {0, 2, 4, 4}}, 4}, buffer(1, 2, 8, 4)};
  const Problem problem = make_problem(groups);
  const Problem mirror = mirror_of(problem).value_or(Problem());
  EXPECT_THAT(first_fit_by_birth(problem), testing::ElementsAre(0, 8));
  EXPECT_THAT(turn_back(mirror, first_fit_by_birth(mirror)), testing::ElementsAre(4, 0));
}

TEST(Split, SolvesBothSidesOfOneCrossingBuffer) {
  std::vector<Group> groups = cut_square(100, 20);
  for (Group group : cut_square(100, 20)) {
    group.pieces[0].first_time += 100;
    group.pieces[0].end_time += 100;
    groups.push_back(group);
  }
  groups.push_back(buffer(0, 200, 7));
  const Problem problem = make_problem(groups);
  const std::vector<int> cuts = find_cuts(problem);
  ASSERT_THAT(cuts, testing::Contains(problem.section_count() / 2));

  Best best(problem, 0);
  SplitSearch search(groups, problem, {problem.section_count() / 2});
  for (int turn = 0; turn < 10'000 && !best.good_enough(); ++turn) {
    Effort effort(10'000'000);
    search.attempt(best, effort);
  }
  EXPECT_EQ(best.height_bytes(), 107);
  EXPECT_EQ(fault_of(groups, best), "");
}

}  // namespace
}  // namespace snugc::alloc

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "alloc/alloc.h"
#include "instances.h"

namespace snugc::alloc {
namespace {

RC_GTEST_PROP(FindFault, AgreesWithComparingEveryPair, ()) {
  std::vector<Group> groups = pick_groups(12);
  RC_PRE(!groups.empty());
  Solution solution = solve(groups, {});
  const size_t moved = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, groups.size()));
  groups[moved].fixed_offset_bytes.reset();
  solution.offsets_bytes[moved] = groups[moved].alignment_bytes * *rc::gen::inRange(0, 8);
  solution.height_bytes = 1'000;

  bool collides = false;
  for (size_t other = 0; other < groups.size(); ++other) {
    collides |= other != moved && collide(groups[moved], solution.offsets_bytes[moved], groups[other],
                                          solution.offsets_bytes[other]);
  }
  RC_ASSERT(find_fault(groups, solution).has_value() == collides);
}

TEST(FindFault, NamesEachKindOfFault) {
  std::vector<Group> groups = {buffer(0, 2, 8, 4), buffer(1, 3, 4)};
  groups[1].fixed_offset_bytes = 8;
  EXPECT_EQ(find_fault(groups, {{0, 8}, 12}), std::nullopt);
  EXPECT_EQ(find_fault(groups, {{0}, 12}), "1 offsets for 2 groups");
  EXPECT_EQ(find_fault(groups, {{-4, 8}, 12}), "group 0 has the negative offset -4");
  EXPECT_EQ(find_fault(groups, {{13, 8}, 32}), "group 0 at 13 is not aligned to 4");
  EXPECT_EQ(find_fault(groups, {{0, 9}, 32}), "group 1 has left its fixed offset for 9");
  EXPECT_EQ(find_fault(groups, {{0, 8}, 11}), "group 1 ends above the height of 11");
  EXPECT_EQ(find_fault(groups, {{4, 8}, 12}), "groups 0 and 1 both hold byte 8 at time 1");
}

}  // namespace
}  // namespace snugc::alloc

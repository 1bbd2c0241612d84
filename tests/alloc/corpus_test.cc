#include <gtest/gtest.h>

#include <cstdlib>

#include "alloc/csv.h"
#include "base/file.h"

namespace snugc::alloc {
namespace {

TEST(Corpus, FitsTheLetteredInstancesOfMiniMalloc) {
  const char* corpus = std::getenv("SNUGC_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "SNUGC_CORPUS is not set";
  for (char letter = 'A'; letter <= 'K'; ++letter) {
    const auto path = std::filesystem::path(corpus) / "alloc" / (letter + std::string(".1048576.csv"));
    const std::vector<Group> groups = to_groups(read_csv(read_file(path)));
    const Solution solution = solve(groups, {.goal_bytes = 1'048'576, .effort_steps = 500'000'000});
    EXPECT_LE(solution.height_bytes, 1'048'576) << letter;
    EXPECT_EQ(find_fault(groups, solution), std::nullopt) << letter;
  }
}

}  // namespace
}  // namespace snugc::alloc

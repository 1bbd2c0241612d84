// A quick slice of the fuzzing: each seed, each input that once found a fault, and seeded damage to them.
#include <gtest/gtest.h>

#include "base/file.h"
#include "fuzz/readers.h"
#include "support/random.h"

namespace snugc {
namespace {

std::string damaged(std::string input, Random& random) {
  for (int count = random.between(1, 3); count > 0 && !input.empty(); --count) {
    const int at = random.below(std::ssize(input));
    if (random.one_in(4)) {
      input.replace(at, random.below(4), random.pick({"", "0", "-1", "99999999999", "\n", ","}));
    } else {
      input[at] =
          random.one_in(2) ? static_cast<char>(random.next()) : input[random.below(std::ssize(input))];
    }
  }
  return input;
}

class EachReader : public testing::TestWithParam<Reader> {};

TEST_P(EachReader, TakesItsSeedsAndSurvivesDamageToThem) {
  int seeds = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(SEEDS) / GetParam().name)) {
    SCOPED_TRACE(entry.path());
    const std::string input = read_file(entry.path());
    const bool is_taken = feed(GetParam(), input);
    if (entry.path().filename().string().starts_with("found-")) continue;
    ++seeds;
    EXPECT_TRUE(is_taken);
    Random random(input.size());
    for (int round = 0; round < 300; ++round)
      EXPECT_NO_THROW(feed(GetParam(), damaged(input, random))) << round;
  }
  EXPECT_GT(seeds, 0);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, EachReader, testing::ValuesIn(all_readers().begin(), all_readers().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace snugc

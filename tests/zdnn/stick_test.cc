#include "kernels/zdnn/stick.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <sstream>

namespace snugc::zdnn {
namespace {

TEST(Dlfloat16, RoundsAwayFromZeroAndSaturates) {
  const std::vector<std::pair<float, uint16_t>> pairs = {
      {1, 0x3E00},     {-2, 0xC000},       {0.1F, 0x3733},      {1 + 0x1p-10F, 0x3E01}, {0x1p-31F, 0},
      {-0.0F, 0x8000}, {INFINITY, 0x7FFE}, {-INFINITY, 0xFFFE}, {std::abs(NAN), 0x7FFF}};
  for (const auto& [value, cell] : pairs) EXPECT_EQ(to_dlfloat16(value), cell) << value;
}

// zDNN's formula for the place of each element, against strips that are made in any order and size.
TEST(Stickify, PutsTheHalvesOfABidirectionalWeightOnSticksOfTheirOwn) {
  const Shape shape = {3, 2, 70, 65};
  std::vector<float> values(element_count(shape));
  std::iota(values.begin(), values.end(), 1.0F);
  const Constant sticks = stickify(owned_constant(values), whole_view(shape), Layout::bidirectional_zrh);
  constexpr int64_t tiles = 6, pages = 4;
  std::vector<uint8_t> expected(2 * tiles * pages * page_bytes);
  for (int64_t index = 0; index < std::ssize(values); ++index) {
    const int64_t unit = index % 65, row = index / 65 % 70, direction = index / 65 / 70 % 2,
                  gate = index / 65 / 70 / 2;
    const int64_t i1 = gate * 128 + unit, i2 = row < 35 ? row : 64 + row - 35;
    const int64_t at =
        page_bytes * ((direction * tiles + i1 / 64) * pages + i2 / 32) + 128 * (i2 % 32) + 2 * (i1 % 64);
    expected[at] = to_dlfloat16(values[index]) >> 8;
    expected[at + 1] = to_dlfloat16(values[index]) & 255;
  }
  EXPECT_TRUE(sticks.elements<uint8_t>() == expected);
  EXPECT_TRUE(sticks.elements<uint8_t>(4099, 30'001) == std::vector(&expected[4099], &expected[34'100]));
}

TEST(Stickify, MatchesOnnxMlir) {
  const char* corpus = std::getenv("SNUGC_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "SNUGC_CORPUS is not set";
  int pairs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(corpus) / "sticks")) {
    std::filesystem::path path = entry.path();
    if (path.extension() != ".f32") continue;
    std::istringstream name(path.stem());
    std::string word;
    std::getline(name, word, '_');
    Layout layout{};
    while (name_of(layout) != word) layout = Layout{static_cast<int>(layout) + 1};
    Shape shape;
    while (std::getline(name, word, 'x')) shape.push_back(std::stoi(word));
    const Constant sticks = stickify(view_constant(map_file(path)), whole_view(shape), layout);
    EXPECT_TRUE(have_equal_bytes(sticks, view_constant(map_file(path.replace_extension(".stick"))))) << path;
    ++pairs;
  }
  EXPECT_EQ(pairs, 24);
}

}  // namespace
}  // namespace snugc::zdnn

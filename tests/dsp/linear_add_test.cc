#include "kernels/linear_add.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace snugc {
namespace {

AddLayer layer_with_scales(double first, double second, double output) {
  const double common = 2 * std::max(first, second);
  return {.scaling = {to_multiplier(first / common), to_multiplier(second / common),
                      to_multiplier(common / (output * (1 << 20)))}};
}

int64_t reference(const AddLayer& layer, int a, int b) {
  const int32_t first = rescale((a - layer.first_zero_point) * (1 << 20), layer.scaling.first);
  const int32_t second = rescale((b - layer.second_zero_point) * (1 << 20), layer.scaling.second);
  const int32_t sum = rescale(layer.subtracts ? first - second : first + second, layer.scaling.output);
  return std::clamp(sum + layer.output_zero_point, layer.clamp.min, layer.clamp.max);
}

int wrong_pairs(const AddLayer& layer, const LinearAdd& form) {
  int wrong = 0;
  for (int64_t a = -128; a < 128; ++a) {
    for (int64_t b = -128; b < 128; ++b) {
      const int64_t sum = a * form.first + b * form.second + form.offset;
      const int64_t result = std::clamp<int64_t>(sum >> form.shift, layer.clamp.min, layer.clamp.max);
      wrong += sum != static_cast<int32_t>(sum) || result != reference(layer, a, b);
    }
  }
  return wrong;
}

TEST(LinearAdd, MostLayersHaveAnExactForm) {
  std::mt19937 random(1);
  const auto scale = [&] { return std::exp2(static_cast<double>(random() % 30000) / 10000); };
  const auto zero_point = [&] { return static_cast<int32_t>(random() % 256) - 128; };
  int found = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const double first = scale();
    const double second = scale();
    AddLayer layer = layer_with_scales(first, second, std::max(first, second) * std::sqrt(scale()) * 0.7);
    layer.subtracts = trial % 4 == 0;
    layer.first_zero_point = zero_point();
    layer.second_zero_point = zero_point();
    layer.output_zero_point = zero_point();
    if (trial % 3 == 0) layer.clamp = {layer.output_zero_point, std::min(layer.output_zero_point + 150, 127)};
    const std::optional<LinearAdd> form = find_linear_add(layer);
    if (!form) continue;
    ++found;
    EXPECT_EQ(wrong_pairs(layer, *form), 0) << "trial " << trial;
  }
  EXPECT_GE(found, 199);
}

TEST(LinearAdd, EqualScalesHaveAnExactForm) {
  const AddLayer layer = layer_with_scales(1, 1, 1);
  const std::optional<LinearAdd> form = find_linear_add(layer);
  EXPECT_EQ(form ? wrong_pairs(layer, *form) : -1, 0);
}

TEST(LinearAdd, TiesRoundAwayFromZero) {
  const AddLayer layer = layer_with_scales(1, 1, 2);
  const std::optional<LinearAdd> form = find_linear_add(layer);
  EXPECT_EQ(form ? wrong_pairs(layer, *form) : -1, 0);
}

TEST(LinearAdd, TiesThatRoundEitherWayHaveNoForm) {
  EXPECT_FALSE(find_linear_add(layer_with_scales(3, 2, 4)));
}

TEST(LinearAdd, SlopesBeyondThirtyTwoBitsHaveNoForm) {
  EXPECT_FALSE(find_linear_add(layer_with_scales(1, 1, 1e-8)));
}

}  // namespace
}  // namespace snugc

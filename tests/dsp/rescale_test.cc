#include "kernels/dsp/rescale.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace snugc::dsp {
namespace {

// The instructions of write_rescale(), on 32-bit registers.
int32_t execute(const Rescale& plan, int32_t sum) {
  const RescaleForm& form = plan.form;
  ChannelRescale constants = plan.channels[0];
  const bool is_short = form.stored == Stored::two_words;
  if (is_short) {
    const std::vector<uint32_t> words = plan.stored_words(0);
    constants = {static_cast<uint32_t>(static_cast<int32_t>(words[0]) >> 7), words[1],
                 plan.scale()[0] << (words[0] & 255), words[0]};
  }
  uint32_t doubled = constants.doubled_bias + 2 * static_cast<uint32_t>(sum);
  if (form.shifts_left) doubled <<= (constants.shifts >> 8) & 255;
  const int64_t product = int64_t{static_cast<int32_t>(doubled)} * static_cast<int32_t>(constants.fraction);
  uint32_t value = constants.addend + static_cast<uint32_t>((product + (int64_t{1} << 31)) >> 32);
  if (form.rounds_negatives) value -= (form.shifts_left ? doubled & constants.shifts : doubled) >> 31;
  const int64_t shifted = static_cast<int32_t>(value) >> (constants.shifts & 255) >> (is_short ? 1 : 0);
  return static_cast<int32_t>(
      std::clamp<int64_t>(shifted - clamp_offset(form.clamp), form.clamp.min, form.clamp.max));
}

ConvLayer one_channel(double scale, int32_t bias, int32_t output_zero_point, Clamp clamp) {
  ConvLayer layer;
  layer.bias = {bias};
  layer.multipliers = {to_multiplier(scale)};
  layer.output_zero_point = output_zero_point;
  layer.clamp = clamp;
  return layer;
}

// Tries every sum that the weights can make. Returns -1 if there is no plan.
int wrong_sums(const ConvLayer& layer, WeightTotals totals) {
  const std::optional<Rescale> plan = plan_rescale(layer, {&totals, 1});
  if (!plan) return -1;
  // Beside a channel with another fraction, it takes two words if they can hold it.
  Rescale stored = *plan;
  stored.channels.emplace_back(plan->channels[0]).fraction ^= 1;
  stored = with_least_storage(stored);
  int wrong = 0;
  const auto most = static_cast<int32_t>(127 * totals.positive - 128 * totals.negative);
  for (auto sum = static_cast<int32_t>(127 * totals.negative - 128 * totals.positive); sum <= most; ++sum) {
    const int32_t expected = rescale(sum + layer.bias[0], layer.multipliers[0]) + layer.output_zero_point;
    wrong += execute(stored, sum) != std::clamp(expected, layer.clamp.min, layer.clamp.max);
  }
  return wrong;
}

TEST(DspRescale, MatchesTheReferenceAtEveryScale) {
  std::mt19937 random(1);
  const auto between = [&](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < 600; ++trial) {
    // Powers of two make ties, and the bias puts a rounding step among the sums.
    const double scale = std::ldexp(trial % 4 == 0 ? 1 : between(1000, 1999) / 1000.0, between(-33, 3));
    const auto bias = static_cast<int32_t>(std::clamp((between(-20, 20) + 0.5) / scale, -0x1p30, 0x1p30));
    const int32_t zero_point = between(-128, 127);
    const Clamp clamp = {trial % 3 == 0 ? zero_point : -128, trial % 5 == 0 ? between(zero_point, 127) : 127};
    EXPECT_EQ(wrong_sums(one_channel(scale, bias, zero_point, clamp), {between(0, 20), between(-20, 0)}), 0)
        << "scale " << scale << ", bias " << bias;
  }
}

TEST(DspRescale, TakesAStepWhereTheDoubledSumWouldOverflow) {
  EXPECT_EQ(wrong_sums(one_channel(100.5 / 0x1p30, 1 << 30, -128, {}), {50, -50}), 0);
}

TEST(DspRescale, AChannelThatTrainingSwitchedOffStillTakesTwoWords) {
  const WeightTotals totals = {50, -50};
  for (const int32_t bias : {-(1 << 30), 1 << 28, 1 << 30}) {
    ConvLayer layer = one_channel(100.2 / 0x1p28, bias, -128, {});
    EXPECT_EQ(wrong_sums(layer, totals), 0);
    layer.bias.push_back(0);
    layer.multipliers.push_back(to_multiplier(0.01));
    EXPECT_EQ(with_least_storage(plan_rescale(layer, std::array{totals, totals}).value()).form.stored,
              Stored::two_words)
        << bias;
  }
}

TEST(DspRescale, DeclinesSumsThatWrapInTheReference) {
  EXPECT_EQ(wrong_sums(one_channel(0x1p20, 0, 0, {}), {50, -50}), -1);
}

}  // namespace
}  // namespace snugc::dsp

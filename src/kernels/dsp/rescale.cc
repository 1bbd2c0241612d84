#include "kernels/dsp/rescale.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

namespace snugc::dsp {
namespace {

// (high product of (sum + bias) << left and fraction, plus addend) >> right
struct Line {
  int64_t bias = 0;
  int64_t fraction = 0;
  int64_t addend = 0;
  int left = 0;
  int right = 0;
};

bool fits(int64_t value) { return std::in_range<int32_t>(value); }

bool stays_in_32_bits(const Line& line, Extremes sums) {
  return std::ranges::all_of(std::initializer_list<int64_t>{sums.least, sums.most}, [&](int64_t sum) {
    const int64_t x = (sum + line.bias) * (int64_t{1} << line.left);
    if (!fits(2 * x)) return false;
    const int64_t value = ((x * line.fraction + (1 << 30)) >> 31) + line.addend;
    return fits(value) && fits(value - 1);
  });
}

constexpr int64_t most_short_bias = (1 << 23) - 1;

// A line for a constant result that has the usual addend, so that two words hold it. Its bias dwarfs the
// sums.
std::optional<Line> flat_line(int64_t result, int64_t zero_point, Range limits, Extremes sums) {
  const bool is_at_limit = result == limits.first || result == limits.end - 1;
  const int64_t aim = (result - zero_point) * (is_at_limit ? 1 << 12 : 1);
  const Line line = {aim < 0 ? -most_short_bias : most_short_bias, std::abs(aim) << 9, 2 * zero_point + 1, 0,
                     1};
  const auto is_right = [&](int64_t sum) {
    const int64_t value = (((sum + line.bias) * line.fraction + (1 << 30)) >> 31) + line.addend;
    const auto clamped = [&](int64_t doubled) {
      return std::clamp(doubled >> 1, limits.first, limits.end - 1);
    };
    return clamped(value) == result && clamped(value - 1) == result;
  };
  const bool holds =
      fits(line.fraction) && stays_in_32_bits(line, sums) && is_right(sums.least) && is_right(sums.most);
  return holds ? std::optional(line) : std::nullopt;
}

std::optional<Line> plan_channel(const ChannelSums& channel, int32_t zero_point, Clamp clamp,
                                 int64_t offset) {
  const Multiplier multiplier = channel.multiplier;
  const int64_t bias = channel.bias;
  const Extremes sums = channel.extremes;
  const int left = std::max(multiplier.exponent, 0);
  const int right = std::max(-multiplier.exponent, 0);
  const auto wraps = [&](int64_t sum) {
    return !fits(sum + bias) || !fits((sum + bias) * (int64_t{1} << left));
  };
  if (multiplier.fraction != 0 && (wraps(sums.least) || wraps(sums.most))) return std::nullopt;

  const auto result = [&](int64_t sum) {
    const int64_t value = int64_t{rescale(static_cast<int32_t>(sum + bias), multiplier)} + zero_point;
    return std::clamp<int64_t>(value, clamp.min, clamp.max) + offset;
  };
  const int64_t highest = result(sums.most);
  const int64_t steps = highest - result(sums.least);
  const int64_t unit = int64_t{1} << right;
  const Line line = {bias, multiplier.fraction, (zero_point + offset) * unit + unit / 2, left, right};
  const bool is_usual = std::abs(bias) <= most_short_bias && left == 0 && right > 0;
  if ((steps > 0 || is_usual) && stays_in_32_bits(line, sums)) return line;
  if (steps == 0) {
    return flat_line(highest, zero_point + offset, {clamp.min + offset, clamp.max + offset + 1}, sums)
        .value_or(Line{.addend = 2 * highest + 1, .right = 1});
  }
  if (steps > 1) return std::nullopt;

  // A channel that training all but switched off has a tiny scale and a huge bias. Its result
  // takes one step at most, so the sign of the distance to that step decides it.
  int64_t below = sums.least;
  int64_t step = sums.most;
  while (step - below > 1) {
    const int64_t middle = below + (step - below) / 2;
    (result(middle) == highest ? step : below) = middle;
  }
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(sums.most - sums.least)));
  const Line sign = {-step, std::numeric_limits<int32_t>::max(), highest * (int64_t{1} << bits), 0, bits};
  return stays_in_32_bits(sign, sums) ? std::optional(sign) : std::nullopt;
}

std::optional<Rescale> plan_channels(std::span<const ChannelSums> channels, int32_t zero_point, Clamp clamp,
                                     int64_t offset) {
  Rescale plan = {.form = {.rounds_negatives = clamp.min < zero_point, .clamp = clamp},
                  .zero_point = static_cast<int32_t>(zero_point + offset)};
  bool has_shifted = false, has_unshifted = false;
  for (const ChannelSums& channel : channels) {
    const std::optional<Line> line = plan_channel(channel, zero_point, clamp, offset);
    if (!line) return std::nullopt;
    plan.form.shifts_left |= line->left > 0;
    (line->right == 0 ? has_unshifted : has_shifted) = true;
    plan.channels.push_back(
        {static_cast<uint32_t>(2 * line->bias), static_cast<uint32_t>(line->fraction),
         static_cast<uint32_t>(line->addend),
         static_cast<uint32_t>(line->right | line->left << 8) | (line->right ? 1U << 31 : 0)});
  }
  // Only a shift to the right has ties that go away from zero.
  plan.form.rounds_negatives &= has_shifted;
  plan.form.shifts_left |= has_unshifted && plan.form.rounds_negatives;
  return plan;
}

int right_shift(const ChannelRescale& channel) { return static_cast<int>(channel.shifts & 0xff); }

void write_bias(Routine& routine, std::span<const std::string> sums, int scale_bits) {
  for (const std::string& sum : sums)
    routine.op("add {0}, bias, {0}, {1} #{2}", sum, scale_bits > 0 ? "asr" : "lsl", std::abs(scale_bits - 1));
}

void write_scaling(Routine& routine, const RescaleForm& form, std::span<const std::string> sums) {
  if (form.shifts_left) {
    routine.op("lsr spare, shifts, #8");
    for (const std::string& sum : sums) routine.op("lsl {0}, {0}, spare", sum);
  }
  for (const std::string& sum : sums) {
    routine.op("smmlar {}, {}, fraction, addend", form.rounds_negatives ? "spare" : sum, sum);
    if (form.rounds_negatives) {
      if (form.shifts_left) routine.op("and {0}, {0}, shifts", sum);
      routine.op("add {0}, spare, {0}, asr #31", sum);
    }
    routine.op("asr {0}, {0}, shifts", sum);
    if (!form.loads_clamp) {
      write_clamp(routine, form.clamp, sum, form.stored == Stored::two_words);
      continue;
    }
    routine.op("usat {0}, #8, {0}", sum);
    routine.op("uxtab {0}, {0}, shifts, ror #16", sum);
    routine.op("usat {0}, #8, {0}", sum);
    routine.op("add {0}, {0}, shifts, lsr #24", sum);
  }
}

}  // namespace

std::string RescaleForm::name_suffix() const {
  std::string suffix = fmt::format("{}{}", rounds_negatives ? "_signed" : "", shifts_left ? "_gain" : "");
  if (clamp != Clamp{}) append(suffix, "_from{}_to{}", name_part(clamp.min), name_part(clamp.max));
  return suffix + (loads_clamp ? "_clamped" : "") + (corrects ? "_offset" : "") +
         std::array{"", "_short", "_one_scale"}.at(static_cast<size_t>(stored));
}

std::vector<uint32_t> Rescale::stored_words(int64_t channel) const {
  const auto [doubled_bias, fraction, addend, shifts] = channels[channel];
  if (form.stored == Stored::bias) return {doubled_bias};
  if (form.stored == Stored::two_words)
    return {doubled_bias << 7 | (right_shift(channels[channel]) - 1), fraction};
  return {doubled_bias, fraction, addend, shifts};
}

std::vector<uint32_t> Rescale::scale() const {
  if (form.stored == Stored::bias) return {channels[0].fraction, channels[0].addend, channels[0].shifts};
  return std::vector<uint32_t>(form.scale_words(), 2U * zero_point + 1);
}

Rescale with_least_storage(Rescale rescale) {
  const auto has_first_scale = [first = rescale.channels.at(0)](const ChannelRescale& channel) {
    return channel.fraction == first.fraction && channel.addend == first.addend &&
           channel.shifts == first.shifts;
  };
  const auto is_short = [&](const ChannelRescale& channel) {
    return right_shift(channel) > 0 &&
           channel.addend == (2U * rescale.zero_point + 1) << (right_shift(channel) - 1) &&
           std::abs(static_cast<int32_t>(channel.doubled_bias) / 2) <= most_short_bias;
  };
  if (rescale.form.corrects) return rescale;
  if (std::ranges::all_of(rescale.channels, has_first_scale)) {
    rescale.form.stored = Stored::bias;
  } else if (!rescale.form.shifts_left && std::ranges::all_of(rescale.channels, is_short)) {
    rescale.form.stored = Stored::two_words;
  }
  return rescale;
}

std::optional<Rescale> plan_rescale(std::span<const ChannelSums> channels, int32_t zero_point, Clamp clamp) {
  return plan_channels(channels, zero_point, clamp, clamp_offset(clamp));
}

std::optional<Rescale> plan_rescale(const ConvLayer& layer, std::span<const WeightTotals> totals) {
  std::vector<ChannelSums> channels(totals.size());
  for (size_t channel = 0; channel < totals.size(); ++channel) {
    const auto [positive, negative] = totals[channel];
    channels[channel] = {layer.multipliers[channel],
                         layer.bias[channel] - layer.input_zero_point * (positive + negative),
                         {127 * negative - 128 * positive, 127 * positive - 128 * negative}};
  }
  if (!layer.is_updatable) return plan_rescale(channels, layer.output_zero_point, layer.clamp);

  // A ReLU's clamp hides every negative result, whatever its zero point.
  const bool clamps = layer.activation != Activation::none;
  const auto [min, max] = layer.clamp;
  std::optional<Rescale> plan =
      plan_channels(channels, layer.output_zero_point, layer.clamp, clamps ? -min : 0);
  if (!plan) return plan;
  plan->form = {.rounds_negatives = !clamps, .shifts_left = true, .loads_clamp = clamps};
  for (ChannelRescale& channel : plan->channels) {
    if (clamps) channel.shifts = (channel.shifts & 0xffff) | (255U - (max - min)) << 16 | (max + 1U) << 24;
  }
  return plan;
}

void name_rescale_registers(Routine& routine, int first) {
  for (const char* name : {"bias", "fraction", "addend", "shifts"}) routine.name_register(name, first++);
  routine.name_register("spare", first - 4);  // once the bias is added
}

void write_scale_push(Routine& routine, const RescaleForm& form) {
  if (form.stored == Stored::all) return;
  for (int word = 0; word < form.scale_words(); ++word) routine.op("ldr r{}, [weights], #4", 4 + word);
  routine.push(form.stored == Stored::bias ? "r4-r6" : "r4", form.scale_words());
}

void write_rescale(Routine& routine, const RescaleForm& form, std::span<const std::string> sums,
                   int scale_bits, int offset_bytes, int frame_at, bool has_scale) {
  const auto load = [&](const char* name, int word) {
    if (form.stored != Stored::bias || word == 0) {
      routine.op("ldr {}, [weights, #{}]", name, offset_bytes + 4 * word);
    } else if (!has_scale) {
      routine.op("ldr {}, [sp, #{}]", name, frame_at + 4 * (word - 1));
    }
  };
  const auto load_factors = [&] {
    load("fraction", 1);
    load("addend", 2);
  };
  if (form.stored == Stored::two_words) {
    load("shifts", 0);
    load("fraction", 1);
    routine.op("ldr addend, [sp, #{}]", frame_at);
    // These are half as long if they set the flags, and a Cortex-M4's tiles only just fit its cache.
    const char* const flags = routine.core() == timing::Core::m4 ? "s" : "";
    routine.op("asr{} bias, shifts, #7", flags);
    routine.op("lsl{} addend, addend, shifts", flags);
  } else {
    load("bias", 0);
    if (!form.corrects) load_factors();
    load("shifts", 3);
  }
  for (int pixel = 0; form.corrects && pixel < std::ssize(sums); ++pixel)
    routine.op("ldr {}, [sp, #{}]", pixel == 0 ? "fraction" : "addend", frame_at + 4 * pixel);
  write_bias(routine, sums, scale_bits);
  if (form.corrects) {
    routine.op("sbfx spare, shifts, #16, #11");
    for (int pixel = 0; pixel < std::ssize(sums); ++pixel)
      routine.op("mls {0}, spare, {1}, {0}", sums[pixel], pixel == 0 ? "fraction" : "addend");
    load_factors();
  }
  write_scaling(routine, form, sums);
}

int32_t clamp_offset(Clamp clamp) {
  if (clamp == Clamp{}) return 0;
  return clamp.min == -128 ? 255 - clamp.max : -clamp.min;
}

// Each limit that is not int8's own is slid onto an end of USAT's range.
void write_clamp(Routine& routine, Clamp clamp, const std::string& value, bool halves) {
  int32_t offset = clamp_offset(clamp);
  routine.op("{0}sat {1}, #8, {1}{2}", clamp == Clamp{} ? 's' : 'u', value, halves ? ", asr #1" : "");
  if (clamp == Clamp{}) return;
  const bool both_limits = clamp.min != -128 && clamp.max != 127;
  if (both_limits) {
    routine.add_constant(value, value, 255 - clamp.max - offset);
    routine.op("usat {0}, #8, {0}", value);
    offset = 255 - clamp.max;
  }
  routine.add_constant(value, value, -offset);
  if (!both_limits) routine.op("ssat {0}, #8, {0}", value);
}

}  // namespace snugc::dsp

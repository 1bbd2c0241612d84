#include "kernels/dsp/built_in.h"

#include "kernels/dsp/rescale.h"

namespace snugc::dsp {
namespace {

bool only_saturates(const Narrowing& narrowing) { return narrowing.is_wide() || narrowing.clamp == Clamp{}; }

}  // namespace

std::array<int32_t, 2> narrowing_constants(const Narrowing& narrowing) {
  const auto [fraction, exponent] = narrowing.multiplier;
  const int32_t zero_point =
      narrowing.zero_point + (only_saturates(narrowing) ? 0 : clamp_offset(narrowing.clamp));
  return {static_cast<int32_t>(int64_t{2} * fraction), exponent < 0 ? 2 * zero_point + 1 : zero_point};
}

void prepare_narrowing(Routine& r, const Narrowing& narrowing) {
  const auto [factor, addend] = narrowing_constants(narrowing);
  r.set_constant("factor", factor);
  if (addend != 0) r.set_constant("addend", addend);
}

// Twice a fraction of 1/2 or more has lost 2^32 as a signed word, so the sum itself is added. All but the
// last bit of the shift comes before the addend, which then cannot overflow.
void write_narrowing(Routine& r, const Narrowing& narrowing, std::span<const std::string> sums) {
  const auto [fraction, exponent] = narrowing.multiplier;
  const int32_t addend = narrowing_constants(narrowing)[1];
  for (const std::string& sum : sums) {
    if (exponent > 0) r.op("lsl {0}, {0}, #{1}", sum, exponent);
    fraction >= 1 << 30 ? r.op("smmlar {0}, {0}, factor, {0}", sum) : r.op("smmulr {0}, {0}, factor", sum);
    if (exponent < 0 && narrowing.keeps_negatives()) r.op("add {0}, {0}, {0}, asr #31", sum);
    if (exponent < -1) {
      r.op("add {0}, addend, {0}, asr #{1}", sum, -exponent - 1);
    } else if (addend != 0) {
      r.op("qadd {0}, {0}, addend", sum);
    }
    if (only_saturates(narrowing)) {
      r.op("ssat {0}, #{1}, {0}{2}", sum, narrowing.is_wide() ? 16 : 8, exponent < 0 ? ", asr #1" : "");
      continue;
    }
    if (exponent < 0) r.op("asr {0}, {0}, #1", sum);
    write_clamp(r, narrowing.clamp, sum);
  }
}

void write_steps(Routine& r, int64_t count, int round_steps, int label, std::string_view counter,
                 const std::function<void(int steps, bool are_first)>& write) {
  if (count == 0) return;
  const int64_t rounds = (count - 1) / round_steps;
  write(static_cast<int>(count - rounds * round_steps), true);
  if (rounds == 1) write(round_steps, false);
  if (rounds <= 1) return;
  r.set_constant(counter, rounds);
  r.loop(label, rounds, [&] {
    write(round_steps, false);
    r.op("subs {0}, {0}, #1", counter);
    r.op("bne {}b", label);
  });
}

SourceRef finished(Routine& r, std::string_view header) {
  r.name_by_content();
  return r.source({"dsp/cpu", header});
}

}  // namespace snugc::dsp

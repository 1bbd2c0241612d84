// A step multiplies eight inputs by eight weights, which widen as they are loaded. VMLADAVA sums into any of
// the eight even registers, and VMLALDAVA into a pair. A depthwise tile has its sums in vectors instead: one
// for the even channels of eight, and one for the odd.
#include <algorithm>

#include "base/integers.h"
#include "kernels/helium/s16.h"

namespace snugc::helium {
namespace {

using s16::Factor;
using s16::sum_name;
using s16::Tiling;
using s16::value_bytes;

constexpr int step = 8;
constexpr int lanes = 4;
constexpr int longest_offset_bytes = 128;  // of a load of bytes

// A short step loads zeros beyond its inputs, so what follows its weights is harmless.
void write_step(Routine& r, const Tiling& tiling, int pixels, int64_t values) {
  const bool is_short = values < step;
  const char* load = is_short ? "vldrbt.8" : "vldrb.8";
  if (is_short) r.op("{}", pixels == 2 ? "vpstt" : "vpst");
  if (pixels == 2) {
    tiling.input_step_bytes < longest_offset_bytes
        ? r.op("{} q1, [input, #{}]", load, tiling.input_step_bytes)
        : r.op("{} q1, [second], #{}", load, values * value_bytes);
  }
  r.op("{} q0, [input], #{}", load, values * value_bytes);
  for (int channel = 0; channel < tiling.channels; ++channel) {
    const int vector = 2 + channel % 2;
    r.op("vldrb.s16 q{}, [weights], #{}", vector, round_up(values, word_bytes));
    for (int pixel = pixels - 1; pixel >= 0; --pixel)
      r.op("vmla{}dava.s16 {}, q{}, q{}", tiling.is_wide ? "l" : "", sum_name(tiling, pixel, channel), pixel,
           vector);
  }
}

int64_t write_taps(Routine& r, const Tiling& tiling) {
  for (int64_t tap = 0; tap < tiling.depth; ++tap) {
    if (tap > 0) r.add_constant("input", "input", tiling.tap_bytes);
    for (int half = 0; half < tiling.channels / step; ++half) {
      r.op("vldrb.8 q4, [input, #{}]", half * vector_bytes);
      r.op("vldrb.s16 q5, [weights], #{}", step);
      r.op("vmullb.s16 q6, q4, q5");
      r.op("vmullt.s16 q7, q4, q5");
      r.op("vadd.i32 q{0}, q{0}, q6", 2 * half);
      r.op("vadd.i32 q{0}, q{0}, q7", 2 * half + 1);
    }
  }
  return (tiling.depth - 1) * tiling.tap_bytes;
}

// For vectors of the same channels. The zero point is in t0.
void write_rescale(Routine& r, const Tiling& tiling, const Vectors& sums, std::string_view factor,
                   std::string_view spare) {
  const bool rounds_once = tiling.ending == Tiling::Ending::rounds_once;
  r.op("vldrw.32 {}, [weights], #16", factor);
  for (const std::string_view sum : sums)
    r.op("vq{0}dmulh.s32 {1}, {1}, {2}", rounds_once ? "" : "r", sum, factor);
  if (!rounds_once && !tiling.limits.hides_negatives()) {
    for (const std::string_view sum : sums) {
      r.op("vshr.s32 {}, {}, #31", spare, sum);
      r.op("vadd.i32 {0}, {0}, {1}", sum, spare);
    }
  }
  r.op("vldrw.32 {}, [weights], #16", spare);
  for (const std::string_view sum : sums) {
    r.op("vrshl.s32 {0}, {0}, {1}", sum, spare);
    if (tiling.limits.zero_point != 0) r.op("vadd.i32 {0}, {0}, t0", sum);
  }
}

void write_depthwise_results(Routine& r, const Tiling& tiling) {
  const Vectors sums = {"q0", "q1", "q2", "q3"};
  const size_t halves = tiling.channels / step;
  for (size_t index = 0; index < 2 * halves; ++index)
    write_rescale(r, tiling, {sums[index]}, index % 2 == 0 ? "q4" : "q6", index % 2 == 0 ? "q5" : "q7");
  for (size_t half = 0; half < halves; ++half) {
    r.op("vqmovnb.s32 {0}, {0}", sums[2 * half]);
    r.op("vqmovnt.s32 {}, {}", sums[2 * half], sums[2 * half + 1]);
  }
  write_s16_clamp(r, tiling.limits, "q4", "input", halves == 2 ? Vectors{"q0", "q2"} : Vectors{"q0"});
  for (size_t half = 0; half < halves; ++half)
    r.op("vstrb.8 {}, [output, #{}]", sums[2 * half], half * vector_bytes);
}

// Up to four channels from `first` on, of each pixel. A store that narrows needs its alignment.
void write_conv_results(Routine& r, const Tiling& tiling, int pixels, int first) {
  const Vectors vectors = pixels == 2 ? Vectors{"q0", "q1"} : Vectors{"q0"};
  const int count = std::min(tiling.channels - first, lanes);
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const auto sum = [&](int lane) { return sum_name(tiling, pixel, first + std::min(lane, count - 1)); };
    r.op("vmov q{0}[2], q{0}[0], {1}, {2}", pixel, sum(0), sum(2));
    r.op("vmov q{0}[3], q{0}[1], {1}, {2}", pixel, sum(1), sum(3));
  }
  write_rescale(r, tiling, vectors, "q2", "q3");
  for (const std::string_view vector : vectors) r.op("vqmovnb.s32 {0}, {0}", vector);
  write_s16_clamp(r, tiling.limits, "q2", "input", vectors);
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const int64_t offset_bytes = pixel * tiling.output_step_bytes + int64_t{first} * value_bytes;
    if (count < lanes || !tiling.has_aligned_output) {
      for (int lane = 0; lane < count; ++lane) {
        const std::string sum = sum_name(tiling, pixel, first + lane);
        r.op("vmov.32 {}, q{}[{}]", sum, pixel, lane);
        s16::write_store(r, sum, offset_bytes + int64_t{lane} * value_bytes, "input");
      }
    } else if (offset_bytes < int64_t{longest_offset_bytes} * value_bytes) {
      r.op("vstrh.32 q{}, [output, #{}]", pixel, offset_bytes);
    } else {
      r.add_constant("input", "output", offset_bytes);
      r.op("vstrh.32 q{}, [input]", pixel);
    }
  }
}

class Dialect : public s16::TileDialect {
 public:
  std::string name() const override { return "helium"; }
  int step_values() const override { return step; }

  int tile_channels(const Tiling& tiling, int64_t most) const override {
    if (tiling.is_depthwise) {
      if (tiling.is_wide || most < step) return 0;
      // Two vectors share the hops, which is worth an overlap of a sixth.
      return most >= vector_bytes && 5 * round_up(most, vector_bytes) <= 6 * round_up(most, step) ? 2 * step
                                                                                                  : step;
    }
    const int sums = (tiling.is_wide ? 4 : 8) / (tiling.has_pairs ? 2 : 1);
    // Eight channels save a sixteenth of the loads of four, which an overlap must not give back.
    const bool prefers_four = sums == 8 && most % 8 != 0 && most < 64;
    return static_cast<int>(std::min<int64_t>(prefers_four ? lanes : sums, most));
  }

  int channel_at(const Tiling& tiling, int lane) const override {
    return tiling.is_depthwise ? lane / step * step + lane % lanes * 2 + lane / lanes % 2 : lane;
  }

  // For each four channels, their fractions and then their shifts.
  std::vector<int32_t> pack_factors(const Tiling& /*tiling*/,
                                    std::span<const Factor> factors) const override {
    std::vector<int32_t> words(2 * round_up(std::ssize(factors), lanes));
    for (size_t index = 0; index < factors.size(); ++index) {
      const size_t at = index + index / lanes * lanes;
      words[at] = factors[index].fraction;
      words[at + lanes] = -factors[index].shift;
    }
    return words;
  }

  // Loads that widen and stores that narrow take a pointer below r8.
  s16::TileRegisters registers(const Tiling& tiling) const override {
    constexpr int lr = thumb::link_register;
    if (tiling.is_wide) return {6, 7, 11, 11, {12, lr, 6, 10}, {0, 2, 4, 8}};
    if (tiling.is_depthwise) return {1, 7, 4, 5, {3, 2}, {}, 4};
    return {1, 7, 11, 5, {3, 9}, {0, 2, 4, 6, 8, 10, 12, lr}};
  }

  void write_entry(Routine& r, const Tiling& tiling) const override {
    if (tiling.is_depthwise) return;
    r.name_register("second", tiling.is_wide ? 10 : 5);
    if (tiling.depth % step == 0) return;
    r.comment("For the last step of each run.");
    r.op("movs r0, #{}", tiling.depth % step);
    r.op("vctp.16 r0");
  }

  void write_biases(Routine& r, const Tiling& tiling, int pixels) const override {
    if (!tiling.is_depthwise) return TileDialect::write_biases(r, tiling, pixels);
    for (int vector = 0; vector < tiling.channels / lanes; ++vector)
      r.op("vldrw.32 q{}, [weights], #16", vector);
  }

  int64_t write_run(Routine& r, const Tiling& tiling, int pixels) const override {
    if (tiling.is_depthwise) return write_taps(r, tiling);
    const auto write_values = [&](int64_t values) {
      for (int64_t at = 0; at < values; at += step)
        write_step(r, tiling, pixels, std::min<int64_t>(values - at, step));
    };
    if (pixels == 2 && tiling.input_step_bytes >= longest_offset_bytes)
      r.add_constant("second", "input", tiling.input_step_bytes);
    const int64_t steps = tiling.depth / step, most = pixels == 2 ? 12 : 6;
    const int64_t pass_values = step * s16::steps_in_pass(steps, most);
    const int64_t passes = steps > most && tiling.depth >= 2 * pass_values ? tiling.depth / pass_values : 0;
    if (passes > 0) {
      r.set_constant("t0", passes);
      r.loop(inner_label, passes, [&] {
        write_values(pass_values);
        r.op("subs t0, #1");
        r.op("bne {}b", inner_label);
      });
    }
    write_values(tiling.depth - passes * pass_values);
    return tiling.depth * value_bytes;
  }

  void write_results(Routine& r, const Tiling& tiling, int pixels) const override {
    if (tiling.limits.zero_point != 0) r.set_constant("t0", tiling.limits.zero_point);
    if (tiling.is_depthwise) return write_depthwise_results(r, tiling);
    for (int first = 0; first < tiling.channels; first += lanes) write_conv_results(r, tiling, pixels, first);
  }
};

}  // namespace

void write_s16_clamp(Routine& r, const s16::Limits& limits, std::string_view spare, std::string_view scalar,
                     const Vectors& values) {
  const auto limit = [&](std::string_view instruction, int32_t bound) {
    if (bound == 0) {
      r.op("vmov.i16 {}, #0", spare);
    } else {
      r.set_constant(scalar, bound & 0xffff);
      r.op("vdup.16 {}, {}", spare, scalar);
    }
    for (const std::string_view value : values) r.op("{0} {1}, {1}, {2}", instruction, value, spare);
  };
  if (limits.min > INT16_MIN) limit("vmax.s16", limits.min);
  if (limits.max < INT16_MAX) limit("vmin.s16", limits.max);
}

const s16::TileDialect& s16_tiles() {
  static const Dialect dialect;
  return dialect;
}

}  // namespace snugc::helium

// Inputs are already half-words, so only weights are unpacked. A word of them is 0, 2, 1, 3, which SXTB16
// turns into the pairs 0, 1 and 2, 3. Loads are of single words: they chain, and need no alignment.
#include <algorithm>

#include "base/integers.h"
#include "kernels/dsp/s16.h"

namespace snugc::dsp {
namespace {

using s16::Factor;
using s16::sum_name;
using s16::Tiling;
using s16::value_bytes;
using thumb::Routine;

constexpr int step = 4;
constexpr std::array<std::array<const char*, 2>, 2> inputs = {{{"t0", "t1"}, {"t2", "t3"}}};
constexpr std::array packed = {"t4", "t5", "t2", "t3"};  // a tile of more than two channels has one pixel
constexpr const char* unpacked = "t6";

// Addresses for loads that walk through some bytes. The first moves the pointer past them all.
class Walk {
 public:
  Walk(const char* pointer, int64_t bytes) : pointer_(pointer), bytes_(bytes) {}

  std::string at(int64_t offset_bytes) {
    if (std::exchange(has_moved_, true)) return fmt::format("[{}, #{}]", pointer_, offset_bytes - bytes_);
    return fmt::format("[{}], #{}", pointer_, bytes_);
  }

 private:
  const char* pointer_;
  int64_t bytes_;
  bool has_moved_ = false;
};

int64_t split_word_cycles(timing::Core core) {
  thumb::Line load = thumb::describe("ldr", "r0, [r1]", "r0, [r1]", false);
  const int aligned = timing::Pipeline(core).execute(load.instruction, load.event);
  load.event.first_address = value_bytes;
  return timing::Pipeline(core).execute(load.instruction, load.event) - aligned;
}

// A lone value gets a zero beside it.
void load_pair(Routine& r, const char* to, int64_t values, const std::string& from) {
  r.op("ldr{} {}, {}", values > 1 ? "" : "h", to, from);
}

// With an odd number of channels, every other run has its words split.
void count_split_words(Routine& r, const Tiling& tiling, int pixels) {
  const int64_t words =
      tiling.is_depthwise ? tiling.depth * (tiling.channels / 2) : tiling.depth / 2 * pixels;
  if (!tiling.has_aligned_input) r.count({.cycles = words * split_word_cycles(r.core()) / 2});
}

void unpack(Routine& r, const char* word, int half) {
  half == 0 ? r.op("sxtb16 {}, {}", unpacked, word) : r.op("sxtb16 {0}, {0}, ror #8", word);
}

void write_values(Routine& r, const Tiling& tiling, int pixels, int64_t values) {
  Walk input("input", values * value_bytes), weights("weights", round_up(values, step) * tiling.channels);
  for (int64_t at = 0; at < values; at += step) {
    const int halves = values - at > 2 ? 2 : 1;
    for (int pixel = 0; pixel < pixels; ++pixel) {
      for (int half = 0; half < halves; ++half) {
        const int64_t first = at + int64_t{2} * half;
        load_pair(r, inputs.at(pixel).at(half), values - first,
                  input.at(pixel * tiling.input_step_bytes + first * value_bytes));
      }
    }
    for (int channel = 0; channel < tiling.channels; ++channel)
      r.op("ldr {}, {}", packed.at(channel), weights.at(at * tiling.channels + int64_t{channel} * step));
    for (int channel = 0; channel < tiling.channels; ++channel) {
      for (int half = 0; half < halves; ++half) {
        unpack(r, packed.at(channel), half);
        const char* pair = half == 0 ? unpacked : packed.at(channel);
        for (int pixel = 0; pixel < pixels; ++pixel) {
          const std::string sum = sum_name(tiling, pixel, channel);
          tiling.is_wide ? r.op("smlald {}, {}, {}", sum, inputs.at(pixel).at(half), pair)
                         : r.op("smlad {0}, {1}, {2}, {0}", sum, inputs.at(pixel).at(half), pair);
        }
      }
    }
  }
}

void write_taps(Routine& r, const Tiling& tiling) {
  Walk weights("weights", tiling.depth * step);
  for (int64_t tap = 0; tap < tiling.depth; ++tap) {
    const auto& pairs = inputs.at(tap % 2);
    const char* word = packed.at(tap % 2);
    for (int channel = 0; channel < tiling.channels; channel += 2) {
      load_pair(r, pairs.at(channel / 2), tiling.channels - channel,
                fmt::format("[input, #{}]", tap * tiling.tap_bytes + int64_t{channel} * value_bytes));
    }
    r.op("ldr {}, {}", word, weights.at(tap * step));
    for (int channel = 0; channel < tiling.channels; ++channel) {
      if (channel % 2 == 0) unpack(r, word, channel / 2);
      const std::string sum = sum_name(tiling, 0, channel);
      const char *halves = channel % 2 == 0 ? "bb" : "tt", *pair = channel < 2 ? unpacked : word;
      tiling.is_wide ? r.op("smlal{} {}, {}, {}", halves, sum, pairs.at(channel / 2), pair)
                     : r.op("smla{0} {1}, {2}, {3}, {1}", halves, sum, pairs.at(channel / 2), pair);
    }
  }
}

class Dialect : public s16::TileDialect {
 public:
  std::string name() const override { return "dsp"; }
  int step_values() const override { return step; }
  std::array<int, 4> word_order() const override { return {0, 2, 1, 3}; }
  int64_t most_offset_bytes() const override { return 4088; }

  int tile_channels(const Tiling& tiling, int64_t most) const override {
    return static_cast<int>(
        std::min<int64_t>(4 / (tiling.is_wide ? 2 : 1) / (tiling.has_pairs ? 2 : 1), most));
  }

  // To round once: the fraction, half of what the shift divides by, and the shift that SMMLA leaves to do.
  // To round twice: twice the fraction, less 2^32, and the shift up to its last bit.
  std::vector<int32_t> pack_factors(const Tiling& tiling, std::span<const Factor> factors) const override {
    std::vector<int32_t> words;
    for (const auto& [fraction, shift] : factors) {
      if (tiling.ending == Tiling::Ending::rounds_once) {
        words.insert(words.end(), {fraction, 1 << (shift - 2), shift - 1});
      } else {
        words.insert(words.end(), {static_cast<int32_t>(2U * fraction), fraction == 0 ? 31 : shift - 1});
      }
    }
    return words;
  }

  s16::TileRegisters registers(const Tiling& tiling) const override {
    return {.input = 10,
            .weights = 11,
            .hop = 12,
            .output = 12,
            .temporaries = {4, 5, 6, 7, 8, 9, thumb::link_register},
            .sums = tiling.is_wide ? std::vector{0, 2} : std::vector{0, 1, 2, 3}};
  }

  // A pass fits well within the 1 KiB that some flashes cache. No register is left to count them.
  int64_t write_run(Routine& r, const Tiling& tiling, int pixels) const override {
    count_split_words(r, tiling, pixels);
    if (tiling.is_depthwise) {
      write_taps(r, tiling);
      return 0;
    }
    const int64_t steps = tiling.depth / step, most = pixels == 2 ? 8 : 6;
    const int64_t pass_values = steps > most ? step * s16::steps_in_pass(steps, most) : 0;
    const int64_t passes = pass_values > 0 ? tiling.depth / pass_values : 0;
    if (passes > 1) {
      r.add_constant("t0", "input", passes * pass_values * value_bytes);
      r.op("str t0, [sp, #{}]", spare_at);
      r.loop(inner_label, passes, [&] {
        write_values(r, tiling, pixels, pass_values);
        r.op("ldr t0, [sp, #{}]", spare_at);
        r.op("cmp input, t0");
        r.op("bne {}b", inner_label);
      });
    }
    write_values(r, tiling, pixels, tiling.depth - (passes > 1 ? passes * pass_values : 0));
    return tiling.depth * value_bytes;
  }

  void write_results(Routine& r, const Tiling& tiling, int pixels) const override {
    const bool rounds_once = tiling.ending == Tiling::Ending::rounds_once;
    const int64_t factor_bytes = rounds_once ? 12 : 8;
    Walk weights("weights", factor_bytes * tiling.channels);
    for (int channel = 0; channel < tiling.channels; ++channel) {
      const auto [fraction, addend, shift] =
          channel % 2 == 0 ? std::array{"t2", "t3", "t4"} : std::array{"t5", "t6", "input"};
      r.op("ldr {}, {}", fraction, weights.at(channel * factor_bytes));
      if (rounds_once) r.op("ldr {}, {}", addend, weights.at(channel * factor_bytes + 4));
      r.op("ldr {}, {}", shift, weights.at((channel + 1) * factor_bytes - 4));
      for (int pixel = 0; pixel < pixels; ++pixel) {
        const std::string sum = sum_name(tiling, pixel, channel);
        if (rounds_once) {
          r.op("smmla {0}, {0}, {1}, {2}", sum, fraction, addend);
          r.op("asr {0}, {0}, {1}", sum, shift);
        } else {
          r.op("smmlar {0}, {0}, {1}, {0}", sum, fraction);
          if (!tiling.limits.hides_negatives()) r.op("add {0}, {0}, {0}, asr #31", sum);
          r.op("asr {0}, {0}, {1}", sum, shift);
          r.op("sub {0}, {0}, {0}, asr #1", sum);
        }
        write_limits(r, tiling.limits, sum, "t0", true);
        s16::write_store(r, sum, pixel * tiling.output_step_bytes + int64_t{channel} * value_bytes, "t0");
      }
    }
  }
};

}  // namespace

const s16::TileDialect& s16_tiles() {
  static const Dialect dialect;
  return dialect;
}

}  // namespace snugc::dsp

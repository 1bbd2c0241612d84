// VMLADAVA sums only into even registers, so a tile takes all eight of them: r0, r2, r4 and r6 for the first
// pixel, and r8, r10, r12 and lr for the second. A lone pixel gives that second half to the next four
// channels, if the channels come in eights.
#include <algorithm>
#include <array>
#include <tuple>

#include "base/integers.h"
#include "base/memo.h"
#include "kernels/helium/tiles.h"

namespace snugc::helium {
namespace {

constexpr int longest_offset_bytes = 128;  // of a vector's load or store
constexpr int longest_unrolled_depth = 128;
constexpr int most_unrolled_steps = 9;
constexpr std::array first_sums = {"r0", "r2", "r4", "r6"};
constexpr std::array second_sums = {"r8", "r10", "r12", "lr"};

// The arguments, as they are pushed.
enum Frame { input_at = 0, table_end_at = 4, weights_at = 8, pixels_at = 12 };

// The sums of both pixels' inputs come before them.
int offset_of(Frame place, const Tiling& tiling) { return place + (tiling.corrects ? 8 : 0); }

enum Label { next_pair = 1, next_tile, next_taps, next_pass, next_pointers, last_pixel, done };

// The most taps that divide the window and keep the loop short.
int unrolled_taps(const Tiling& tiling) {
  for (int64_t taps = most_unrolled_steps / ceil_div(tiling.depth, vector_bytes); taps > 1; --taps) {
    if (tiling.taps % taps == 0) return static_cast<int>(taps);
  }
  return 1;
}

// Writes the loop over every channel of one pixel or two.
class Pass {
 public:
  Pass(Routine& routine, const Tiling& tiling, int pixels) : r_(routine), tiling_(tiling), pixels_(pixels) {}

  void write() {
    r_.op("ldr weights, [sp, #{}]", offset_of(weights_at, tiling_));
    r_.set_constant("left", tiling_.channels);
    if (tiling_.taps == 0) point_at_second();
    if (tiling_.corrects) write_totals();
    r_.loop(next_tile, ceil_div(tiling_.channels, tile_channels) / tiles_, [&] { write_tile(); });
  }

  // Predicates the last step along the depth.
  void set_tail() {
    if (tail_bytes_ == 0) return;
    r_.op("movs r0, #{}", tail_bytes_);
    r_.op("vctp.8 r0");
  }

 private:
  void write_totals() {
    r_.comment("The sum of each pixel's inputs corrects for the weights' zero points.");
    if (is_ragged_) set_tail();
    r_.op("mov r0, #0");
    r_.op("mov r8, #0");
    is_totalling_ = true;
    tiling_.taps > 0 ? write_taps() : write_depth();
    is_totalling_ = false;
    r_.op("strd r0, r8, [sp]");
  }

  void write_corrections() {
    r_.op("ldrd r0, r2, [sp]");
    r_.op("vldrw.32 q2, [weights], #16");
    r_.op("vmla.s32 q0, q2, r0");
    if (pixels_ == 2) r_.op("vmla.s32 q1, q2, r2");
    if (tiles_ == 1) return;
    r_.op("vldrw.32 q3, [next_weights], #16");
    r_.op("vmla.s32 q1, q3, r0");
  }

  void write_tile() {
    if (is_ragged_) set_tail();
    r_.comment("The sums start as the biases.");
    if (pixels_ == 2) {
      r_.op("ldrd r8, r10, [weights]");
      r_.op("ldrd r12, lr, [weights, #8]");
    } else if (tiles_ == 2) {
      r_.add_constant("next_weights", "weights", tile_bytes(tiling_));
      r_.op("ldrd r12, lr, [next_weights, #8]");
      r_.op("ldrd r8, r10, [next_weights], #16");
    }
    r_.op("ldrd r4, r6, [weights, #8]");
    r_.op("ldrd r0, r2, [weights], #16");
    tiling_.taps > 0 ? write_taps() : write_depth();
    write_results();
    r_.op("subs left, #{}", tile_channels * tiles_);
    r_.op("bgt {}b", int{next_tile});
  }

  // A short step loads zeros beyond its inputs, so what follows its weights is harmless.
  void write_step(int bytes, const std::string& first, const std::string& second) {
    if (bytes < vector_bytes) {
      r_.op("{}", pixels_ == 2 ? "vpstt" : "vpst");
      if (pixels_ == 2) r_.op("vldrbt.8 q1, {}", second);
      r_.op("vldrbt.8 q0, {}", first);
    } else {
      r_.op("vldrb.8 q0, {}", first);
    }
    if (is_totalling_) {
      r_.op("vaddva.s8 r0, q0");
      if (pixels_ == 2 && bytes == vector_bytes) r_.op("vldrb.8 q1, {}", second);
      if (pixels_ == 2) r_.op("vaddva.s8 r8, q1");
      return;
    }
    for (int channel = 0; channel < tile_channels; ++channel) {
      const int vector = 2 + channel % 2;
      r_.op("vldrb.8 q{}, [weights], #{}", vector, round_up(bytes, 4));
      r_.op("vmladava.s8 {}, q0, q{}", first_sums.at(channel), vector);
      if (pixels_ == 2) {
        if (channel == 0 && bytes == vector_bytes) r_.op("vldrb.8 q1, {}", second);
        r_.op("vmladava.s8 {}, q1, q{}", second_sums.at(channel), vector);
      } else if (tiles_ == 2) {
        r_.op("vldrb.8 q1, [next_weights], #{}", round_up(bytes, 4));
        r_.op("vmladava.s8 {}, q0, q1", second_sums.at(channel));
      }
    }
  }

  // These leave the input pointers where they are.
  void write_steps(int bytes, const char* second, int64_t second_offset_bytes) {
    for (int at = 0; at < bytes; at += vector_bytes) {
      write_step(std::min(bytes - at, vector_bytes), fmt::format("[first, #{}]", at),
                 fmt::format("[{}, #{}]", second, at + second_offset_bytes));
    }
  }

  void write_depth() {
    const int depth = tiling_.depth, pass_bytes = longest_unrolled_depth / pixels_;
    if (depth <= longest_unrolled_depth)
      return is_near_ ? write_steps(depth, "first", tiling_.input_step_bytes)
                      : write_steps(depth, "second", 0);
    r_.set_constant("passes", depth / pass_bytes);
    r_.loop(next_pass, depth / pass_bytes, [&] {
      for (int at = 0; at < pass_bytes; at += vector_bytes)
        write_step(vector_bytes, "[first], #16", "[second], #16");
      r_.op("subs passes, #1");
      r_.op("bne {}b", int{next_pass});
    });
    write_steps(depth % pass_bytes, "second", 0);
    if (tiling_.taps > 0) return;
    r_.add_constant("first", "first", depth % pass_bytes - depth);
    if (pixels_ == 2) r_.add_constant("second", "second", depth % pass_bytes - depth);
  }

  void point_at_second() {
    if (pixels_ == 2 && !is_near_) r_.add_constant("second", "first", tiling_.input_step_bytes);
  }

  void write_taps() {
    const bool counts_passes = tiling_.depth > longest_unrolled_depth;
    const auto write_tap = [&] {
      r_.op("ldr first, [table], #4");
      point_at_second();
      if (counts_passes) r_.push("table", 1);
      write_depth();
      if (counts_passes) r_.pop("table", 1);
    };
    // Taps are written out, so that the loads of one can move in among the products of the one before.
    const int unrolled = unrolled_taps(tiling_);
    const auto write_unrolled = [&] {
      for (int tap = 0; tap < unrolled; ++tap) write_tap();
    };
    r_.op("ldr table, [sp, #{}]", offset_of(input_at, tiling_));
    if (unrolled == tiling_.taps) return write_unrolled();
    r_.loop(next_taps, tiling_.taps / unrolled, [&] {
      write_unrolled();
      r_.op("ldr first, [sp, #{}]", offset_of(table_end_at, tiling_));
      r_.op("cmp table, first");
      r_.op("bne {}b", int{next_taps});
    });
  }

  void write_store(const char* vector, const std::string& to) {
    if (is_ragged_) r_.op("vpst");
    r_.op("vstrb{}.32 {}, {}", is_ragged_ ? "t" : "", vector, to);
  }

  void write_results() {
    const Rescaling& rescaling = tiling_.rescaling;
    const Vectors vectors = pixels_ * tiles_ == 2 ? Vectors{"q0", "q1"} : Vectors{"q0"};
    r_.comment("Rescale, narrow and store them.");
    if (is_ragged_) r_.op("vctp.32 left");
    for (size_t index = 0; index < vectors.size(); ++index) {
      const auto& sums = index == 0 ? first_sums : second_sums;
      r_.op("vmov {0}[2], {0}[0], {1}, {2}", vectors[index], sums[0], sums[2]);
      r_.op("vmov {0}[3], {0}[1], {1}, {2}", vectors[index], sums[1], sums[3]);
    }
    if (tiling_.corrects) write_corrections();
    if (!rescaling.is_learned && !rescaling.built_in) r_.op("mov r0, #{}", rescaling.zero_point);
    const bool has_two_scales = tiles_ == 2 && !rescaling.built_in;
    write_rescale(r_, rescaling, {"weights", "r0", "q2", "q3"}, has_two_scales ? Vectors{"q0"} : vectors);
    if (has_two_scales) write_rescale(r_, rescaling, {"next_weights", "r0", "q2", "q3"}, {"q1"});
    if (tiles_ == 2) r_.op("mov weights, next_weights");
    for (const std::string_view vector : vectors) {
      r_.op("vqmovnb.s32 {0}, {0}", vector);
      r_.op("vqmovnb.s16 {0}, {0}", vector);
    }
    write_clamp(r_, rescaling, {"weights", "r0", "q2"}, vectors);
    if (const int second_bytes = tiles_ == 2 ? tile_channels : tiling_.output_step_bytes;
        vectors.size() == 2) {
      if (second_bytes >= longest_offset_bytes) r_.add_constant("r0", "output", second_bytes);
      write_store("q1",
                  second_bytes < longest_offset_bytes ? fmt::format("[output, #{}]", second_bytes) : "[r0]");
    }
    write_store("q0", fmt::format("[output], #{}", tile_channels * tiles_));
  }

  Routine& r_;
  const Tiling& tiling_;
  int pixels_;
  bool is_totalling_ = false;
  int tiles_ = pixels_ == 1 && tiling_.channels % (2 * tile_channels) == 0 ? 2 : 1;
  int tail_bytes_ = tiling_.depth % vector_bytes;
  bool is_ragged_ = tiling_.channels % tile_channels != 0;
  // One pointer reaches both pixels.
  bool is_near_ = tiling_.input_step_bytes + int64_t{tiling_.depth - 1} / vector_bytes * vector_bytes <
                  longest_offset_bytes;
};

void advance_table(Routine& r, const Tiling& tiling) {
  r.op("ldr table, [sp, #{}]", offset_of(input_at, tiling));
  r.set_constant("r0", 2 * tiling.input_step_bytes);
  r.set_constant("lr", tiling.taps);
  r.op("dlstp.32 lr, lr");
  r.loop(next_pointers, ceil_div(tiling.taps, 4), [&] {
    r.op("vldrw.32 q0, [table]");
    r.op("vadd.i32 q0, q0, r0");
    r.op("vstrw.32 q0, [table], #16");
    r.op("letp lr, {}b", int{next_pointers});
  });
}

PixelRoutine write_routine(const Prices& prices, const Tiling& tiling) {
  Routine r(prices,
            fmt::format("snug_conv_{}x{}_to_{}", std::max(tiling.taps, 1), tiling.depth, tiling.channels),
            "snug_routine", "Two pixels by four channels at a time, with a sum in each even register.");
  for (const auto& [name, number] : {std::pair("first", 1),
                                     {"second", 3},
                                     {"next_weights", 3},
                                     {"output", 5},
                                     {"weights", 7},
                                     {"left", 9},
                                     {"table", 11},
                                     {"passes", 11}})
    r.name_register(name, number);
  Pass pair(r, tiling, 2);
  r.enter(0, 11);
  if (tiling.corrects) r.reserve(8);
  r.op("mov output, r1");
  if (tiling.taps > 0) {
    r.add_constant("r0", "r0", int64_t{4} * tiling.taps);
    r.op("str r0, [sp, #{}]", offset_of(table_end_at, tiling));
  } else {
    r.op("mov first, r0");
  }
  pair.set_tail();
  r.op("subs r0, r3, #2");
  r.op("blt {}f", int{last_pixel});
  const Work two = r.loop(next_pair, 0, [&] {
    r.op("str r0, [sp, #{}]", offset_of(pixels_at, tiling));
    pair.write();
    r.add_constant("output", "output",
                   int64_t{2} * tiling.output_step_bytes - round_up(tiling.channels, tile_channels));
    tiling.taps > 0 ? advance_table(r, tiling)
                    : r.add_constant("first", "first", 2 * tiling.input_step_bytes);
    r.op("ldr r0, [sp, #{}]", offset_of(pixels_at, tiling));
    r.op("subs r0, #2");
    r.op("bge {}b", int{next_pair});
  });
  r.label(last_pixel);
  r.op("tst r0, #1");
  r.op("beq {}f", int{done});
  const Work one = r.times(0, [&] { Pass(r, tiling, 1).write(); });
  r.label(done);
  r.leave();
  return {finished(r, "helium/routine"),
          [=, call = r.work()](int64_t pixels) { return call + pixels / 2 * two + pixels % 2 * one; }};
}

}  // namespace

PixelRoutine tile_routine(const Prices& prices, const Tiling& tiling) {
  const auto& [by_shifts, zero_point, clamp, is_learned, activation, built_in] = tiling.rescaling;
  const Multiplier multiplier = built_in.value_or(Multiplier{-1});
  const std::tuple key(prices, tiling.depth, tiling.taps, tiling.channels, tiling.input_step_bytes,
                       tiling.output_step_bytes, by_shifts, zero_point, clamp.min, clamp.max, is_learned,
                       activation, tiling.corrects, multiplier.fraction, multiplier.exponent);
  static Memo<std::remove_const_t<decltype(key)>, PixelRoutine> routines;
  return routines.of(key, [&] { return write_routine(prices, tiling); });
}

}  // namespace snugc::helium

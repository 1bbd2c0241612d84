#include "kernels/thumb1/tiles.h"

#include <algorithm>
#include <array>

#include "base/integers.h"
#include "base/memo.h"

namespace snugc::thumb1 {
namespace {

// The frame of a tile.
enum Local : uint8_t {
  sums_at = 0,
  sums_end_at = 4,
  panel_at = 8,
  panel_end_at = 12,
  singles_end_at = 16,
  skip_at = 20,
  resumes_at = 24,
  start_at = 28
};

int at(Local local) { return local; }

constexpr uint32_t lanes_mask = 0x00ff00ff;
// What is added to each lane of a pair, so that it fits a byte.
constexpr uint32_t weight_offsets = 0x0080007f;
constexpr uint32_t input_offsets = 0x007f0080;

// Both halves of `value` are bytes.
void write_lanes(Routine& routine, std::string_view to, uint32_t value) {
  routine.op("movs {}, #{}", to, value >> 16);
  routine.op("lsls {0}, {0}, #16", to);
  routine.op("adds {}, #{}", to, value & 255);
}

// Sets `offsets` to what takes those away again.
void write_offsets(Routine& routine, uint32_t offsets) {
  write_lanes(routine, "odd", offsets);
  routine.op("negs odd, odd");
  routine.op("mov offsets, odd");
}

// From four bytes in `even`, to two pairs that still have their offsets.
void write_split(Routine& routine, std::string_view mask) {
  routine.op("lsrs odd, even, #8");
  for (const char* pair : {"even", "odd"}) routine.op("ands {0}, {0}, {1}", pair, mask);
}

class TileWriter {
 public:
  TileWriter(const Machine& machine, int pixels)
      : routine_(machine.prices, fmt::format("snug_thumb{}_tile_{}", machine.has_thumb2 ? 2 : 1, pixels),
                 "snug_thumb1_tile",
                 fmt::format("Sums of products for {} at a time, two in each multiply.",
                             pixels == 1 ? "one pixel" : fmt::format("{} pixels", pixels))),
        has_thumb2_(machine.has_thumb2),
        pixels_(pixels),
        round_words_(pixels <= 2 ? 8 : 4) {}

  Tile write() {
    Tile tile = {.round_words = round_words_};
    write_entry();
    tile.per_channel = routine_.loop(1, 0, [&] {
      routine_.op("ldr panel, [sp, #{}]", at(panel_at));
      routine_.op("ldr first, [sp, #{}]", at(resumes_at));
      routine_.op("cmp first, #0");
      routine_.op("bne 2f");
      for (int pixel = 0; pixel < pixels_; ++pixel) {
        if (pixel == 1 && !has_thumb2_) routine_.op("ldr first, [sp, #{}]", at(start_at));
        routine_.op("mov {}, first", sum_name(pixel));
      }
      routine_.op("b 3f");
      routine_.label(2);
      tile.per_resumed_channel = routine_.times(0, [&] { write_resume(); });
      routine_.label(3);
      routine_.op("ldr first, [sp, #{}]", at(singles_end_at));
      routine_.op("cmp panel, first");
      routine_.op("beq 5f");
      routine_.count(routine_.taken_jump_work());
      routine_.label(4);
      tile.per_single = routine_.times(0, [&] {
        write_step();
        write_test(singles_end_at);
        routine_.op("bne 4b");
      });
      routine_.times(0, [&] {
        write_test(panel_end_at);
        routine_.op("bne 5f");
        routine_.op("b 6f");
      });
      tile.per_round = routine_.loop(5, 0, [&] {
        if (has_thumb2_ && pixels_ == 1) {
          routine_.repeat(round_words_ / 2, [&] { write_two_steps(); });
        } else {
          routine_.repeat(round_words_, [&] { write_step(); });
        }
        write_test(panel_end_at);
        routine_.jump_back("ne", 5);
      });
      routine_.label(6);
      write_store();
      routine_.jump_back("ne", 1);
    });
    routine_.leave();
    tile.per_resumed_channel.cycles -= pixels_;
    tile.per_call = routine_.work();
    tile.source = has_thumb2_ ? routine_.source({"thumb1/cpu", "thumb1/thumb2", "thumb1/routines"})
                              : routine_.source({"thumb1/cpu", "thumb1/routines"});
    return tile;
  }

 private:
  bool has_offsets() const { return !has_thumb2_ || pixels_ < most_pixels; }
  bool has_mask() const { return !has_thumb2_ || pixels_ <= 4; }
  bool has_start() const { return !has_thumb2_ && pixels_ > 1; }

  void write_entry() {
    routine_.name_registers(0, {"panel", "weights", "even", "odd", "first", "second"});
    if (has_thumb2_) {
      routine_.name_registers(6, {"third", "fourth"});
      if (pixels_ == 1) routine_.name_registers(9, {"word_0", "word_1"});
      if (has_mask()) routine_.name_register("mask", 12);
    } else {
      routine_.name_register("mask", 6);
    }
    if (has_offsets()) routine_.name_register("offsets", thumb::link_register);
    name_sums(routine_, pixels_, has_thumb2_ ? 8 : 7);
    routine_.enter_narrow(std::min(!has_thumb2_ ? pixels_ - 1 : pixels_ == 1 ? 3 : pixels_, 4));
    routine_.comment(
        "The frame: sums, their end, the panel, its end, the end of its odd words, skip, resumes.");
    routine_.op("ldm r0!, {{r1-r7}}");
    if (has_start()) routine_.reserve(4);
    routine_.push("r6, r7", 2);
    if (has_start()) {
      routine_.op("lsrs r7, r6, #2");
      routine_.op("adds r7, r5");
    }
    routine_.op("movs r6, #{}", round_words_ - 1);
    routine_.op("ands r6, r5");
    routine_.op("movs r0, #{}", 8 * pixels_);
    for (const char* words : {"r5", "r6"}) {
      routine_.op("muls {0}, r0, {0}", words);
      routine_.op("adds {}, r4", words);
    }
    routine_.push("r2-r6", 5);
    if (has_offsets()) write_offsets(routine_, weight_offsets);
    if (has_mask())
      has_thumb2_ ? routine_.op("mov mask, #{:#010x}", lanes_mask)
                  : write_lanes(routine_, "mask", lanes_mask);
    if (!has_start()) return;
    routine_.comment(
        "No register is free to hold 0, so high sums gain `mask` for each word, and start that low.");
    routine_.op("muls r7, mask, r7");
    routine_.op("negs r7, r7");
    routine_.op("str r7, [sp, #{}]", at(start_at));
  }

  void write_test(Local end) {
    routine_.op("ldr first, [sp, #{}]", at(end));
    routine_.op("cmp panel, first");
  }

  void write_resume() {
    routine_.op("ldr second, [sp, #{}]", at(sums_at));
    for (int pixel = 0; pixel < pixels_; pixel += 3) {
      const int count = std::min(3, pixels_ - pixel);
      routine_.op("ldm second!, {{{}}}", join(std::vector(spare_.begin(), spare_.begin() + count), ", "));
      for (int index = 0; index < count; ++index)
        routine_.op("mov {}, {}", sum_name(pixel + index), spare_.at(index));
    }
  }

  void write_store() {
    routine_.op("ldr second, [sp, #{}]", at(sums_at));
    store_sums(routine_, pixels_, "second", spare_);
    routine_.op("str second, [sp, #{}]", at(sums_at));
    routine_.op("ldr first, [sp, #{}]", at(skip_at));
    routine_.op("adds weights, first");
    routine_.op("ldr first, [sp, #{}]", at(sums_end_at));
    routine_.op("cmp second, first");
  }

  // Leaves the top half in `input`, and what rounds it in the carry.
  void write_product(std::string_view input, std::string_view pair) {
    routine_.op("muls {0}, {1}, {0}", input, pair);
    routine_.op("asrs {0}, {0}, #16", input);
  }

  // Four inputs of each pixel.
  void write_step() {
    has_thumb2_ ? routine_.op("ldr even, [weights], #4") : routine_.op("ldm weights!, {{even}}");
    if (has_thumb2_ && has_mask()) {
      routine_.op("and odd, mask, even, lsr #8");
      routine_.op("and even, even, mask");
    } else {
      write_split(routine_, has_mask() ? "mask" : fmt::format("#{:#010x}", lanes_mask));
    }
    for (const char* pair : {"even", "odd"}) {
      if (has_offsets()) {
        routine_.op("add {}, offsets", pair);
      } else {
        routine_.op("sub {0}, {0}, #{1:#010x}", pair, weight_offsets + 1);
        routine_.op("adds {}, #1", pair);
      }
    }
    for (int pixel = 0; pixel < pixels_; ++pixel) {
      const bool is_loaded = has_thumb2_ && pixel % 2 == 1, loads_two = has_thumb2_ && pixel + 1 < pixels_;
      const char *first = is_loaded ? "third" : "first", *second = is_loaded ? "fourth" : "second";
      const std::string sum = sum_name(pixel);
      const bool is_direct = has_thumb2_ || pixel == 0;
      const char* const carry_add = has_thumb2_ ? "adc" : "adcs";
      if (!is_loaded) routine_.op("ldm panel!, {{first, second{}}}", loads_two ? ", third, fourth" : "");
      write_product(first, "even");
      is_direct ? routine_.op("{0} {1}, {1}, {2}", carry_add, sum, first) : routine_.op("adcs first, mask");
      write_product(second, "odd");
      routine_.op("{0} {1}, {1}, {2}", carry_add, is_direct ? sum : first, second);
      if (!is_direct) routine_.op("add {}, first", sum);
    }
  }

  // Of one pixel, in Thumb-2. Loads cost less together.
  void write_two_steps() {
    routine_.op("ldm weights!, {{word_0, word_1}}");
    routine_.op("ldm panel!, {{first, second, third, fourth}}");
    for (const auto& [word, even_input, odd_input] :
         {std::array{"word_0", "first", "second"}, std::array{"word_1", "third", "fourth"}}) {
      routine_.op("and even, mask, {}", word);
      routine_.op("and odd, mask, {}, lsr #8", word);
      for (const auto& [input, pair] : {std::pair{even_input, "even"}, {odd_input, "odd"}}) {
        routine_.op("add {}, offsets", pair);
        write_product(input, pair);
        routine_.op("adc sum_0, sum_0, {}", input);
      }
    }
  }

  Routine routine_;
  bool has_thumb2_;
  int pixels_;
  int round_words_;
  std::array<std::string, 3> spare_ = {"even", "odd", "first"};
};

Move write_widen(const Machine& machine) {
  Routine routine(machine.prices, "snug_thumb1_widen", "snug_thumb1_move",
                  "Widens each word of inputs into two words of a panel.");
  routine.name_registers(0, {"from", "to", "end", "gap", "even", "odd", "mask", "signs", "bytes", "from_gap",
                             "place", "last_place", "offsets"});
  routine.name_register("entry", thumb::link_register);
  routine.enter_narrow(4);
  routine.op("mov bytes, r2");
  routine.comment("A round is four words, with 18 bytes of code for each. The first round may be short.");
  routine.op("negs r4, r2");
  routine.op("lsls r4, r4, #28");
  routine.op("lsrs r4, r4, #30");
  routine.op("movs r5, #18");
  routine.op("muls r4, r5, r4");
  routine.op("subs r4, #2");  // pc reads as 2 bytes past the end of the jump
  routine.op("mov entry, r4");
  routine.op("ldm r3!, {{r4-r6}}");
  routine.op("subs r5, r5, r2");
  routine.op("mov from_gap, r5");
  routine.op("lsls r4, r4, #3");
  routine.op("adds r4, to");
  routine.op("mov last_place, r4");
  routine.op("subs r6, #8");
  routine.op("movs gap, r6");
  write_lanes(routine, "mask", lanes_mask);
  write_lanes(routine, "even", input_offsets);
  routine.op("lsls signs, even, #8");
  routine.op("adds signs, even");
  write_offsets(routine, input_offsets);
  Move move;
  move.per_pixel = routine.loop(1, 0, [&] {
    routine.op("mov place, to");
    routine.op("mov end, bytes");
    routine.op("adds end, from");
    routine.op("add pc, entry");
    routine.label(2);
    move.per_word = routine.times(0, [&] {
      routine.repeat(4, [&] {
        routine.op("ldm from!, {{even}}");
        routine.op("eors even, signs");
        write_split(routine, "mask");
        for (const char* pair : {"even", "odd"}) routine.op("add {}, offsets", pair);
        routine.op("stm to!, {{even, odd}}");
        routine.op("adds to, gap");
      });
      routine.op("cmp from, end");
      routine.op("bne 2b");
    }) / 4;
    routine.op("add from, from_gap");
    routine.op("mov to, place");
    routine.op("adds to, #8");
    routine.op("cmp to, last_place");
    routine.op("bne 1b");
  });
  routine.leave();
  move.per_call = routine.work();
  move.source = routine.source({"thumb1/cpu", "thumb1/routines"});
  return move;
}

Move write_copy(const Machine& machine) {
  Routine routine(machine.prices, "snug_thumb1_copy", "snug_thumb1_move",
                  "Copies a few bytes of each pixel, by a jump into the middle of a longer copy.");
  routine.name_registers(0, {"from", "to", "byte", "entry", "pixels", "from_step", "to_step"});
  routine.enter(4, 6);
  routine.op("ldm r3!, {{pixels, from_step, to_step}}");
  routine.op("lsls r2, r2, #2");
  // ADR would need an aligned label, which IAR's inline assembler cannot promise. The copy starts 4 bytes
  // past what pc reads as, and bit 0 keeps to Thumb.
  routine.end_block();
  routine.op("mov entry, pc");
  routine.op("subs entry, entry, r2");
  routine.op("adds entry, #{}", 4 + 4 * most_copy_bytes + 1);
  routine.op("bx entry");
  const Work all_bytes = routine.times(0, [&] {
    for (int64_t byte = most_copy_bytes - 1; byte >= 0; --byte) {
      routine.op("ldrb byte, [from, #{}]", byte);
      routine.op("strb byte, [to, #{}]", byte);
    }
  });
  Move move = {.per_word = all_bytes / (most_copy_bytes / 4)};
  move.per_pixel = routine.times(0, [&] {
    routine.op("adds from, from_step");
    routine.op("adds to, to_step");
    routine.op("subs pixels, #1");
    routine.op("beq 2f");
    routine.op("bx entry");
  });
  routine.label(2);
  routine.leave();
  move.per_call = routine.work();
  move.source = routine.source({"thumb1/cpu", "thumb1/routines"});
  return move;
}

}  // namespace

Work Tile::of_call(int64_t channels, int64_t words, bool resumes) const {
  return per_call + channels * (per_channel + int64_t{resumes} * per_resumed_channel +
                                words / round_words * per_round + words % round_words * per_single);
}

const Tile& tile_routine(const Machine& machine, int pixels) {
  static Memo<std::pair<Machine, int>, Tile> tiles;
  return tiles.of({machine, pixels}, [&] { return TileWriter(machine, pixels).write(); });
}

const Move& widen_routine(const Machine& machine) {
  static Memo<Machine, Move> moves;
  return moves.of(machine, [&] { return write_widen(machine); });
}

const Move& copy_routine(const Machine& machine) {
  static Memo<Machine, Move> moves;
  return moves.of(machine, [&] { return write_copy(machine); });
}

Constant packed_weights(const Constant& weights, int64_t depth) {
  return piecewise_constant(fmt::format("pack({})", weights.description()), weights.size_bytes() / depth,
                            round_up(depth, 4), [weights, depth](int64_t run, std::span<uint8_t> out) {
                              const std::vector<int8_t> values = weights.elements<int8_t>(run * depth, depth);
                              for (int64_t index = 0; index < std::ssize(out); ++index) {
                                const int weight = index < depth ? values[index] : 0;
                                out[index ^ 2] =
                                    static_cast<uint8_t>(index % 4 < 2 ? 128 + weight : 127 - weight);
                              }
                            });
}

}  // namespace snugc::thumb1

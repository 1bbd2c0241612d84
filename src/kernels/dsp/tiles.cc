// Two pixels by four channels take all fourteen registers: eight sums, two pointers, and two words
// each of inputs and weights. So the limits of both loops live on the stack.
#include "kernels/dsp/tiles.h"

#include <array>

#include "base/memo.h"
#include "kernels/dsp/rounds.h"

namespace snugc::dsp {
namespace {

// Byte offsets in the stack frame.
enum Frame {
  output_at = 0,
  last_at = 4,  // the place of the last whole tile, in the output or else in the sums
  panel_at = 8,
  panel_end_at = 12,
  pixel_bytes_at = 16,
  sums_at = 20,
  skip_at = 24
};

constexpr int pass_product_at = 20;  // in a snug_dsp_pass; the product begins with its scale

enum Label { next_tile = 1, ragged_tile, done, next_word };

bool is_chunk(const TileSpec& spec) { return spec.resumes || !spec.finishes; }

// The sums of both pixels' inputs follow the rest of the frame, or else the scale does.
int totals_at(const TileSpec& spec) { return is_chunk(spec) ? skip_at + 4 : sums_at; }

Rounds rounds_of(timing::Core core, const TileSpec& spec) {
  const int64_t steps = 2 * spec.words;
  if (spec.is_brief) return {steps, 2, 2};
  if (core == timing::Core::m7 && spec.pixels == 2) return {steps, 16, 32};
  // Such a depth is a small window's, whose widening must share the cache.
  return {steps, core == timing::Core::m4 && steps < 16 ? 4 : 8, 8};
}

std::string routine_name(const TileSpec& spec, const Rounds& rounds) {
  const char* phase = spec.finishes ? (spec.resumes ? "_last" : "") : (spec.resumes ? "_middle" : "_first");
  return fmt::format("snug_dsp_tiles_{}x4_by_{}{}{}{}{}", spec.pixels, rounds.name_part(), phase,
                     name_suffix(spec.pairing), spec.finishes && spec.is_ragged ? "_ragged" : "",
                     spec.finishes        ? spec.form.name_suffix()
                     : spec.form.corrects ? "_offset"
                                          : "");
}

void name_registers(Routine& routine, const TileSpec& spec) {
  routine.name_registers(0, {"panel", "weights", "input_a", "input_b", "word0", "word1"});
  int number = 6;
  for (int channel = 0; channel < tile_channels; ++channel) {
    for (int pixel = 0; pixel < 2; ++pixel, ++number)
      routine.name_register(sum_name(pixel, channel), number == 13 ? thumb::link_register : number);
  }
  routine.name_register("limit", 4);
  routine.name_register("skip", 5);
  if (is_chunk(spec)) routine.name_register("kept", 2);
  if (!spec.finishes) return;
  routine.name_register("output_a", 0);
  routine.name_register("output_b", spec.is_ragged ? 2 : 6);
  routine.name_register("last", spec.is_ragged ? 3 : 7);
  name_rescale_registers(routine, 2);
}

// Chunks hand them on in the two words before their other sums.
void write_totals(Routine& routine, const TileSpec& spec) {
  routine.comment("The sum of each pixel's inputs corrects for the weights' zero points.");
  if (spec.resumes) {
    routine.op("ldrd r8, r9, [r7, #-8]");
  } else {
    routine.op("mov r8, #0");
    routine.op("mov r9, #0");
  }
  routine.op("mov r10, #0x10001");
  routine.loop(next_word, spec.words, [&] {
    routine.op("ldm r4!, {{r2, r3, r6, r11}}");
    for (const auto& [total, inputs] : {std::pair(8, 2), {9, 3}, {8, 6}, {9, 11}})
      routine.op("smlad r{0}, r{1}, r10, r{0}", total, inputs);
    routine.op("cmp r4, r5");
    routine.op("bne {}b", int{next_word});
  });
  spec.finishes ? routine.op("strd r8, r9, [sp, #{}]", totals_at(spec))
                : routine.op("strd r8, r9, [r7, #-8]");
}

// Fills r2 to r8 in the order of the frame, and pushes them.
void write_entry(Routine& routine, const TileSpec& spec) {
  routine.enter(4, 11);
  if (spec.form.corrects && spec.finishes) routine.reserve(8);
  routine.op("ldm r0, {{r4-r{}}}", is_chunk(spec) ? 8 : 6);
  if (spec.finishes) {
    routine.op("add r3, r3, r2");
    routine.op("subs r3, r3, #4");
  } else {
    routine.op("add r3, r7, r3, lsl #3");
  }
  routine.op("add r5, r4, r5, lsl #4");
  const int scale_words = spec.finishes ? spec.form.scale_words() : 0;
  std::string registers = is_chunk(spec) ? "r2-r8" : "r2-r6";
  if (scale_words > 0) routine.op("ldr r0, [r0, #{}]", pass_product_at);
  for (int word = 0; word < scale_words; ++word) {
    const int number = 2 + totals_at(spec) / 4 + word;
    routine.op("ldr r{}, [r0, #{}]", number, 4 * word);
    append(registers, ", r{}", number);
  }
  routine.op("mov panel, r4");
  routine.push(registers, totals_at(spec) / 4 + scale_words);
  if (spec.form.corrects) write_totals(routine, spec);
}

// A lone pixel moves its partner's registers too, which is as quick as leaving them out.
void write_sums_transfer(Routine& routine, const char* instruction) {
  routine.op("ldr kept, [sp, #{}]", int{sums_at});
  routine.op("{} kept!, {{r6-r12, lr}}", instruction);
}

void write_skip(Routine& routine) {
  routine.op("ldr skip, [sp, #{}]", int{skip_at});
  routine.op("add weights, weights, skip");
}

void write_keep(Routine& routine) {
  write_sums_transfer(routine, "stm");
  write_skip(routine);
  routine.op("ldr limit, [sp, #{}]", int{last_at});
  routine.op("ldr panel, [sp, #{}]", int{panel_at});
  routine.op("str kept, [sp, #{}]", int{sums_at});
  routine.op("cmp kept, limit");
  routine.op("blo {}b", int{next_tile});
}

void write_second_address(Routine& routine) {
  routine.op("ldr output_b, [sp, #{}]", int{pixel_bytes_at});
  routine.op("add output_b, output_b, output_a");
}

void write_stores(Routine& routine, const TileSpec& spec, int channel) {
  routine.op("strb {}, [output_a, #{}]", sum_name(0, channel), channel);
  if (spec.pixels == 1) return;
  if (channel == 0 && !spec.is_ragged) write_second_address(routine);
  routine.op("strb {}, [output_b, #{}]", sum_name(1, channel), channel);
}

// Each channel is stored as soon as it can be, which frees its registers for the addresses.
void write_finish(Routine& routine, const TileSpec& spec) {
  routine.comment("Rescale and store them.");
  routine.op("ldr output_a, [sp, #{}]", int{output_at});
  write_unmerge(routine, spec.pixels, tile_channels, spec.pairing);
  for (int channel = 0; channel < tile_channels; ++channel) {
    const std::array sums = {sum_name(0, channel), sum_name(1, channel)};
    write_rescale(routine, spec.form, std::span(sums).first(spec.pixels), scale_bits(spec.pairing, channel),
                  channel * spec.form.channel_bytes(), totals_at(spec), channel > 0);
    if (!spec.is_ragged) write_stores(routine, spec, channel);
  }
  spec.resumes ? write_skip(routine)
               : routine.op("add weights, weights, #{}", tile_channels * spec.form.channel_bytes());
  routine.op("ldr last, [sp, #{}]", int{last_at});
  if (spec.is_ragged && spec.pixels == 2) write_second_address(routine);
  routine.op("cmp output_a, last");
  if (spec.is_ragged) {
    routine.op("bhi {}f", int{ragged_tile});
    for (int channel = 0; channel < tile_channels; ++channel) write_stores(routine, spec, channel);
  }
  routine.op("add last, output_a, #4");
  routine.op("ldr panel, [sp, #{}]", int{panel_at});
  routine.op("str last, [sp, #{}]", int{output_at});
  routine.op("bne {}b", int{next_tile});
}

void write_ragged_stores(Routine& routine, const TileSpec& spec) {
  routine.label(ragged_tile);
  routine.comment("So many channels of the tile do not exist.");
  routine.op("sub last, output_a, last");
  for (int channel = 0; channel < tile_channels - 1; ++channel) {
    write_stores(routine, spec, channel);
    routine.op("cmp last, #{}", tile_channels - 1 - channel);
    routine.op("beq {}b", int{done});
  }
}

TileRoutine write_routine(const Prices& prices, const TileSpec& spec, const Rounds& rounds) {
  Routine routine(
      prices, routine_name(spec, rounds), "snug_dsp_tiles",
      fmt::format("{} by four channels at a time.", spec.pixels == 2 ? "Two pixels" : "One pixel"));
  name_registers(routine, spec);
  const std::array<std::string, 2> both = {"input_a", "input_b"}, words = {"word0", "word1"};
  const auto inputs = std::span(both).first(spec.pixels);
  const auto write_step = [&](Place place) {
    load_words(routine, "panel", inputs, place, 2);
    load_pairs(routine, words, {2, 0, 2}, spec.pairing, place);
    write_products(routine, inputs, words, {2, 0, 2}, spec.pairing, place);
  };
  write_entry(routine, spec);
  const Work per_tile = routine.loop(next_tile, 0, [&] {
    if (spec.resumes) write_sums_transfer(routine, "ldm");
    if (spec.resumes && spec.finishes) routine.op("str kept, [sp, #{}]", int{sums_at});
    write_rounds(routine, rounds, !spec.resumes, write_step, [&] {
      routine.op("ldr limit, [sp, #{}]", int{panel_end_at});
      routine.op("cmp panel, limit");
    });
    spec.finishes ? write_finish(routine, spec) : write_keep(routine);
  });
  routine.label(done);
  routine.leave();
  const Work per_call = routine.work();
  if (spec.finishes && spec.is_ragged) write_ragged_stores(routine, spec);
  return {routine.source({"dsp/product"}), per_call, per_tile};
}

}  // namespace

TileRoutine tile_routine(const Prices& prices, const TileSpec& spec) {
  static Memo<std::tuple<Prices, std::string, int64_t>, TileRoutine> routines;
  const Rounds rounds = rounds_of(prices.core, spec);
  return routines.of({prices, routine_name(spec, rounds), spec.words},
                     [&] { return write_routine(prices, spec, rounds); });
}

}  // namespace snugc::dsp

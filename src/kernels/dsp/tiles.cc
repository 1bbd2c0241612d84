// Two pixels by four channels take all fourteen registers: eight sums, two pointers, and two words
// each of inputs and weights. So the limits of both loops live on the stack. One routine serves every
// depth: after its first step, a tile jumps into the unrolled loop as far as the remainder says.
#include "kernels/dsp/tiles.h"

#include <array>

namespace snugc::dsp {
namespace {

constexpr int unrolled_steps = 8;
constexpr int loop_test_instructions = 3;

// Byte offsets in the stack frame. Neighbours that are loaded together stay together.
enum Frame {
  output_at = 0,
  pixel_bytes_at = 4,
  last_at = 8,  // the place of the last whole tile, in the output or else in the sums
  panel_at = 12,
  panel_end_at = 16,
  entry_at = 20,
  sums_at = 24,
  skip_at = 28,
  frame_bytes = 32
};

enum Label { next_tile = 1, next_steps, steps_done, ragged_tile, done };

std::string routine_name(const TileSpec& spec) {
  const char* phase = spec.finishes ? (spec.resumes ? "_last" : "") : (spec.resumes ? "_middle" : "_first");
  return fmt::format("snug_dsp_tiles_{}x4{}{}{}", spec.pixels, phase,
                     spec.pairing == Pairing::separate ? "_separate" : "",
                     spec.finishes ? spec.form.name_suffix() : "");
}

void name_registers(Routine& routine, const TileSpec& spec) {
  int number = 0;
  for (const char* name : {"panel", "weights", "input_a", "input_b", "word0", "word1"})
    routine.name_register(name, number++);
  for (int pixel = 0; pixel < spec.pixels; ++pixel) {
    for (int channel = 0; channel < tile_channels; ++channel, ++number)
      routine.name_register(sum_name(pixel, channel), number == 13 ? 14 : number);
  }
  number = 2;
  for (const char* name : {"cursor", "stride", "limit", "output_b"}) routine.name_register(name, number++);
  if (spec.finishes) name_rescale_registers(routine, 2);
}

void write_panel_step(Routine& routine, const TileSpec& spec, bool fresh) {
  const std::array<std::string, 2> inputs = {"input_a", "input_b"};
  routine.op("{}, [panel], #8", spec.pixels == 2 ? "ldrd input_a, input_b" : "ldr input_a");
  write_step(routine, std::span(inputs).first(spec.pixels), 2, spec.pairing, fresh);
}

// Fills r2 to r9 in the order of the frame, and pushes them.
void write_entry(Routine& routine, const TileSpec& spec, int64_t step_instructions) {
  routine.enter(4, 11);
  if (spec.resumes || !spec.finishes) routine.op("ldrd r8, r9, [r0, #12]");
  if (spec.finishes) {
    routine.op("add r4, r2, r3");
    routine.op("sub r4, r4, #4");
  } else {
    routine.op("add r4, r8, r3, lsl #{}", spec.pixels + 1);
    routine.op("add r9, r9, #{}", tile_channels * rescale_bytes);
  }
  routine.op("ldrd r5, r10, [r0]");
  routine.op("ldr r3, [r0, #8]");
  routine.op("add r6, r5, r10, lsl #4");
  routine.comment("Each word is two steps, of which one in all comes before the loop.");
  routine.op("sub r10, r10, #1");
  routine.op("and r10, r10, #{}", unrolled_steps / 2 - 1);
  routine.op("adr r7, {}f - {}", int{steps_done}, 4 * step_instructions);
  routine.op("orr r7, r7, #1");
  routine.op("mov r11, #{}", 8 * step_instructions);
  routine.op("mls r7, r10, r11, r7");
  routine.push("r2-r9", frame_bytes / 4);
  routine.op("mov panel, r5");
}

void write_sums_transfer(Routine& routine, const TileSpec& spec, const char* instruction) {
  for (int pixel = 0; pixel < spec.pixels; ++pixel) {
    for (int even = 0; even < tile_channels; even += 2)
      routine.op("{} {}, {}, [cursor], #8", instruction, sum_name(pixel, even), sum_name(pixel, even + 1));
  }
}

void write_resume(Routine& routine, const TileSpec& spec) {
  routine.op("ldr cursor, [sp, #{}]", int{sums_at});
  write_sums_transfer(routine, spec, "ldrd");
  if (spec.finishes) routine.op("str cursor, [sp, #{}]", int{sums_at});
}

void write_keep(Routine& routine, const TileSpec& spec) {
  routine.op("ldrd cursor, stride, [sp, #{}]", int{sums_at});
  write_sums_transfer(routine, spec, "strd");
  routine.op("str cursor, [sp, #{}]", int{sums_at});
  routine.op("add weights, weights, stride");
  routine.op("ldrd limit, panel, [sp, #{}]", int{last_at});
  routine.op("cmp cursor, limit");
  routine.op("blo {}b", int{next_tile});
}

void write_channel_store(Routine& routine, const TileSpec& spec, int channel) {
  routine.op("strb {}, [cursor, #{}]", sum_name(0, channel), channel);
  if (spec.pixels == 2) routine.op("strb {}, [output_b, #{}]", sum_name(1, channel), channel);
}

void write_finish(Routine& routine, const TileSpec& spec) {
  write_unmerge(routine, spec.pixels, tile_channels, spec.pairing);
  for (int channel = 0; channel < tile_channels; ++channel) {
    const std::array sums = {sum_name(0, channel), sum_name(1, channel)};
    write_rescale(routine, spec.form, std::span(sums).first(spec.pixels),
                  spec.pairing == Pairing::merged && channel % 2 == 1);
  }
  if (spec.resumes) {
    routine.op("ldr stride, [sp, #{}]", int{skip_at});
    routine.op("add weights, weights, stride");
  }
  routine.op("ldrd cursor, stride, [sp, #{}]", int{output_at});
  routine.op("ldrd limit, panel, [sp, #{}]", int{last_at});
  if (spec.pixels == 2) routine.op("add output_b, cursor, stride");
  routine.op("cmp cursor, limit");
  routine.op("bhi {}f", int{ragged_tile});
  for (int channel = 1; channel < tile_channels; ++channel) write_channel_store(routine, spec, channel);
  if (spec.pixels == 2) routine.op("strb {}, [output_b]", sum_name(1, 0));
  routine.op("strb {}, [cursor], #4", sum_name(0, 0));
  routine.op("str cursor, [sp, #{}]", int{output_at});
  routine.op("bne {}b", int{next_tile});
}

void write_ragged_stores(Routine& routine, const TileSpec& spec) {
  routine.label(ragged_tile);
  routine.op("sub limit, cursor, limit");
  routine.comment("That many channels of the tile do not exist.");
  for (int channel = 0; channel < tile_channels - 1; ++channel) {
    write_channel_store(routine, spec, channel);
    routine.op("cmp limit, #{}", tile_channels - 1 - channel);
    routine.op("beq {}b", int{done});
  }
}

}  // namespace

int64_t TileCost::of_call(int64_t tiles, int64_t words) const {
  const int64_t loop_tests = (2 * words - 1) / unrolled_steps + 1;
  return per_call + tiles * (per_tile + 2 * words * per_step + loop_tests * loop_test_instructions);
}

TileRoutine tile_routine(const TileSpec& spec) {
  Routine routine(
      routine_name(spec), "snug_dsp_tiles",
      fmt::format("{} by four channels at a time.", spec.pixels == 2 ? "Two pixels" : "One pixel"));
  name_registers(routine, spec);
  // Every instruction of a step is four bytes long.
  Routine step = routine;
  write_panel_step(step, spec, false);
  TileCost cost = {.per_step = step.instructions()};

  write_entry(routine, spec, cost.per_step);
  const int64_t entry_instructions = routine.instructions();
  routine.label(next_tile);
  if (spec.resumes) write_resume(routine, spec);
  write_panel_step(routine, spec, !spec.resumes);
  routine.op("ldr pc, [sp, #{}]", int{entry_at});
  routine.align_to_word();
  routine.label(next_steps);
  routine.repeat(unrolled_steps, [&] { write_panel_step(routine, spec, false); });
  routine.label(steps_done);
  routine.op("ldr limit, [sp, #{}]", int{panel_end_at});
  routine.op("cmp panel, limit");
  routine.op("bne {}b", int{next_steps});
  if (spec.finishes) {
    write_finish(routine, spec);
  } else {
    write_keep(routine, spec);
  }
  cost.per_tile = routine.instructions() - entry_instructions - 2 * cost.per_step - loop_test_instructions;
  cost.per_call = entry_instructions + 2;

  routine.label(done);
  routine.leave();
  if (spec.finishes) write_ragged_stores(routine, spec);
  return {routine.source({"dsp/product"}), cost};
}

}  // namespace snugc::dsp

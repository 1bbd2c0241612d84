// Tables, slopes, extremes and blends of int8.
#include "kernels/drivers.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/routine.h"
#include "kernels/slopes.h"

namespace snugc::helium {
namespace {

enum Label { next_vector = 1, next_part };

// Around what `write` writes for each vector of `count` elements.
int64_t vector_cycles(Routine& r, int bits, const char* count, const Routine::Writer& write) {
  r.op("dlstp.{} lr, {}", bits, count);
  const auto write_round = [&] {
    write();
    r.op("letp lr, {}b", int{next_vector});
  };
  return r.loop(next_vector, 0, write_round).cycles;
}

InnerLoop loop_of(Routine& r, const char* name, const char* header, Constant weights, LoopCost cost) {
  r.leave();
  cost.per_call += r.work().cycles;
  const SourceRef routine = r.source({"helium/cpu", header});
  return {name, routine->name, routine, std::move(weights), cost};
}

}  // namespace

InnerLoop table_loop(const Prices& prices, const Constant& table) {
  Routine r(prices, "snug_helium_lookup", "snug_map_loop", "Sixteen bytes at a time.");
  r.name_registers(0, {"input", "output", "count", "weights"});
  r.enter(4, 3);
  const int64_t cycles = vector_cycles(r, 8, "count", [&] {
    r.op("vldrb.8 q0, [input], #16");
    r.op("vldrb.u8 q1, [weights, q0]");
    r.op("vstrb.8 q1, [output], #16");
  });
  return loop_of(r, "helium lookup", "common/map", table, {0, vector_bytes, cycles});
}

InnerLoop extreme_loop(const Prices& prices, bool takes_maximum) {
  Routine r(prices, takes_maximum ? "snug_helium_maximum" : "snug_helium_minimum", "snug_pair_loop",
            "Sixteen pairs at a time.");
  r.name_registers(0, {"first", "second", "output", "count"});
  r.enter(4, 3);
  const int64_t cycles = vector_cycles(r, 8, "count", [&] {
    r.op("vldrb.8 q0, [first], #16");
    r.op("vldrb.8 q1, [second], #16");
    r.op("{}.s8 q0, q0, q1", takes_maximum ? "vmax" : "vmin");
    r.op("vstrb.8 q0, [output], #16");
  });
  return loop_of(r, takes_maximum ? "helium maximum" : "helium minimum", "common/pairs", {},
                 {0, vector_bytes, cycles});
}

Kernels kernels_for(const SlopesLayer& layer, const KernelLookup& lookup) {
  const std::optional<Lines> lines = find_lines(layer);
  if (!lines) return {};
  Routine r(lookup.prices, "snug_helium_slopes", "snug_map_loop",
            "Four inputs at a time, each on its own line.");
  r.name_registers(0,
                   {"input", "output", "count", "first_weights", "period", "zero_point", "gain", "offset"});
  r.name_register("weights", 12);
  r.enter(4, 7);
  r.op("ldm first_weights!, {{r4-r7}}");
  int64_t cycles = 0;
  const Work per_period = r.loop(next_part, 0, [&] {
    r.op("mov weights, first_weights");
    r.op("cmp count, period");
    r.op("csel lr, count, period, lt");
    cycles = vector_cycles(r, 32, "lr", [&] {
      r.op("vldrb.s32 q0, [input], #4");
      r.op("vldrw.32 q1, [weights], #16");
      r.op("vmul.i32 q1, q1, q0");
      r.op("vldrw.32 q2, [weights], #16");
      r.op("vptt.s32 ge, q0, zero_point");
      r.op("vmult.i32 q1, q0, gain");
      r.op("vdupt.32 q2, offset");
      r.op("vadd.i32 q1, q1, q2");
      r.op("vshr.s32 q1, q1, #{}", line_shift);
      r.op("vqmovnb.s16 q1, q1");
      r.op("vstrb.32 q1, [output], #4");
    });
    r.op("subs count, count, period");
    r.op("bgt {}b", int{next_part});
  });
  cycles += ceil_div(4 * (per_period.cycles + 3), lines->period);
  return {
      map_kernel(layer.row_bytes, loop_of(r, "helium slopes", "common/map", lines->words, {0, 4, cycles}))};
}

Kernels kernels_for(const ResizeLayer& layer, const KernelLookup& lookup) {
  if (!blends_int8(layer)) return {};
  Routine r(lookup.prices, "snug_helium_blend", "snug_blend_row",
            "Each pixel from four, four channels at a time.");
  r.name_registers(0, {"at_00", "output", "at_01", "at_10", "at_11", "to", "column", "channels", "of_00",
                       "of_01", "of_10", "of_11", "left"});
  r.enter(4, 11);
  r.op("ldm r0, {{r2-r7}}");
  r.comment("The upper row, the lower row, and its share.");
  r.push("r2, r3, r5", 3);
  r.op("mov left, r7");
  r.op("mov channels, r6");
  r.op("mov column, r4");
  int64_t cycles = 0;
  const Work per_pixel = r.loop(next_part, 0, [&] {
    r.op("ldm sp, {{r8-r10}}");
    r.op("ldm column!, {{r3-r5}}");
    r.op("mla at_00, r3, channels, r8");
    r.op("mla at_01, r4, channels, r8");
    r.op("mla at_10, r3, channels, r9");
    r.op("mla at_11, r4, channels, r9");
    r.op("mul of_11, r10, r5");
    r.op("rsb of_00, r10, #1024");
    r.op("rsb of_01, of_11, r5, lsl #10");
    r.op("rsb of_10, of_11, r10, lsl #10");
    r.op("rsb of_00, of_01, of_00, lsl #10");
    r.op("mov to, output");
    r.op("add output, output, channels");
    cycles = vector_cycles(r, 32, "channels", [&] {
      r.op("vldrb.s32 q0, [at_00], #4");
      r.op("vmul.i32 q0, q0, of_00");
      for (const auto& [vector, corner] : {std::pair(1, "01"), {2, "10"}, {3, "11"}}) {
        r.op("vldrb.s32 q{}, [at_{}], #4", vector, corner);
        r.op("vmla.s32 q0, q{}, of_{}", vector, corner);
      }
      r.op("vshr.s32 q1, q0, #31");
      r.op("vadd.i32 q0, q0, q1");
      r.op("vrshr.s32 q0, q0, #20");
      r.op("vstrb.32 q0, [to], #4");
    });
    r.op("subs left, #1");
    r.op("bne {}b", int{next_part});
  });
  return {bilinear_kernel(layer, loop_of(r, "helium bilinear", "common/bilinear", {}, {0, 4, cycles}),
                          per_pixel)};
}

}  // namespace snugc::helium

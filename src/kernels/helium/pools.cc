// Pools, and sums and maxima of whole images.
#include "kernels/drivers.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/routine.h"

namespace snugc::helium {
namespace {

enum Label { next_pixel = 1, next_vector, next_row, next_tap };

void write_window(Routine& r, bool averages, LoopCost& cost) {
  r.op("{}", averages ? "vmov.i16 q0, #0" : "vmov q0, q2");
  r.op("mov entry, table");
  cost.per_window_row = r.loop(next_row, 0, [&] {
                           r.op("ldr from, [entry], #4");
                           r.op("add from, at");
                           r.op("mov left, columns");
                           cost.per_tap = r.loop(next_tap, 0, [&] {
                                             r.op("vldrb.{} q1, [from]", averages ? "s16" : "8");
                                             r.op("add from, channels");
                                             r.op("{} q0, q0, q1", averages ? "vadd.i16" : "vmax.s8");
                                             r.op("subs left, #1");
                                             r.op("bne {}b", int{next_tap});
                                           }).cycles;
                           r.op("cmp entry, table_end");
                           r.op("bne {}b", int{next_row});
                         }).cycles;
  if (!averages) return;
  r.op("vmovlt.s16 q1, q0");
  r.op("vmovlb.s16 q0, q0");
  r.op("vqrdmulh.s32 q1, q1, q4");
  r.op("vqrdmulh.s32 q0, q0, q4");
  r.op("vmovnt.i32 q0, q1");
  r.op("vmax.s8 q0, q0, q2");
}

// An average sums in 16 bits, so it has at most 256 taps, and its channels come in pairs.
InnerLoop pool_loop(const Prices& prices, bool averages) {
  const int lane_bits = averages ? 16 : 8, lanes = 8 * vector_bytes / lane_bits;
  LoopCost cost = {.group_elements = lanes};
  Routine r(prices, averages ? "snug_average_pool" : "snug_max_pool", "snug_pool_loop",
            fmt::format("{} channels at a time, clamped between q2 and q3.", lanes));
  r.name_registers(0, {"from", "offset", "output", "pixels", "entry", "left", "at", "to", "table",
                       "table_end", "columns", "channels", "step"});
  r.enter(4, 11);
  r.op("ldm r0, {{r8-r11}}");
  r.op("add table_end, table, r9, lsl #2");
  r.op("ldrd r4, r5, [r0, #16]");
  r.op("vdup.8 q2, r4");
  r.op("vdup.8 q3, r5");
  r.op("ldrd step, r4, [r0, #24]");
  if (averages) {
    r.save_vectors(1);
    r.comment("The reciprocal.");
    r.op("vdup.32 q4, r4");
  }
  cost.per_call = r.loop(next_pixel, 0, [&] {
                     r.op("mov at, offset");
                     r.op("mov to, output");
                     r.op("dlstp.{} lr, channels", lane_bits);
                     cost.per_group = r.loop(next_vector, 0, [&] {
                                         write_window(r, averages, cost);
                                         r.op("vmin.s8 q0, q0, q3");
                                         r.op("vstrb.{} q0, [to], #{}", lane_bits, lanes);
                                         r.op("adds at, #{}", lanes);
                                         r.op("letp lr, {}b", int{next_vector});
                                       }).cycles;
                     r.op("add offset, step");
                     r.op("add output, channels");
                     r.op("subs pixels, #1");
                     r.op("bne {}b", int{next_pixel});
                   }).cycles;
  r.leave();
  const SourceRef routine = finished(r, "common/pools");
  return {averages ? "helium average pool" : "helium max pool", routine->name, routine, {}, cost};
}

InnerLoop fold_loop(const Prices& prices, bool takes_maximum) {
  LoopCost cost = {.group_elements = 4};
  Routine r(prices, takes_maximum ? "snug_fold_maximum" : "snug_fold_sum", "snug_fold_loop",
            "Four channels at a time.");
  r.name_registers(0, {"input", "results", "channels", "pixels", "from"});
  r.name_register("left", 12);
  r.enter(4, 4);
  r.op("dlstp.32 lr, channels");
  cost.per_group = r.loop(next_vector, 0, [&] {
                      r.op("vldrw.32 q0, [results]");
                      r.op("mov from, input");
                      r.op("mov left, pixels");
                      cost.per_tap = r.loop(next_tap, 0, [&] {
                                        r.op("vldrb.s32 q1, [from]");
                                        r.op("add from, channels");
                                        r.op("subs left, #1");
                                        r.op("{} q0, q0, q1", takes_maximum ? "vmax.s32" : "vadd.i32");
                                        r.op("bne {}b", int{next_tap});
                                      }).cycles;
                      r.op("vstrw.32 q0, [results], #16");
                      r.op("adds input, #4");
                      r.op("letp lr, {}b", int{next_vector});
                    }).cycles;
  r.leave();
  cost.per_call = r.work().cycles;
  const SourceRef routine = finished(r, "common/fold");
  return {takes_maximum ? "helium maximum" : "helium sum", routine->name, routine, {}, cost};
}

}  // namespace

Kernels kernels_for(const PoolLayer& layer, const KernelLookup& lookup) {
  if (!suits_pooling(layer)) return {};
  const bool averages = !layer.takes_maximum();
  if (averages && layer.input.channels % 2 != 0) return {};
  return {pooling_kernel(layer, pool_loop(lookup.prices, averages))};
}

Kernels kernels_for(const FoldLayer& layer, const KernelLookup& lookup) {
  if (Kernels kernels = vector_sums_kernels(lookup.prices, layer); !kernels.empty()) return kernels;
  if (!layer.folds_pixels()) return {};
  return {fold_kernel(layer, fold_loop(lookup.prices, layer.takes_maximum()))};
}

}  // namespace snugc::helium

// Pools and sums of pixels, four channels to a word.
#include "kernels/drivers.h"
#include "kernels/dsp/dsp.h"
#include "kernels/thumb/pool_window.h"
#include "kernels/thumb/routine.h"

namespace snugc::dsp {
namespace {

using thumb::Routine;

constexpr int word_elements = 4;

enum Label { next_pixel = 1, next_word, next_tap = 4 };

// In each byte, result = a >= b ? if_so : if_not.
void write_select(Routine& r, const char* a, const char* b, const char* if_so, const char* if_not) {
  r.op("ssub8 odds, {}, {}", a, b);
  r.op("sel result, {}, {}", if_so, if_not);
}

void write_sums(Routine& r) {
  r.op("sxtab16 evens, evens, value");
  r.op("sxtab16 odds, odds, value, ror #8");
}

void write_averages(Routine& r) {
  r.op("ldr from, [sp, #12]");
  for (int byte = 0; byte < word_elements; ++byte) {
    r.op("sxth value, {}, ror #{}", byte % 2 == 0 ? "evens" : "odds", byte / 2 * 16);
    r.op("lsls value, #1");
    r.op("smmulr value, value, from");
    r.op("bfi tap, value, #{}, #8", 8 * byte);
  }
  r.op("ldr value, [sp]");
  write_select(r, "tap", "value", "tap", "value");
}

void write_window(Routine& r, bool averages, LoopCost& cost) {
  r.op("mov entry, table");
  if (averages) {
    r.op("mov evens, #0");
    r.op("mov odds, #0");
  } else {
    r.op("ldr result, [sp]");
  }
  const auto take_tap = [&] {
    r.op("ldr value, [from, tap]");
    averages ? write_sums(r) : write_select(r, "result", "value", "result", "value");
  };
  thumb::write_pool_window(r, "channels", take_tap, cost);
}

// An average has at most 256 taps.
InnerLoop pool_loop(const Prices& prices, bool averages) {
  LoopCost cost = {.group_elements = word_elements};
  Routine r(prices, averages ? "snug_dsp_average_pool" : "snug_dsp_max_pool", "snug_pool_loop",
            "Channels go from the last word to the first, which may overlap its neighbour.");
  r.name_registers(0, {"from", "offset", "output", "pixels", "entry", "tap", "channel", "value", "table",
                       "table_end", "last_tap", "channels", "result"});
  r.name_register("evens", 12);
  r.name_register("odds", thumb::link_register);
  r.enter(4, 11);
  r.op("ldm r0, {{r8-r11}}");
  r.op("ldrd r4, r5, [r0, #16]");
  r.op("ldrd r6, r7, [r0, #24]");
  r.comment("min, max, step_bytes and reciprocal");
  r.push("r4-r7", 4);
  r.op("add table_end, table, r9, lsl #2");
  r.op("sub last_tap, r10, #1");
  r.op("mul last_tap, last_tap, channels");
  const auto write_word = [&] {
    write_window(r, averages, cost);
    if (averages) write_averages(r);
    r.op("ldr value, [sp, #4]");
    write_select(r, "result", "value", "value", "result");
    r.op("str result, [output, channel]");
    r.op("subs channel, #4");
    r.op("bpl {}b", int{next_word});
  };
  cost.per_call = r.loop(next_pixel, 0, [&] {
                     r.op("sub channel, channels, #4");
                     cost.per_group = r.loop(next_word, 0, write_word).cycles;
                     r.op("adds channel, #4");
                     r.op("mov channel, #0");
                     r.op("bne {}b", int{next_word});
                     r.op("ldr value, [sp, #8]");
                     r.op("add offset, value");
                     r.op("add output, channels");
                     r.op("subs pixels, #1");
                     r.op("bne {}b", int{next_pixel});
                   }).cycles;
  r.leave();
  const SourceRef routine = r.source({"dsp/cpu", "common/pools"});
  return {averages ? "dsp average pool" : "dsp max pool", routine->name, routine, {}, cost};
}

// Adds one word's sums to the results, or takes the larger of each of its bytes and them.
void write_fold(Routine& r, bool takes_maximum) {
  for (const int half : {0, 16}) {
    r.op("ldrd r4, r5, [results]");
    for (const int odd : {0, 1}) {
      if (!takes_maximum) {
        r.op("sxtah r{0}, r{0}, {1}, ror #{2}", 4 + odd, odd == 1 ? "odds" : "evens", half);
        continue;
      }
      r.op("sxtb odds, result, ror #{}", half + 8 * odd);
      r.op("cmp odds, r{}", 4 + odd);
      r.op("it gt");
      r.op("movgt r{}, odds", 4 + odd);
    }
    r.op("strd r4, r5, [results], #8");
  }
}

InnerLoop fold_loop(const Prices& prices, bool takes_maximum) {
  LoopCost cost = {.group_elements = word_elements};
  Routine r(prices, takes_maximum ? "snug_dsp_maximum" : "snug_dsp_sum", "snug_fold_loop",
            "Folds pixels into the results of channels that come in fours.");
  r.name_register("result", 6);
  r.name_registers(0, {"input", "results", "channels", "last_pixel", "pixel", "value", "evens", "odds"});
  r.name_register("input_end", 12);
  r.enter(4, 7);
  r.op("subs last_pixel, #1");
  r.op("mul last_pixel, last_pixel, channels");
  r.op("add input_end, input, channels");
  const auto write_tap = [&] {
    r.op("ldr value, [input, pixel]");
    takes_maximum ? write_select(r, "result", "value", "result", "value") : write_sums(r);
    r.op("subs pixel, channels");
    r.op("bpl {}b", int{next_tap});
  };
  cost.per_group = r.loop(next_word, 0, [&] {
                      r.op("mov pixel, last_pixel");
                      r.op("{}", takes_maximum ? "mov result, #0x80808080" : "movs evens, #0");
                      if (!takes_maximum) r.op("movs odds, #0");
                      cost.per_tap = r.loop(next_tap, 0, write_tap).cycles;
                      write_fold(r, takes_maximum);
                      r.op("adds input, #4");
                      r.op("cmp input, input_end");
                      r.op("bne {}b", int{next_word});
                    }).cycles;
  r.leave();
  cost.per_call = r.work().cycles;
  const SourceRef routine = r.source({"dsp/cpu", "common/fold"});
  return {takes_maximum ? "dsp maximum" : "dsp sum", routine->name, routine, {}, cost};
}

}  // namespace

Kernels kernels_for(const PoolLayer& layer, const KernelLookup& lookup) {
  if (!suits_pooling(layer) || layer.input.channels < word_elements) return {};
  return {pooling_kernel(layer, pool_loop(lookup.prices, !layer.takes_maximum()))};
}

Kernels kernels_for(const FoldLayer& layer, const KernelLookup& lookup) {
  if (Kernels kernels = vector_sums_kernels(lookup.prices, layer); !kernels.empty()) return kernels;
  if (!layer.folds_pixels() || layer.width % word_elements != 0) return {};
  return {fold_kernel(layer, fold_loop(lookup.prices, layer.takes_maximum()))};
}

}  // namespace snugc::dsp

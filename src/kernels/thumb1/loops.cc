// Layers that go element by element, and pools, as loops for the drivers of runtime/common.
#include <array>

#include "kernels/drivers.h"
#include "kernels/linear_add.h"
#include "kernels/thumb1/rescale.h"

namespace snugc::thumb1 {
namespace {

InnerLoop inner_loop(std::string name, Routine& routine, std::string_view header, Constant weights,
                     LoopCost cost) {
  routine.name_by_content();
  cost.per_call = routine.work().cycles;
  const SourceRef source = routine.source({"thumb1/cpu", header});
  return {std::move(name), source->name, source, std::move(weights), cost};
}

void write_clamp(Routine& routine, Clamp clamp, std::string_view value, std::string_view spare) {
  write_lower_clamp(routine, clamp.min, value, spare);
  write_upper_clamp(routine, clamp.max, value, spare);
}

InnerLoop add_loop(const Machine& machine, const BinaryLayer& layer, const LinearAdd& form) {
  Routine routine(machine.prices, "snug_thumb1_add", "snug_pair_loop",
                  "Adds as one linear form, from the end back.");
  routine.name_registers(
      0, {"first", "second", "output", "index", "value", "spare", "first_gain", "second_gain"});
  routine.name_register("offset", 12);
  routine.enter(4, 7);
  routine.op("ldr r4, [sp, #20]");
  routine.op("ldm r4!, {{spare, first_gain, second_gain}}");
  routine.op("mov offset, spare");
  routine.op("subs index, #1");
  const Work each = routine.loop(1, 0, [&] {
    routine.op("ldrsb value, [first, index]");
    routine.op("ldrsb spare, [second, index]");
    routine.op("muls value, first_gain, value");
    routine.op("muls spare, second_gain, spare");
    routine.op("adds value, spare");
    routine.op("add value, offset");
    routine.op("asrs value, value, #{}", form.shift);
    write_clamp(routine, layer.clamp, "value", "spare");
    routine.op("strb value, [output, index]");
    routine.op("subs index, #1");
    routine.op("bpl 1b");
  });
  routine.leave();
  return inner_loop("thumb1 add", routine, "common/pairs",
                    owned_constant(std::vector{form.offset, form.first, form.second}),
                    {.per_group = each.cycles});
}

// From `count` results at `output`, which are in r1 and r2.
void write_bounds(Routine& routine) {
  routine.op("adds r2, output");
  routine.op("mov end, r2");
  routine.op("movs r2, #1");
  routine.op("mov step, r2");
}

InnerLoop multiply_loop(const Machine& machine, const BinaryLayer& layer, const RescaleForm& form) {
  Routine routine(machine.prices, "snug_thumb1_multiply", "snug_pair_loop", "Multiplies, and rescales.");
  RescaleLoop loop(routine, form);
  routine.name_register("first", 0);
  routine.name_register("distance", 12);
  routine.enter_narrow(3);
  routine.op("subs r1, r1, first");
  routine.op("mov distance, r1");
  routine.op("movs output, r2");
  routine.op("movs r2, r3");
  write_bounds(routine);
  routine.op("ldr weights, [sp, #32]");
  loop.load_record();
  loop.write([&] {
    routine.op("mov high, distance");
    routine.op("ldrsb high, [first, high]");
    routine.op("ldrb value, [first]");
    routine.op("adds first, #1");
    routine.op("sxtb value, value");
    add_small(routine, "value", -layer.first_zero_point);
    add_small(routine, "high", -layer.second_zero_point);
    routine.op("muls value, high, value");
  });
  routine.leave();
  const Work each = loop.write_rare_cases();
  return inner_loop("thumb1 multiply", routine, "common/pairs", rescale_record(0, layer.scaling.output),
                    {.per_group = each.cycles});
}

// Takes the input at `address` into `result`.
void write_fold(Routine& routine, bool takes_maximum, std::string_view address) {
  routine.op("ldrsb value, [{}]", address);
  if (takes_maximum) {
    routine.op("subs value, value, result");
    routine.op("asrs spare, value, #31");
    routine.op("bics value, spare");
  }
  routine.op("adds result, value");
}

}  // namespace

Kernels kernels_for(const BinaryLayer& layer, const Machine& machine) {
  if (layer.multiplies) {
    const RescaleForm form =
        rescale_form(std::array{layer.scaling.output}, layer.output_zero_point, layer.clamp);
    return {pairs_kernel(layer, multiply_loop(machine, layer, form))};
  }
  const std::optional<LinearAdd> form = find_linear_add(layer);
  return form ? Kernels{pairs_kernel(layer, add_loop(machine, layer, *form))} : Kernels{};
}

Kernels kernels_for(const SumsLayer& layer, const Machine& machine) {
  const RescaleForm form = rescale_form(std::array{layer.multiplier}, layer.zero_point, layer.clamp);
  Routine routine(machine.prices, "snug_thumb1_finish_sums", "snug_map_loop", "Rescales sums.");
  RescaleLoop loop(routine, form, false);
  routine.name_register("sums", 0);
  routine.enter_narrow(3);
  write_bounds(routine);
  routine.op("movs weights, r3");
  loop.load_record();
  loop.write([&] {
    routine.op("ldm sums!, {{value}}");
    routine.op("add value, bias");
  });
  routine.leave();
  const Work each = loop.write_rare_cases();
  return {map_kernel(layer.row_sums,
                     inner_loop("thumb1 finish sums", routine, "common/map",
                                rescale_record(layer.bias, layer.multiplier), {.per_group = each.cycles}))};
}

Kernels kernels_for(const FoldLayer& layer, const Machine& machine) {
  if (!layer.folds_pixels()) return {};
  Routine routine(machine.prices, "snug_thumb1_fold", "snug_fold_loop",
                  "Folds pixels, one channel at a time.");
  routine.name_registers(0, {"input", "results", "channels", "last", "index", "value", "result", "spare"});
  routine.name_register("end", 12);
  routine.enter(4, 7);
  routine.op("subs last, #1");
  routine.op("muls last, channels, last");
  routine.op("adds value, input, channels");
  routine.op("mov end, value");
  LoopCost cost;
  cost.per_group = routine
                       .loop(1, 0,
                             [&] {
                               routine.op("ldr result, [results]");
                               routine.op("movs index, last");
                               cost.per_tap =
                                   routine
                                       .loop(2, 0,
                                             [&] {
                                               write_fold(routine, layer.takes_maximum(), "input, index");
                                               routine.op("subs index, index, channels");
                                               routine.op("bpl 2b");
                                             })
                                       .cycles;
                               routine.op("stm results!, {{result}}");
                               routine.op("adds input, #1");
                               routine.op("cmp input, end");
                               routine.op("bne 1b");
                             })
                       .cycles;
  routine.leave();
  return {fold_kernel(layer, inner_loop("thumb1 fold", routine, "common/fold", {}, cost))};
}

Kernels kernels_for(const PoolLayer& layer, const Machine& machine) {
  if (!suits_pooling(layer)) return {};
  const bool takes_maximum = layer.takes_maximum();
  Routine routine(machine.prices, "snug_thumb1_pool", "snug_pool_loop", "Pools, one channel at a time.");
  routine.name_registers(0, {"rows", "offset", "row", "channels", "index", "value", "result", "spare",
                             "window", "output", "pixel_end", "rows_end", "last"});
  routine.name_register("pixels", thumb::link_register);
  routine.enter_narrow(4);
  routine.op("mov window, r0");
  routine.op("mov output, r2");
  routine.op("mov pixels, r3");
  routine.op("ldm r0!, {{r4-r7}}");
  routine.op("movs channels, r7");
  routine.op("lsls r5, r5, #2");
  routine.op("adds r5, r4");
  routine.op("mov rows_end, r5");
  routine.op("subs r6, #1");
  routine.op("muls r6, channels, r6");
  routine.op("mov last, r6");
  LoopCost cost;
  routine.loop(1, 1, [&] {
    routine.op("adds value, offset, channels");
    routine.op("mov pixel_end, value");
    cost.per_group =
        routine
            .loop(2, 0,
                  [&] {
                    routine.op("mov rows, window");
                    routine.op("ldr rows, [rows]");
                    routine.op("movs result, #0");
                    if (takes_maximum) add_small(routine, "result", layer.clamp.min);
                    cost.per_window_row =
                        routine
                            .loop(3, 0,
                                  [&] {
                                    routine.op("ldm rows!, {{row}}");
                                    routine.op("adds row, offset");
                                    routine.op("mov index, last");
                                    cost.per_tap =
                                        routine
                                            .loop(4, 0,
                                                  [&] {
                                                    write_fold(routine, takes_maximum, "row, index");
                                                    routine.op("subs index, index, channels");
                                                    routine.op("bpl 4b");
                                                  })
                                            .cycles;
                                    routine.op("cmp rows, rows_end");
                                    routine.op("bne 3b");
                                  })
                            .cycles;
                    if (!takes_maximum) {
                      routine.comment(
                          "The magnitude times the top 24 bits of the reciprocal, plus one, rounds as a "
                          "division does.");
                      routine.op("mov spare, window");
                      routine.op("ldr spare, [spare, #28]");
                      routine.op("lsrs spare, spare, #7");
                      routine.op("adds spare, #1");
                      routine.op("asrs index, result, #31");
                      routine.op("eors result, index");
                      routine.op("subs result, result, index");
                      routine.op("muls result, spare, result");
                      routine.op("lsrs result, result, #23");
                      routine.op("adds result, #1");
                      routine.op("lsrs result, result, #1");
                      routine.op("eors result, index");
                      routine.op("subs result, result, index");
                    }
                    if (takes_maximum ? layer.clamp.max < 127 : layer.clamp != Clamp{})
                      write_clamp(routine, layer.clamp, "result", "spare");
                    routine.op("mov spare, output");
                    routine.op("strb result, [spare]");
                    routine.op("adds spare, #1");
                    routine.op("mov output, spare");
                    routine.op("adds offset, #1");
                    routine.op("cmp offset, pixel_end");
                    routine.op("bne 2b");
                  })
            .cycles;
    routine.op("mov spare, window");
    routine.op("ldr spare, [spare, #24]");
    routine.op("subs offset, offset, channels");
    routine.op("adds offset, spare");
    routine.op("mov spare, pixels");
    routine.op("subs spare, #1");
    routine.op("mov pixels, spare");
    routine.op("bne 1b");
  });
  routine.leave();
  InnerLoop loop = inner_loop("thumb1 pool", routine, "common/pools", {}, cost);
  loop.cost.per_call /= 2;  // most of it is for a whole stretch
  return {pooling_kernel(layer, loop)};
}

}  // namespace snugc::thumb1

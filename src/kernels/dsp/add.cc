#include <algorithm>

#include "base/integers.h"
#include "kernels/dsp/kernels.h"
#include "kernels/linear_add.h"
#include "kernels/runtime.h"

namespace snugc::dsp {
namespace {

constexpr int unrolled_bytes = 8;

enum Label { next_group = 1, groups_done, next_byte, done };

void write_element(Routine& routine, int shift, Clamp clamp) {
  routine.op("ldrsb value, [input_a], #1");
  routine.op("ldrsb other, [input_b], #1");
  routine.op("mla value, value, first, offset");
  routine.op("mla value, other, second, value");
  if (clamp == Clamp{}) {
    routine.op("ssat value, #8, value, asr #{}", shift);
  } else {
    routine.op("add value, slide, value, asr #{}", shift);
    write_clamp(routine, clamp, "value");
  }
  routine.op("strb value, [output], #1");
}

}  // namespace

std::vector<Kernel> add_kernels(const AddLayer& layer) {
  const std::optional<LinearAdd> form = find_linear_add(layer);
  if (!form) return {};
  Routine routine(
      fmt::format("snug_dsp_add_shift{}{}", form->shift, RescaleForm{.clamp = layer.clamp}.name_suffix()),
      "snug_dsp_add_bytes", "Eight bytes at a time, and then the rest.");
  int number = 0;
  for (const char* name :
       {"input_a", "input_b", "output", "count", "first", "second", "offset", "value", "other", "slide"})
    routine.name_register(name, number++);
  routine.op("push {{r4-r9}}");
  routine.op("ldr value, [sp, #24]");
  routine.op("ldm value, {{first, second, offset}}");
  if (layer.clamp != Clamp{}) routine.op("mov slide, #{}", clamp_offset(layer.clamp));
  routine.op("b {}f", int{groups_done});
  routine.label(next_group);
  routine.directive(fmt::format(".rept {}", unrolled_bytes));
  const int64_t before = routine.instructions();
  write_element(routine, form->shift, layer.clamp);
  const int64_t per_byte = routine.instructions() - before;
  routine.directive(".endr");
  routine.label(groups_done);
  routine.op("subs count, count, #{}", unrolled_bytes);
  routine.op("bge {}b", int{next_group});
  routine.op("adds count, count, #{}", unrolled_bytes);
  routine.op("beq {}f", int{done});
  routine.label(next_byte);
  write_element(routine, form->shift, layer.clamp);
  routine.op("subs count, count, #1");
  routine.op("bne {}b", int{next_byte});
  routine.label(done);
  routine.op("pop {{r4-r9}}");
  routine.op("bx lr");

  const SourceRef source = routine.source("dsp/add");
  return {
      {.name = "dsp add",
       .function = "snug_dsp_add",
       .parameters = {{"add", source->name},
                      {"plane",
                       braced({{"first", form->first}, {"second", form->second}, {"offset", form->offset}})},
                      {"row_bytes", layer.row_bytes}},
       .source = source,
       .cycles = [per_byte, row_bytes = layer.row_bytes](CallShape shape) {
         const int64_t bytes = shape.rows * row_bytes;
         return 15 + 80 * ceil_div(shape.rows, shape.adjacent_input_rows) + bytes * per_byte +
                2 * bytes / unrolled_bytes;
       }}};
}

}  // namespace snugc::dsp

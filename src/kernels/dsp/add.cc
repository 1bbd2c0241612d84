// Nearly every add is one plane, rounded once. The rest, such as those whose scales are in small
// whole ratios, look each input up in a table of its rescaled values.
#include <algorithm>
#include <array>
#include <functional>

#include "base/integers.h"
#include "kernels/dsp/kernels.h"
#include "kernels/linear_add.h"

namespace snugc::dsp {
namespace {

constexpr int unrolled_bytes = 8;
constexpr int table_bytes = 256 * 4;

enum Label { next_group = 1, groups_done, next_byte, done };

Routine begin_routine(const std::string& name) {
  Routine routine(name, "snug_dsp_add_bytes", "Eight bytes at a time, and then the rest.");
  int number = 0;
  for (const char* text : {"input_a", "input_b", "output", "count", "weights", "value", "other"})
    routine.name_register(text, number++);
  routine.op("push {{r4-r11, lr}}");
  routine.op("ldr weights, [sp, #36]");
  return routine;
}

// `write_value` reads a byte of each input, and leaves their result in `value`.
Kernel finish_kernel(const AddLayer& layer, std::string name, Routine& routine, Constant constants,
                     const std::function<void()>& write_value) {
  const auto write_element = [&] {
    write_value();
    routine.op("strb value, [output], #1");
  };
  routine.op("b {}f", int{groups_done});
  routine.label(next_group);
  routine.directive(fmt::format(".rept {}", unrolled_bytes));
  const int64_t before = routine.instructions();
  write_element();
  const int64_t per_byte = routine.instructions() - before;
  routine.directive(".endr");
  routine.label(groups_done);
  routine.op("subs count, count, #{}", unrolled_bytes);
  routine.op("bge {}b", int{next_group});
  routine.op("adds count, count, #{}", unrolled_bytes);
  routine.op("beq {}f", int{done});
  routine.label(next_byte);
  write_element();
  routine.op("subs count, count, #1");
  routine.op("bne {}b", int{next_byte});
  routine.label(done);
  routine.op("pop {{r4-r11, pc}}");

  const SourceRef source = routine.source("dsp/add");
  Kernel kernel = {.name = std::move(name),
                   .function = "snug_dsp_add",
                   .parameters = {{"add", source->name}, {"row_bytes", layer.row_bytes}},
                   .source = source,
                   .weights = std::move(constants)};
  kernel.in_place = true;
  kernel.cycles = [per_byte, row_bytes = layer.row_bytes](CallShape shape) {
    const int64_t bytes = shape.rows * row_bytes;
    return 15 + 85 * ceil_div(shape.rows, shape.adjacent_input_rows) + bytes * per_byte +
           2 * bytes / unrolled_bytes;
  };
  return kernel;
}

Kernel linear_kernel(const AddLayer& layer, const LinearAdd& form) {
  Routine routine = begin_routine(
      fmt::format("snug_dsp_add_shift{}{}", form.shift, RescaleForm{.clamp = layer.clamp}.name_suffix()));
  int number = 7;
  for (const char* name : {"first", "second", "offset", "slide"}) routine.name_register(name, number++);
  routine.op("ldrd first, second, [weights]");
  routine.op("ldrd offset, slide, [weights, #8]");
  const std::vector<int32_t> constants = {form.first, form.second, form.offset, clamp_offset(layer.clamp)};
  return finish_kernel(layer, "dsp add", routine, owned_constant(constants), [&] {
    routine.op("ldrsb value, [input_a], #1");
    routine.op("ldrsb other, [input_b], #1");
    routine.op("mla value, value, first, offset");
    routine.op("mla value, other, second, value");
    if (layer.clamp == Clamp{}) {
      routine.op("ssat value, #8, value, asr #{}", form.shift);
    } else {
      routine.op("add value, slide, value, asr #{}", form.shift);
      write_clamp(routine, layer.clamp, "value");
    }
  });
}

// Indexed by the stored byte.
std::vector<int32_t> input_table(int32_t zero_point, Multiplier multiplier, int sign) {
  std::vector<int32_t> table(256);
  for (int value = -128; value < 128; ++value)
    table[value & 255] = sign * rescale((value - zero_point) * (1 << 20), multiplier);
  return table;
}

std::vector<Kernel> table_kernels(const AddLayer& layer) {
  const auto firsts = input_table(layer.first_zero_point, layer.scaling.first, 1);
  const auto seconds = input_table(layer.second_zero_point, layer.scaling.second, layer.subtracts ? -1 : 1);
  const Extremes sums = {int64_t{std::ranges::min(firsts)} + std::ranges::min(seconds),
                         int64_t{std::ranges::max(firsts)} + std::ranges::max(seconds)};
  const std::optional<Rescale> output = plan_rescale(std::array{ChannelSums{layer.scaling.output, 0, sums}},
                                                     layer.output_zero_point, layer.clamp);
  if (!output) return {};

  Routine routine = begin_routine("snug_dsp_add_tables" + output->form.name_suffix());
  name_rescale_registers(routine, 7);
  routine.name_register("firsts", 11);
  routine.name_register("seconds", 12);
  routine.op("add firsts, weights, #{}", rescale_bytes);
  routine.op("add seconds, firsts, #{}", table_bytes);
  const Constant constants =
      joined_constant({owned_constant(output->channels), owned_constant(firsts), owned_constant(seconds)});
  return {finish_kernel(layer, "dsp add by tables", routine, constants, [&] {
    routine.op("ldrb value, [input_a], #1");
    routine.op("ldrb other, [input_b], #1");
    routine.op("ldr value, [firsts, value, lsl #2]");
    routine.op("ldr other, [seconds, other, lsl #2]");
    routine.op("add value, value, other");
    write_rescale(routine, output->form, std::array<std::string, 1>{"value"}, false);
    routine.op("sub weights, weights, #{}", rescale_bytes);
  })};
}

}  // namespace

std::vector<Kernel> add_kernels(const AddLayer& layer) {
  if (const std::optional<LinearAdd> form = find_linear_add(layer)) return {linear_kernel(layer, *form)};
  return table_kernels(layer);
}

}  // namespace snugc::dsp

// The loops of runtime/common's drivers: everything that is not a convolution.
#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "kernels/broadcast.h"
#include "kernels/drivers.h"
#include "kernels/dsp/dsp.h"
#include "kernels/linear_add.h"
#include "kernels/runtime.h"

namespace snugc::dsp {
namespace {

constexpr int group_elements = 8;
constexpr int word_elements = 4;
constexpr int table_bytes = 256 * 4;

enum Label { next_group = 1, groups_done, next_single, done };

// A snug_pair_loop or a snug_map_loop. Either leaves r7 to r12 free.
class ElementLoop : public Routine {
 public:
  ElementLoop(const Prices& prices, const std::string& name, bool has_pairs)
      : Routine(prices, name, has_pairs ? "snug_pair_loop" : "snug_map_loop",
                "Eight elements at a time, and then the rest."),
        header_(has_pairs ? "common/pairs" : "common/map") {
    int number = 0;
    if (has_pairs) name_register("input_a", number++);
    for (const char* text : {has_pairs ? "input_b" : "input", "output", "count", "weights", "value", "other"})
      name_register(text, number++);
    enter(4, 11);
    if (has_pairs) op("ldr weights, [sp, #36]");
  }

  // `write_one` leaves the result for one element in `value`. `write_word` makes and stores four.
  InnerLoop finish(std::string kernel_name, Constant weights, const std::function<void()>& write_one,
                   const std::function<void()>& write_word = {}) {
    const auto write_single = [&] {
      write_one();
      op("strb value, [output], #1");
    };
    const int repeats = write_word ? group_elements / word_elements : group_elements;
    LoopCost cost = {.group_elements = group_elements};
    op("subs count, count, #{}", group_elements);
    op("blt {}f", int{groups_done});
    cost.per_group = loop(next_group, 0, [&] {
                       repeat(repeats, write_word ? write_word : write_single);
                       op("subs count, count, #{}", group_elements);
                       op("bge {}b", int{next_group});
                     }).cycles;
    label(groups_done);
    op("adds count, count, #{}", group_elements);
    op("beq {}f", int{done});
    cost.per_single = loop(next_single, 0, [&] {
                        write_single();
                        op("subs count, count, #1");
                        op("bne {}b", int{next_single});
                      }).cycles;
    label(done);
    leave();
    cost.per_call = work().cycles;
    const SourceRef routine = source({"dsp/cpu", header_});
    return {std::move(kernel_name), routine->name, routine, std::move(weights), cost};
  }

 private:
  std::string header_;
};

// Nearly every add is one plane, rounded once.
InnerLoop linear_add(const Prices& prices, const AddLayer& layer, const LinearAdd& form) {
  ElementLoop loop(
      prices,
      fmt::format("snug_dsp_add_shift{}{}", form.shift, RescaleForm{.clamp = layer.clamp}.name_suffix()),
      true);
  int number = 7;
  for (const char* name : {"first", "second", "offset", "slide"}) loop.name_register(name, number++);
  loop.op("ldrd first, second, [weights]");
  loop.op("ldrd offset, slide, [weights, #8]");
  const std::vector<int32_t> constants = {form.first, form.second, form.offset, clamp_offset(layer.clamp)};
  loop.name_registers(11, {"value_2", "other_2"});
  const auto write_sum = [&](const std::string& value, const std::string& other) {
    loop.op("mla {0}, {0}, first, offset", value);
    loop.op("mla {0}, {1}, second, {0}", value, other);
    if (layer.clamp == Clamp{}) return loop.op("ssat {0}, #8, {0}, asr #{1}", value, form.shift);
    loop.op("add {0}, slide, {0}, asr #{1}", value, form.shift);
    write_clamp(loop, layer.clamp, value);
  };
  const auto write_one = [&] {
    loop.op("ldrsb value, [input_a], #1");
    loop.op("ldrsb other, [input_b], #1");
    write_sum("value", "other");
  };
  // Two elements are under way at once.
  return loop.finish("dsp add", owned_constant(constants), write_one, [&] {
    for (int pair = 0; pair < word_elements / 2; ++pair) {
      loop.op("ldrsb value_2, [input_a, #1]");
      loop.op("ldrsb other_2, [input_b, #1]");
      loop.op("ldrsb value, [input_a], #2");
      loop.op("ldrsb other, [input_b], #2");
      write_sum("value_2", "other_2");
      write_sum("value", "other");
      loop.op("strb value_2, [output, #1]");
      loop.op("strb value, [output], #2");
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

std::optional<Rescale> output_rescale(const AddLayer& layer, Extremes sums) {
  return plan_rescale(std::array{ChannelSums{layer.scaling.output, 0, sums}}, layer.output_zero_point,
                      layer.clamp);
}

// The other adds, such as those whose scales are in small whole ratios, look up each input's rescaled value.
std::optional<InnerLoop> table_add(const Prices& prices, const AddLayer& layer) {
  const auto firsts = input_table(layer.first_zero_point, layer.scaling.first, 1);
  const auto seconds = input_table(layer.second_zero_point, layer.scaling.second, layer.subtracts ? -1 : 1);
  const std::optional<Rescale> output =
      output_rescale(layer, {int64_t{std::ranges::min(firsts)} + std::ranges::min(seconds),
                             int64_t{std::ranges::max(firsts)} + std::ranges::max(seconds)});
  if (!output) return std::nullopt;

  ElementLoop loop(prices, "snug_dsp_add_tables" + output->form.name_suffix(), true);
  name_rescale_registers(loop, 7);
  loop.name_register("firsts", 11);
  loop.name_register("seconds", 12);
  loop.op("add firsts, weights, #{}", rescale_bytes);
  loop.op("add seconds, firsts, #{}", table_bytes);
  const Constant constants =
      joined_constant({owned_constant(output->channels), owned_constant(firsts), owned_constant(seconds)});
  return loop.finish("dsp add by tables", constants, [&] {
    loop.op("ldrb value, [input_a], #1");
    loop.op("ldrb other, [input_b], #1");
    loop.op("ldr value, [firsts, value, lsl #2]");
    loop.op("ldr other, [seconds, other, lsl #2]");
    loop.op("add value, value, other");
    write_rescale(loop, output->form, std::array<std::string, 1>{"value"});
  });
}

// The weights start with both zero points, negated, in each half of a word.
std::optional<InnerLoop> multiply(const Prices& prices, const AddLayer& layer) {
  constexpr int zero_point_bytes = 8;
  constexpr int64_t largest_product = int64_t{255} * 255;
  const std::optional<Rescale> output = output_rescale(layer, {-largest_product, largest_product});
  if (!output) return std::nullopt;

  ElementLoop loop(prices, "snug_dsp_multiply_pairs" + output->form.name_suffix(), true);
  name_rescale_registers(loop, 7);
  int number = 7;
  for (const char* name : {"word_a", "word_b", "less_a", "less_b", "second", "fourth"})
    loop.name_register(name, number++);
  const auto halves = [](int32_t zero_point) { return 0x10001U * static_cast<uint16_t>(-zero_point); };
  const Constant constants = joined_constant(
      {owned_constant(std::vector{halves(layer.first_zero_point), halves(layer.second_zero_point)}),
       owned_constant(output->channels)});
  const auto write_loads = [&](const char* instruction, int bytes) {
    loop.op("ldr less_a, [weights]");
    loop.op("ldr less_b, [weights, #4]");
    loop.op("{} word_a, [input_a], #{}", instruction, bytes);
    loop.op("{} word_b, [input_b], #{}", instruction, bytes);
    loop.op("sxtab16 value, less_a, word_a");
    loop.op("sxtab16 second, less_b, word_b");
  };
  const auto write_one = [&] {
    write_loads("ldrb", 1);
    loop.op("smulbb value, value, second");
    write_rescale(loop, output->form, std::array<std::string, 1>{"value"}, 0, zero_point_bytes);
  };
  return loop.finish("dsp multiply", constants, write_one, [&] {
    write_loads("ldr", word_elements);
    loop.op("sxtab16 word_a, less_a, word_a, ror #8");
    loop.op("sxtab16 word_b, less_b, word_b, ror #8");
    loop.op("smultt other, value, second");
    loop.op("smulbb value, value, second");
    loop.op("smulbb second, word_a, word_b");
    loop.op("smultt fourth, word_a, word_b");
    const std::vector<std::string> products = {"value", "second", "other", "fourth"};
    write_rescale(loop, output->form, products, 0, zero_point_bytes);
    for (const std::string& product : products) loop.op("strb {}, [output], #1", product);
  });
}

std::optional<InnerLoop> binary_loop(const Prices& prices, const BinaryLayer& layer) {
  if (layer.multiplies) return multiply(prices, layer);
  if (const std::optional<LinearAdd> form = find_linear_add(layer)) return linear_add(prices, layer, *form);
  return table_add(prices, layer);
}

InnerLoop flip_signs(const Prices& prices) {
  ElementLoop loop(prices, "snug_dsp_flip_signs", false);
  const auto write_flip = [&](const char* load, int bytes) {
    loop.op("{} value, [input], #{}", load, bytes);
    loop.op("eor value, value, #0x80808080");
  };
  const auto write_word = [&] {
    write_flip("ldr", word_elements);
    loop.op("str value, [output], #{}", word_elements);
  };
  return loop.finish(
      "dsp flip signs", {}, [&] { write_flip("ldrb", 1); }, write_word);
}

InnerLoop table_loop(const Prices& prices, const Constant& table) {
  ElementLoop loop(prices, "snug_dsp_lookup", false);
  loop.name_registers(6, {"byte0", "byte1", "byte2", "byte3"});
  const auto write_one = [&] {
    loop.op("ldrb value, [input], #1");
    loop.op("ldrb value, [weights, value]");
  };
  return loop.finish("dsp lookup", table, write_one, [&] {
    for (const int byte : {1, 2, 3}) loop.op("ldrb byte{0}, [input, #{0}]", byte);
    loop.op("ldrb byte0, [input], #4");
    for (const int byte : {1, 2, 3, 0}) loop.op("ldrb byte{0}, [weights, byte{0}]", byte);
    for (const int byte : {1, 2, 3}) loop.op("strb byte{0}, [output, #{0}]", byte);
    loop.op("strb byte0, [output], #4");
  });
}

InnerLoop extreme_loop(const Prices& prices, bool takes_maximum) {
  ElementLoop loop(prices, takes_maximum ? "snug_dsp_larger" : "snug_dsp_smaller", true);
  const auto write_choice = [&](const char* load, int bytes) {
    loop.op("{} value, [input_a], #{}", load, bytes);
    loop.op("{} other, [input_b], #{}", load, bytes);
    loop.op("ssub8 r7, {}", takes_maximum ? "value, other" : "other, value");
    loop.op("sel value, value, other");
  };
  const auto write_word = [&] {
    write_choice("ldr", word_elements);
    loop.op("str value, [output], #{}", word_elements);
  };
  return loop.finish(
      takes_maximum ? "dsp maximum" : "dsp minimum", {}, [&] { write_choice("ldrb", 1); }, write_word);
}

}  // namespace

Kernels kernels_for(const BinaryLayer& layer, const KernelLookup& lookup) {
  const std::optional<InnerLoop> loop = binary_loop(lookup.prices, layer);
  return loop ? std::vector{pairs_kernel(layer, *loop)} : Kernels{};
}

Kernels kernels_for(const BroadcastLayer& layer, const KernelLookup& lookup) {
  return broadcast_kernels(layer, {.extreme = extreme_loop, .squares = squares_loop, .binary = binary_loop},
                           lookup);
}

Kernels kernels_for(const SumsLayer& layer, const KernelLookup& lookup) {
  const ChannelSums sums = {layer.multiplier, layer.bias, {-128 * layer.terms, 127 * layer.terms}};
  const std::optional<Rescale> output = plan_rescale(std::array{sums}, layer.zero_point, layer.clamp);
  if (!output) return {};
  ElementLoop loop(lookup.prices, "snug_dsp_finish_sums" + output->form.name_suffix(), false);
  name_rescale_registers(loop, 7);
  return {map_kernel(layer.row_sums, loop.finish("dsp finish sums", owned_constant(output->channels), [&] {
    loop.op("ldr value, [input], #4");
    write_rescale(loop, output->form, std::array<std::string, 1>{"value"});
  }))};
}

Kernels kernels_for(const LookupLayer& layer, const KernelLookup& lookup) {
  return {map_kernel(layer.row_bytes, !lookup.is_updatable && flips_signs(layer)
                                          ? flip_signs(lookup.prices)
                                          : table_loop(lookup.prices, layer.table))};
}

Kernels kernels_for(const QuantizeLayer& layer, const KernelLookup& /*lookup*/) {
  const int32_t flip = layer.is_unsigned ? 128 : 0;
  const Constant constants =
      owned_constant(std::vector{std::bit_cast<int32_t>(layer.scale), layer.zero_point - flip, flip});
  return {map_kernel(layer.row_elements, {"dsp quantize",
                                          "snug_dsp_quantize",
                                          runtime_source("dsp/quantize"),
                                          constants,
                                          {.per_call = 25, .per_group = 28}})};
}

}  // namespace snugc::dsp

// The two halves of an integer SVDF.
#include "kernels/dsp/built_in.h"
#include "kernels/dsp/dsp.h"
#include "kernels/int8_recurrent.h"

namespace snugc::dsp {
namespace {

enum Label { next_result = 1, next_words };

TileLoop append_loop(const Prices& prices, const Narrowing& narrowing, int64_t filter_bytes) {
  Routine r(prices, "snug_dsp_svdf_append", "snug_svdf_append", "From sums to the ends of histories.");
  r.name_registers(0, {"sums", "weights", "newest", "filters", "sum", "bias", "factor", "addend"});
  const std::string sum = "sum";
  r.enter(4, 7);
  prepare_narrowing(r, narrowing);
  const Work filter = r.loop(next_result, 0, [&] {
    r.op("ldr sum, [sums], #4");
    r.op("ldr bias, [weights], #4");
    r.op("add sum, sum, bias");
    write_narrowing(r, narrowing, {&sum, 1});
    r.op("str{} sum, [newest]", narrowing.is_wide() ? 'h' : 'b');
    r.add_constant("newest", "newest", filter_bytes);
    r.op("subs filters, filters, #1");
    r.op("bne {}b", int{next_result});
  });
  r.leave();
  const SourceRef routine = finished(r, "portable/svdf_push");
  return {routine->name, routine, {}, r.work(), filter};
}

// One word or two of a history, and of its weights.
void write_words(Routine& r, int words, bool is_wide, bool is_aligned) {
  for (const auto& [pointer, name] : {std::pair("history", 'h'), std::pair("weights", 'w')}) {
    if (words == 2 && is_aligned && r.core() != timing::Core::m7) {
      r.op("ldrd {0}0, {0}1, [{1}], #8", name, pointer);
      continue;
    }
    if (words == 2) r.op("ldr {}1, [{}, #4]", name, pointer);
    r.op("ldr {}0, [{}], #{}", name, pointer, 4 * words);
  }
  for (int word = 0; word < words; ++word) {
    if (!is_wide) {
      r.op("sxtb16 factor, h{}", word);
      r.op("sxtb16 addend, w{}", word);
      r.op("sxtb16 h{0}, h{0}, ror #8", word);
      r.op("sxtb16 w{0}, w{0}, ror #8", word);
      r.op("smlad sum, factor, addend, sum");
    }
    r.op("smlad sum, h{0}, w{0}, sum", word);
  }
}

// Its weights are each unit's bias, and then the time weights as they are.
Kernel sum_kernel(const SvdfLayer& layer, const KernelLookup& lookup, const SvdfSize& size, int value_bytes) {
  const int64_t unit_bytes = size.filters / size.units * size.memory * value_bytes;
  const bool is_wide = value_bytes == 2;
  const Narrowing narrowing = svdf_narrowing(layer);
  Routine r(lookup.prices, "snug_dsp_svdf_sum", "snug_svdf_routine", "Weighs the histories of each unit.");
  r.name_registers(0, {"history", "output", "bias_weights", "weights", "h0", "h1", "w0", "w1", "factor",
                       "addend", "sum", "units", "left"});
  const std::string sum = "sum";
  r.enter(4, 11);
  r.add_constant("weights", "bias_weights", 4 * size.units);
  r.set_constant("units", size.units);
  if (is_wide) prepare_narrowing(r, narrowing);
  r.loop(next_result, size.units, [&] {
    r.op("ldr sum, [bias_weights], #4");
    write_steps(r, unit_bytes / 4, 8, next_words, "left", [&](int words, bool /*are_first*/) {
      for (; words > 0; words -= 2) write_words(r, std::min(words, 2), is_wide, unit_bytes % 4 == 0);
    });
    for (int64_t byte = 0; byte < unit_bytes % 4; byte += value_bytes) {
      r.op("ldrs{} h0, [history], #{}", is_wide ? 'h' : 'b', value_bytes);
      r.op("ldrs{} w0, [weights], #{}", is_wide ? 'h' : 'b', value_bytes);
      r.op("mla sum, h0, w0, sum");
    }
    if (!is_wide) prepare_narrowing(r, narrowing);  // widening took its registers
    write_narrowing(r, narrowing, {&sum, 1});
    r.op("strb sum, [output], #1");
    r.op("subs units, units, #1");
    r.op("bne {}b", int{next_result});
  });
  r.leave();
  const Constant weights = joined_constant(
      {owned_constant(svdf_time_biases(layer.operation)), layer.operation.input(2).constant.value()});
  return svdf_items_kernel("dsp svdf sum", layer, lookup, finished(r, "common/svdf_items"), weights,
                           r.work());
}

}  // namespace

Kernels kernels_for(const SvdfLayer& layer, const KernelLookup& lookup) {
  const Operation& operation = layer.operation;
  if (operation.input().type != DType::int8) return {};
  const SvdfSize size = svdf_size(*operation.graph, *operation.node);
  const int value_bytes = element_bytes(operation.input(3).type);
  if (layer.phase == Phase::finish) return {sum_kernel(layer, lookup, size, value_bytes)};
  return {staged_svdf_kernel(operation, lookup,
                             append_loop(lookup.prices, svdf_narrowing(layer), size.memory * value_bytes))};
}

}  // namespace snugc::dsp

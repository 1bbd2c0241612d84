// The int8 softmax, layer normalisation and mean along the last axis.
#include "kernels/dsp/built_in.h"
#include "kernels/dsp/dsp.h"
#include "kernels/int8_vectors.h"
#include "ops/layer_norm.h"

namespace snugc::dsp {
namespace {

enum Label { next_vector = 1, next_values };

void name_values(Routine& r) {
  r.name_registers(10, {"x0", "x1", "x2"});
  r.name_register("x3", thumb::link_register);
}

void load_values(Routine& r, int count) {
  for (int index = count - 1; index > 0; --index) r.op("ldrsb x{0}, [input, #{0}]", index);
  r.op("ldrsb x0, [input], #{}", count);
}

void store_values(Routine& r, int count) {
  for (int index = count - 1; index > 0; --index) r.op("strb x{0}, [output, #{0}]", index);
  r.op("strb x0, [output], #{}", count);
}

// Into `largest`.
void write_maximum(Routine& r, int64_t depth) {
  const auto keep_larger = [&](int index) {
    r.op("ssub8 spare, x{}, largest", index);
    r.op("sel largest, x{}, largest", index);
  };
  r.op("mov largest, #0x80808080");
  write_steps(r, depth / 4, 4, next_values, "left", [&](int words, bool /*are_first*/) {
    for (int index = 0; index < words; ++index) r.op("ldr x{}, [input], #4", index);
    for (int index = 0; index < words; ++index) keep_larger(index);
  });
  for (const int bits : {16, 8}) {
    r.op("ror x0, largest, #{}", bits);
    keep_larger(0);
  }
  for (int index = 0; index < depth % 4; ++index) {
    r.op("ldrb x{}, [input], #1", index);
    keep_larger(index);
  }
  r.op("sxtb largest, largest");
}

Kernel softmax(const Prices& prices, const VectorLayer& layer) {
  Routine r(prices, fmt::format("snug_dsp_softmax_{}", layer.depth), "snug_map_loop",
            "For each vector: its maximum, the sum of its exponentials, and their shares.");
  r.name_registers(
      0, {"input", "output", "count", "weights", "left", "own_weights", "sum", "zeros", "scale", "spare"});
  r.name_registers(6, {"largest", "unit"});
  r.name_register("least", 6);
  name_values(r);
  const auto for_exponentials = [&](const std::function<void(int)>& write) {
    r.add_constant("input", "input", -layer.depth);
    write_steps(r, layer.depth, 4, next_values, "left", [&](int count, bool /*are_first*/) {
      load_values(r, count);
      for (int index = 0; index < count; ++index) r.op("ldr x{0}, [own_weights, x{0}, lsl #2]", index);
      write(count);
    });
  };
  r.enter(4, 11);
  r.op("add weights, weights, #{}", 4 * 255);
  const Work vector = r.loop(next_vector, 0, [&] {
    write_maximum(r, layer.depth);
    r.op("sub own_weights, weights, largest, lsl #2");
    r.op("mov sum, #0");
    r.op("mov scale, #{}", 1 << 20);
    for_exponentials([&](int count) {
      for (int index = 0; index < count; ++index) r.op("smmlar sum, x{}, scale, sum", index);
    });
    write_softmax_scale(r);
    r.op("add scale, scale, scale");
    r.comment("Multiplying by the unit shifts right by 35 - zeros.");
    r.op("mov spare, #1");
    r.op("lsl unit, spare, zeros");
    r.op("lsr unit, unit, #3");
    r.op("mvn least, #127");
    for_exponentials([&](int count) {
      for (int index = 0; index < count; ++index) {
        r.op("smmlar x{0}, x{0}, scale, x{0}", index);
        r.op("smmlar x{0}, x{0}, unit, least", index);
        r.op("ssat x{0}, #8, x{0}", index);
      }
      store_values(r, count);
    });
    r.add_constant("count", "count", -layer.depth);
    r.op("cmp count, #0");
    r.op("bne {}b", int{next_vector});
  });
  r.leave();
  return softmax_kernel("dsp softmax", layer, finished(r, "common/map"), r.work(), vector);
}

InnerLoop norm_loop(Routine& r, std::string_view header) {
  r.leave();
  const SourceRef routine = finished(r, header);
  return {"dsp layer norm", routine->name, routine, {}, {.per_call = r.work().cycles}};
}

InnerLoop moments(const Prices& prices, int64_t depth) {
  Routine r(prices, fmt::format("snug_dsp_moments_{}", depth), "snug_moments_loop",
            "A sum, and a sum of squares.");
  r.name_registers(0, {"input", "left", "sums", "ones", "sum", "squares", "x0", "x1"});
  r.name_register("evens", 12);
  r.enter(4, 7);
  r.op("mov ones, #0x10001");
  r.op("movs sum, #0");
  r.op("movs squares, #0");
  write_steps(r, depth / 4, 4, next_values, "left", [&](int words, bool /*are_first*/) {
    for (int index = 0; index < words; ++index) {
      const std::string odds = fmt::format("x{}", index % 2);
      r.op("ldr {}, [input], #4", odds);
      r.op("sxtb16 evens, {}", odds);
      r.op("sxtb16 {0}, {0}, ror #8", odds);
      for (const std::string& pair : {std::string("evens"), odds}) {
        r.op("smlad sum, {}, ones, sum", pair);
        r.op("smlad squares, {0}, {0}, squares", pair);
      }
    }
  });
  for (int index = 0; index < depth % 4; ++index) {
    r.op("ldrsb x0, [input], #1");
    r.op("add sum, sum, x0");
    r.op("mla squares, x0, x0, squares");
  }
  r.op("strd sum, squares, [sums]");
  return norm_loop(r, "common/moments");
}

InnerLoop normalize(const Prices& prices, int64_t depth) {
  Routine r(prices, fmt::format("snug_dsp_normalize_{}", depth), "snug_normalize_loop",
            "Four channels at a time.");
  r.name_registers(
      0, {"input", "output", "left", "weights", "slope", "offset", "gain0", "gain1", "bias0", "bias1"});
  name_values(r);
  const auto write_group = [&](int count) {
    load_values(r, count);
    for (int index = 0; index < count; ++index) {
      r.op("ldr gain{}, [weights, #{}]", index % 2, 4 * index);
      r.op("ldr bias{}, [weights, #{}]", index % 2, 16 + 4 * index);
      r.op("mla x{0}, x{0}, slope, offset", index);
      r.op("smmla x{0}, x{0}, gain{1}, bias{1}", index, index % 2);
      r.op("ssat x{0}, #8, x{0}, asr #{1}", index, norm_step_bits);
    }
    r.op("add weights, weights, #32");
    store_values(r, count);
  };
  r.enter(4, 11);
  r.op("ldrd slope, offset, [sp, #36]");
  write_steps(r, depth / 4, 1, next_values, "left",
              [&](int /*steps*/, bool /*are_first*/) { write_group(4); });
  if (depth % 4 != 0) write_group(static_cast<int>(depth % 4));
  return norm_loop(r, "common/layer_norm");
}

}  // namespace

Kernels vector_sums_kernels(const Prices& prices, const FoldLayer& layer) {
  if (!sums_vectors(layer)) return {};
  return {vector_sums_kernel("dsp vector sums", layer, moments(prices, layer.height))};
}

Kernels kernels_for(const VectorLayer& layer, const KernelLookup& lookup) {
  if (suits_tuned_softmax(layer)) return {softmax(lookup.prices, layer)};
  if (!is_int8_layer_norm(layer)) return {};
  return {
      layer_norm_kernel(layer, moments(lookup.prices, layer.depth), normalize(lookup.prices, layer.depth))};
}

}  // namespace snugc::dsp

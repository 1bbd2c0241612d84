// The int8 softmax, layer normalisation and mean along the last axis.
#include "kernels/helium/built_in.h"
#include "kernels/helium/helium.h"
#include "kernels/int8_vectors.h"
#include "ops/layer_norm.h"

namespace snugc::helium {
namespace {

enum Label { next_vector = 1, next_values };

Kernel softmax(const Prices& prices, const VectorLayer& layer) {
  Routine r(prices, fmt::format("snug_softmax_{}", layer.depth), "snug_map_loop",
            "For each vector: its maximum, the sum of its exponentials, and their shares.");
  r.name_registers(0, {"input", "output", "count", "weights", "sum", "at", "zeros", "own_weights", "scale"});
  r.name_register("spare", 12);
  r.name_register("largest", 4);
  r.name_register("shift", 6);
  // Four values at a time, or two such fours side by side where that leaves none over.
  const auto for_exponentials = [&](const std::function<void(int)>& write) {
    const int fours = layer.depth % 8 == 0 ? 2 : 1;
    r.op("mov at, input");
    r.op("mov spare, #128");
    write_loop(r, next_values, fours == 2 ? layer.depth / 8 : layer.depth, fours == 2 ? 0 : 32, [&] {
      for (int four = 0; four < fours; ++four) {
        r.op("vldrb.s32 q{}, [at], #4", 2 + four);
        r.op("vadd.i32 q{0}, q{0}, spare", 2 + four);
        r.op("vldrw.u32 q{}, [own_weights, q{}, uxtw #2]", four, 2 + four);
      }
      for (int four = 0; four < fours; ++four) write(four);
    });
  };
  r.enter(4, 8);
  r.op("add weights, weights, #{}", 4 * 127);
  const Work vector = r.loop(next_vector, 0, [&] {
    r.op("mov at, input");
    r.op("mvn largest, #127");
    write_loop(r, next_values, layer.depth, 8, [&] {
      r.op("vldrb.8 q0, [at], #16");
      r.op("vmaxv.s8 largest, q0");
    });
    r.op("sub own_weights, weights, largest, lsl #2");
    r.op("mov sum, #0");
    for_exponentials([&](int four) {
      r.op("vrshr.u32 q{0}, q{0}, #12", four);
      r.op("vaddva.u32 sum, q{}", four);
    });
    write_softmax_scale(r);
    r.op("sub shift, zeros, #35");
    for_exponentials([&](int four) {
      r.op("vqrdmulh.s32 q{0}, q{0}, scale", four);
      r.op("vrshl.s32 q{}, shift", four);
      r.op("vsub.i32 q{0}, q{0}, spare", four);
      r.op("vqmovnb.s16 q{0}, q{0}", four);
      r.op("vstrb.32 q{}, [output], #4", four);
    });
    r.add_constant("input", "input", layer.depth);
    r.add_constant("output", "output", layer.depth - round_up(layer.depth, 4));
    r.add_constant("count", "count", -layer.depth);
    r.op("cmp count, #0");
    r.op("bne {}b", int{next_vector});
  });
  r.leave();
  return softmax_kernel("helium softmax", layer, finished(r, "common/map"), r.work(), vector);
}

InnerLoop norm_loop(Routine& r, std::string_view header) {
  r.leave();
  const SourceRef routine = finished(r, header);
  return {"helium layer norm", routine->name, routine, {}, {.per_call = r.work().cycles}};
}

InnerLoop moments(const Prices& prices, int64_t depth) {
  Routine r(prices, fmt::format("snug_moments_{}", depth), "snug_moments_loop",
            "A sum, and a sum of squares.");
  r.name_registers(0, {"input", "count", "sums"});
  r.name_register("sum", 4);
  r.name_register("squares", 12);
  r.enter(4, 4);
  r.op("movs sum, #0");
  r.op("mov squares, #0");
  write_loop(r, next_values, depth, 8, [&] {
    r.op("vldrb.8 q0, [input], #16");
    r.op("vaddva.s8 sum, q0");
    r.op("vmladava.s8 squares, q0, q0");
  });
  r.op("strd sum, squares, [sums]");
  return norm_loop(r, "common/moments");
}

InnerLoop normalize(const Prices& prices, int64_t depth) {
  Routine r(prices, fmt::format("snug_normalize_{}", depth), "snug_normalize_loop",
            "Four channels at a time.");
  r.name_registers(0, {"input", "output", "slope", "weights"});
  r.name_register("offset", 12);
  r.enter(4, 3);
  r.op("ldrd slope, offset, [sp, #4]");
  r.op("vdup.32 q3, slope");
  write_loop(r, next_values, depth, 32, [&] {
    r.op("vldrb.s32 q0, [input], #4");
    r.op("vmlas.s32 q0, q3, offset");
    r.op("vldrw.32 q1, [weights], #16");
    r.op("vmulh.s32 q0, q0, q1");
    r.op("vldrw.32 q2, [weights], #16");
    r.op("vadd.i32 q2, q0, q2");
    r.op("vshr.s32 q2, q2, #{}", norm_step_bits);
    r.op("vqmovnb.s32 q2, q2");
    r.op("vqmovnb.s16 q2, q2");
    r.op("vstrb.32 q2, [output], #4");
  });
  return norm_loop(r, "common/layer_norm");
}

}  // namespace

Kernels vector_sums_kernels(const Prices& prices, const FoldLayer& layer) {
  if (!sums_vectors(layer)) return {};
  return {vector_sums_kernel("helium vector sums", layer, moments(prices, layer.height))};
}

Kernels kernels_for(const VectorLayer& layer, const KernelLookup& lookup) {
  if (suits_tuned_softmax(layer)) return {softmax(lookup.prices, layer)};
  if (!is_int8_layer_norm(layer)) return {};
  return {
      layer_norm_kernel(layer, moments(lookup.prices, layer.depth), normalize(lookup.prices, layer.depth))};
}

}  // namespace snugc::helium

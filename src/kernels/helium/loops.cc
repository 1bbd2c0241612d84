// The layers that work element by element.
#include <algorithm>

#include "kernels/broadcast.h"
#include "kernels/drivers.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/rescaling.h"
#include "kernels/linear_add.h"

namespace snugc::helium {
namespace {

constexpr int next_vector = 1;

// Ends a routine with its loop, each round of which takes `elements`.
InnerLoop ending_in_loop(std::string name, Routine& r, std::string_view header, Constant weights,
                         int elements, const Routine::Writer& write_round) {
  const Work round = r.loop(next_vector, 0, write_round);
  r.leave();
  const SourceRef routine = finished(r, header);
  return {
      std::move(name), routine->name, routine, std::move(weights), {r.work().cycles, elements, round.cycles}};
}

// For sums that all have one multiplier.
Constant factors_for(Multiplier multiplier, const Rescaling& rescaling) {
  std::vector<uint8_t> factors(rescaling.factor_bytes());
  pack_factors({&multiplier, 1}, rescaling, Lanes{}, factors);
  return owned_constant(std::move(factors));
}

Routine pair_routine(const Prices& prices, const char* name, const char* purpose) {
  Routine r(prices, name, "snug_pair_loop", purpose);
  r.name_registers(0, {"first", "second", "output", "count"});
  r.name_register("constants", 12);
  return r;
}

InnerLoop multiply(const Prices& prices, const AddLayer& layer) {
  const Multiplier multiplier = layer.scaling.output;
  const Rescaling rescaling = choose_rescaling({&multiplier, 1}, layer.output_zero_point, layer.clamp);
  Routine r = pair_routine(prices, "snug_multiply", "Eight products at a time.");
  r.enter(4, 6);
  r.op("ldr constants, [sp, #16]");
  r.op("mov r4, #{}", layer.first_zero_point);
  r.op("mov r5, #{}", layer.second_zero_point);
  r.op("mov r6, #{}", layer.output_zero_point);
  return ending_in_loop("helium multiply", r, "common/pairs", factors_for(multiplier, rescaling), 8, [&] {
    r.comment("A tail-predicated loop would cut a word of products in two.");
    r.op("vctp.16 count");
    r.op("vpstt");
    r.op("vldrbt.s16 q2, [first], #8");
    r.op("vldrbt.s16 q3, [second], #8");
    r.op("vsub.i16 q2, q2, r4");
    r.op("vsub.i16 q3, q3, r5");
    r.op("vmullb.s16 q0, q2, q3");
    r.op("vmullt.s16 q1, q2, q3");
    r.op("mov lr, constants");
    write_rescale(r, rescaling, {"lr", "r6", "q2", "q3"}, {"q0", "q1"});
    r.op("vqmovnb.s32 q0, q0");
    r.op("vqmovnt.s32 q0, q1");
    r.op("vqmovnb.s16 q0, q0");
    write_clamp(r, layer.clamp, "q2", {"q0"});
    r.op("vpst");
    r.op("vstrbt.16 q0, [output], #8");
    r.op("subs count, #8");
    r.op("bgt {}b", next_vector);
  });
}

// The first constants fill vectors from q2 on, and the rest go to registers from r4 on. The first two are the
// clamp. `write_sum` leaves four results in q0.
InnerLoop add_loop(const char* name, Routine r, const std::vector<int32_t>& constants, int vectors,
                   const std::function<void(Routine&)>& write_sum) {
  const int last_register = 3 + static_cast<int>(constants.size()) - vectors;
  r.op("ldr constants, [sp]");
  r.enter(4, last_register);
  r.save_vectors(vectors > 3 ? 4 : 1);
  for (int vector = 2; vector < 2 + vectors; ++vector) {
    r.op("ldr lr, [constants], #4");
    r.op("vdup.32 q{}, lr", vector);
  }
  r.op("ldm constants, {{r4-r{}}}", last_register);
  r.op("dlstp.32 lr, count");
  return ending_in_loop(name, r, "common/pairs", owned_constant(constants), 4, [&] {
    write_sum(r);
    r.op("vmax.s32 q0, q0, q2");
    r.op("vmin.s32 q0, q0, q3");
    r.op("vstrb.32 q0, [output], #4");
    r.op("letp lr, {}b", next_vector);
  });
}

void write_linear_sum(Routine& r) {
  r.op("vldrb.s32 q0, [first], #4");
  r.op("vmlas.s32 q0, q4, r5");
  r.op("vldrb.s32 q1, [second], #4");
  r.op("vmla.s32 q0, q1, r4");
  r.op("vshl.s32 q0, r6");
}

// The exponents are in q4 to q6, the fractions in r4 to r6, the zero points in r7 to r9, and the sign in r10.
void write_rescaled_sum(Routine& r) {
  for (const int input : {0, 1}) {
    const std::string vector = fmt::format("q{}", input);
    r.op("vldrb.s32 {}, [{}], #4", vector, input == 0 ? "first" : "second");
    r.op("vsub.i32 {0}, {0}, r{1}", vector, 7 + input);
    r.op("vshl.i32 {0}, {0}, #20", vector);
    r.op("vqrdmulh.s32 {0}, {0}, r{1}", vector, 4 + input);
    write_shift_right(r, vector, fmt::format("q{}", 4 + input), "q7");
  }
  r.op("vmla.s32 q0, q1, r10");
  r.op("vqrdmulh.s32 q0, q0, r6");
  write_shift_right(r, "q0", "q6", "q7");
  r.op("vadd.i32 q0, q0, r9");
}

InnerLoop add(const Prices& prices, const AddLayer& layer) {
  const auto [min, max] = layer.clamp;
  if (const std::optional<LinearAdd> linear = find_linear_add(layer)) {
    return add_loop(
        "helium linear add",
        pair_routine(prices, "snug_add_linear", "clamp((a * first + b * second + offset) >> shift)"),
        {min, max, linear->first, linear->second, linear->offset, -linear->shift}, 3, write_linear_sum);
  }
  const auto& [first, second, output] = layer.scaling;
  return add_loop("helium add",
                  pair_routine(prices, "snug_add_rescaled", "Rescales each input, and then their sum."),
                  {min, max, first.exponent, second.exponent, output.exponent, first.fraction,
                   second.fraction, output.fraction, layer.first_zero_point, layer.second_zero_point,
                   layer.output_zero_point, layer.subtracts ? -1 : 1},
                  5, write_rescaled_sum);
}

Routine map_routine(const Prices& prices, const char* name, const char* purpose) {
  Routine r(prices, name, "snug_map_loop", purpose);
  r.name_registers(0, {"input", "output", "count", "constants"});
  return r;
}

std::optional<InnerLoop> binary_loop(const Prices& prices, const BinaryLayer& layer) {
  if (layer.multiplies) return multiply(prices, layer);
  const auto& [first, second, output] = layer.scaling;
  if (std::max({first.exponent, second.exponent, output.exponent}) > 0) return std::nullopt;
  return add(prices, layer);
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
  const Rescaling rescaling = choose_rescaling({&layer.multiplier, 1}, layer.zero_point, layer.clamp);
  Routine r = map_routine(lookup.prices, "snug_finish_sums", "From int32 sums to bytes, four at a time.");
  r.enter(4, 5);
  r.set_constant("r4", layer.bias);
  r.op("mov r5, #{}", layer.zero_point);
  r.op("dlstp.32 lr, count");
  const auto write_round = [&] {
    r.op("vldrw.32 q0, [input], #16");
    r.op("vadd.i32 q0, q0, r4");
    r.op("mov r12, constants");
    write_rescale(r, rescaling, {"r12", "r5", "q2", "q3"}, {"q0"});
    r.op("vqmovnb.s32 q0, q0");
    r.op("vqmovnb.s16 q0, q0");
    write_clamp(r, layer.clamp, "q2", {"q0"});
    r.op("vstrb.32 q0, [output], #4");
    r.op("letp lr, {}b", next_vector);
  };
  return {
      map_kernel(layer.row_sums, ending_in_loop("helium finish sums", r, "common/map",
                                                factors_for(layer.multiplier, rescaling), 4, write_round))};
}

Kernels kernels_for(const LookupLayer& layer, const KernelLookup& lookup) {
  if (lookup.is_updatable || !flips_signs(layer))
    return {map_kernel(layer.row_bytes, table_loop(lookup.prices, layer.table))};
  Routine r = map_routine(lookup.prices, "snug_flip_signs", "Between int8 and uint8.");
  r.enter(4, 3);
  r.op("movs r3, #128");
  r.op("dlstp.8 lr, count");
  const auto write_round = [&] {
    r.op("vldrb.8 q0, [input], #16");
    r.op("vadd.i8 q0, q0, r3");
    r.op("vstrb.8 q0, [output], #16");
    r.op("letp lr, {}b", next_vector);
  };
  return {map_kernel(layer.row_bytes,
                     ending_in_loop("helium flip signs", r, "common/map", {}, vector_bytes, write_round))};
}

}  // namespace snugc::helium

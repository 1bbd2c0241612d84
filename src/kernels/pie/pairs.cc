// Add, subtract and multiply, eight bytes at a time. QACC then has lanes of 40 bits, but takes only products
// of 16-bit lanes, so wider constants come in pieces. The weights are vectors of those constants.
#include <array>
#include <cstdlib>

#include "base/integers.h"
#include "kernels/drivers.h"
#include "kernels/linear_add.h"
#include "kernels/pie/pie.h"
#include "kernels/pie/routine.h"
#include "kernels/runtime.h"

namespace snugc::pie {
namespace {

constexpr int64_t lanes = 8;
constexpr int64_t most_lane = INT16_MAX;
constexpr int piece_bits = 11;  // of a multiplier

// The vectors of the weights. The last three are a multiply's.
enum Slot { scalars, ones, largest, least, most, shift, first_zero, second_zero, sign_bit };

using Vector = std::array<int64_t, lanes>;

Vector all(int64_t value) { return {value, value, value, value, value, value, value, value}; }

// The remainder of least size.
int64_t centred_rest(int64_t value, int64_t divisor) {
  return value - floor_div(value + divisor / 2, divisor) * divisor;
}

// None if a constant is too wide for its lane.
std::optional<Constant> weights_of(const BinaryLayer& layer, const Vector& own_scalars, int64_t shift_bits) {
  const auto in_high_halves = [](int64_t value) { return Vector{0, value, 0, value, 0, value, 0, value}; };
  std::vector<Vector> vectors = {
      own_scalars, all(1), all(most_lane), in_high_halves(layer.clamp.min), in_high_halves(layer.clamp.max),
      {shift_bits}};
  if (layer.multiplies)
    vectors.insert(vectors.end(), {all(-layer.first_zero_point), all(-layer.second_zero_point), all(1 << 9)});
  std::vector<int16_t> values;
  for (const Vector& vector : vectors) {
    for (const int64_t value : vector) {
      if (std::abs(value) > most_lane) return std::nullopt;
      values.push_back(static_cast<int16_t>(value));
    }
  }
  return owned_constant(values);
}

// A slope is 512 times one lane, plus another. The offset is `largest` times two lanes, plus a third.
std::optional<Constant> add_weights(const BinaryLayer& layer) {
  const std::optional<LinearAdd> form = find_linear_add(layer);
  if (!form) return std::nullopt;
  const int64_t first = form->first, second = form->second, offset = form->offset;
  if ((128 * (std::abs(first) + std::abs(second)) + std::abs(offset)) >> form->shift >= most_lane)
    return std::nullopt;
  const int64_t multiple = offset / most_lane;
  return weights_of(layer,
                    {first / 512, first % 512, second / 512, second % 512, multiple / 2,
                     multiple - multiple / 2, offset % most_lane},
                    form->shift);
}

// With p for the product, s for the shift and z for the output's zero point, the reference's two roundings
// are
//   (p * fraction + 2^30 + 2^(30 + s) - (p < 0 ? 2^31 : 0)) >> (31 + s), plus z.
// The fraction has three pieces. Each of the lower two leaves a carry that fits a lane, since |p| < 2^16.
std::optional<Constant> multiply_weights(const BinaryLayer& layer) {
  const int shift_bits = -layer.scaling.output.exponent;
  if (shift_bits < 2 || shift_bits > 30) return std::nullopt;  // with less, a result might not fit a lane
  Vector own{};
  int64_t rest = layer.scaling.output.fraction;
  for (size_t piece = 0; piece < 3; ++piece) {
    const int64_t value = piece < 2 ? centred_rest(rest, 1 << piece_bits) : rest;
    own[2 * piece] = 2 * value;
    own[2 * piece + 1] = value;
    rest = (rest - value) >> piece_bits;
  }
  const int64_t offset = 256 + (2 * layer.output_zero_point + 1) * (int64_t{256} << shift_bits);
  own[6] = offset / most_lane;
  own[7] = offset % most_lane;
  return weights_of(layer, own, shift_bits + 9);
}

void load(Routine& r, int vector, Slot slot) {
  r.op("ld.qr q{}, weights, {}", vector, (slot - 1) * vector_bytes);
}

void multiply_by_scalar(Routine& r, int vector, int lane) {
  r.op("ee.vsmulas.s16.qacc q{}, q7, {}", vector, lane);
}

// Into lanes of 16 bits. It leaves zeros in q4.
void load_widened(Routine& r, int vector, std::string_view from) {
  r.op("ee.vld.l.64.ip q{}, {}, 8", vector, from);
  r.op("ee.zero.q q4");
  r.op("ee.vcmp.lt.s8 q3, q{}, q4", vector);
  r.op("ee.vzip.8 q{}, q3", vector);
}

void write_add(Routine& r) {
  r.op("ee.zero.qacc");
  for (const int input : {0, 1}) {
    r.op("ee.vld.l.64.ip q1, {}, 0", input == 0 ? "first" : "second");
    load_widened(r, 0, input == 0 ? "first" : "second");
    r.op("ee.vzip.8 q4, q1");  // 256 times the input
    multiply_by_scalar(r, 0, 2 * input + 1);
    multiply_by_scalar(r, 4, 2 * input);
    multiply_by_scalar(r, 4, 2 * input);
  }
  multiply_by_scalar(r, 6, 4);
  multiply_by_scalar(r, 6, 5);
  multiply_by_scalar(r, 5, 6);
}

void write_multiply(Routine& r) {
  for (const int input : {0, 1}) {
    load(r, 2, input == 0 ? first_zero : second_zero);
    load_widened(r, input, input == 0 ? "first" : "second");
    r.op("ee.vadds.s16 q{0}, q{0}, q2", input);
  }
  r.comment("The product is twice q0, plus q1.");
  r.op("ee.zero.qacc");
  r.op("ee.vmulas.s16.qacc q0, q1");
  r.op("ee.andq q1, q0, q1");
  r.op("ee.andq q1, q1, q5");
  r.op("ee.srcmb.s16.qacc q0, one, 0");
  for (int piece = 0; piece < 3; ++piece) {
    if (piece > 0) r.op("ee.srcmb.s16.qacc q2, piece_bits, 0");
    r.op("ee.zero.qacc");
    multiply_by_scalar(r, 0, 2 * piece);
    multiply_by_scalar(r, 1, 2 * piece + 1);
    if (piece > 0) r.op("ee.vmulas.s16.qacc q2, q5");
  }
  load(r, 2, sign_bit);
  r.op("ee.vcmp.lt.s16 q0, q0, q4");
  r.op("ee.vmulas.s16.qacc q0, q2");
  multiply_by_scalar(r, 6, 6);
  multiply_by_scalar(r, 5, 7);
}

// The limits are applied in lanes of 32 bits.
void write_store(Routine& r) {
  r.op("ee.srcmb.s16.qacc q1, shift, 0");
  r.op("ee.zero.q q0");
  load(r, 2, least);
  load(r, 3, most);
  r.op("ee.vzip.16 q0, q1");
  for (const int half : {0, 1}) r.op("ee.vmax.s32 q{0}, q{0}, q2", half);
  for (const int half : {0, 1}) r.op("ee.vmin.s32 q{0}, q{0}, q3", half);
  r.op("ee.vunzip.16 q0, q1");
  r.op("ee.vunzip.8 q1, q0");
  r.op("ee.vst.l.64.ip q1, out, 8");
}

}  // namespace

Kernels kernels_for(const BinaryLayer& layer, const KernelLookup& lookup) {
  const int64_t run_bytes = layer.vector_bytes > 0 ? layer.vector_bytes : layer.row_bytes;
  if (run_bytes < lanes) return {};
  const std::optional<Constant> weights = layer.multiplies ? multiply_weights(layer) : add_weights(layer);
  if (!weights) return {};

  const std::string name = layer.multiplies ? "multiply" : "add";
  Routine r(fmt::format("snug_pie_{}_lanes", name), "snug_pair_loop",
            "Its pointers and its count are multiples of 8.",
            {"first", "second", "out", "count", "weights", "shift", "one", "piece_bits"});
  r.op("l32i shift, weights, {}", shift * vector_bytes);
  r.op("addi weights, weights, 16");
  load(r, 7, scalars);
  load(r, 5, ones);
  load(r, 6, largest);
  if (layer.multiplies) {
    r.op("movi one, 1");
    r.op("movi piece_bits, {}", piece_bits);
  }
  r.op("srli count, count, 3");
  const int64_t per_group = r.loop("count", [&] {
    layer.multiplies ? write_multiply(r) : write_add(r);
    write_store(r);
  });
  r.op("retw");

  // Runs that are not aligned go through the stack.
  const bool is_aligned = run_bytes % lanes == 0;
  const LoopCost cost = {.per_call = r.instructions() + (is_aligned ? 25 : 150),
                         .group_elements = lanes,
                         .per_group = per_group + (is_aligned ? 0 : 40)};
  const SourceRef source = calling(runtime_source("pie/" + name), {r.source("common/pairs")});
  return {aligned(pairs_kernel(layer, {"pie " + name, "snug_pie_" + name, source, *weights, cost}), lanes,
                  lookup)};
}

}  // namespace snugc::pie

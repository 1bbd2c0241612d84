#include "kernels/helium/built_in.h"

#include "kernels/helium/rescaling.h"

namespace snugc::helium {
namespace {

constexpr int64_t tile_rows = 4;
constexpr int64_t most_straight_vectors = 3;

// Every load is word-aligned. The last of a row may take some bytes of the next, which meet zeros.
int64_t padded(int64_t depth) { return round_up(depth, word_bytes); }

}  // namespace

void prepare_narrowing(Routine& r, const Narrowing& narrowing) {
  r.set_constant("factor", narrowing.multiplier.fraction);
  if (narrowing.zero_point != 0) r.set_constant("addend", narrowing.zero_point);
}

void write_narrowing(Routine& r, const Narrowing& narrowing, std::string_view sums, std::string_view spare) {
  const int exponent = narrowing.multiplier.exponent;
  if (exponent > 0) r.op("vshl.i32 {0}, {0}, #{1}", sums, exponent);
  r.op("vqrdmulh.s32 {0}, {0}, factor", sums);
  if (exponent < 0 && narrowing.keeps_negatives()) {
    r.op("vshr.s32 {}, {}, #31", spare, sums);
    r.op("vadd.i32 {0}, {0}, {1}", sums, spare);
  }
  if (exponent < 0) r.op("vrshr.s32 {0}, {0}, #{1}", sums, -exponent);
  if (narrowing.zero_point != 0) r.op("vqadd.s32 {0}, {0}, addend", sums);
  r.op("vqmovnb.s32 {0}, {0}", sums);
  if (narrowing.is_wide()) return;
  r.op("vqmovnb.s16 {0}, {0}", sums);
  write_clamp(r, narrowing.clamp, spare, {sums});
}

void gather_sums(Routine& r) {
  r.op("vmov q0[2], q0[0], sum0, sum2");
  r.op("vmov q0[3], q0[1], sum1, sum3");
}

void enable_lanes(Routine& r, int bits, int64_t count) {
  r.set_constant("factor", count);
  r.op("vctp.{} factor", bits);
}

void write_loop(Routine& r, int label, int64_t count, int bits, const Routine::Writer& write) {
  if (bits == 0 && count <= 1) return count == 1 ? write() : void();
  r.set_constant("lr", count);
  bits == 0 ? r.op("dls lr, lr") : r.op("dlstp.{} lr, lr", bits);
  r.loop(label, bits == 0 ? count : ceil_div(count * bits / 8, vector_bytes), [&] {
    write();
    r.op("{} lr, {}b", bits == 0 ? "le" : "letp", label);
  });
}

int64_t dot_tile_bytes(int64_t depth) { return tile_rows * padded(depth) + vector_bytes; }

void pack_dot_tile(const Constant& weights, int64_t depth, Range rows, std::span<const int32_t> all_biases,
                   std::span<uint8_t> out) {
  for (int64_t lane = 0; lane < rows.size(); ++lane) {
    const std::vector<uint8_t> row = weights.elements<uint8_t>((rows.first + lane) * depth, depth);
    for (int64_t first = 0; first < depth; first += vector_bytes) {
      const int64_t bytes = std::min<int64_t>(vector_bytes, depth - first);
      std::copy_n(&row[first], bytes, &out[tile_rows * first + lane * padded(bytes)]);
    }
    pack_word(out, padded(depth) + lane, all_biases[rows.first + lane]);
  }
}

void write_dots(Routine& r, int label, std::string_view input, int64_t depth) {
  int64_t done_bytes = 0;
  const auto write_products = [&](int64_t bytes) {
    for (int row = 0; row < tile_rows; ++row) {
      r.op("vldrb.8 q{}, [weights], #{}", 1 + row % 2, padded(bytes));
      r.op("vmladav{}.s8 sum{}, q0, q{}", done_bytes == 0 ? "" : "a", row, 1 + row % 2);
    }
    done_bytes += bytes;
  };
  const int64_t vectors = depth / vector_bytes;
  const int64_t rounds = vectors > most_straight_vectors ? (vectors - 1) / 2 : 0;
  const auto write_vector = [&] {
    rounds > 0 ? r.op("vldrb.8 q0, [{}], #16", input) : r.op("vldrb.8 q0, [{}, #{}]", input, done_bytes);
    write_products(vector_bytes);
  };
  for (int64_t vector = 0; vector < vectors - 2 * rounds; ++vector) write_vector();
  write_loop(r, label, rounds, 0, [&] {
    write_vector();
    write_vector();
  });
  if (const int64_t rest = depth % vector_bytes; rest > 0) {
    enable_lanes(r, 8, rest);
    r.op("vpst");
    r.op("vldrbt.8 q0, [{}, #{}]", input, rounds > 0 ? 0 : done_bytes);
    write_products(rest);
  }
  if (rounds > 0) r.add_constant(input, input, -vectors * vector_bytes);
  r.op("vldrw.32 q1, [weights], #16");
  gather_sums(r);
  r.op("vadd.i32 q0, q0, q1");
}

}  // namespace snugc::helium

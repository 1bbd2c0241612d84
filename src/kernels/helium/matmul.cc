// A vector times a matrix, both read where they lie. The matrix's zero point becomes a bias: that point times
// the sum of the vector.
#include "kernels/matmul.h"

#include "kernels/helium/built_in.h"
#include "kernels/helium/helium.h"

namespace snugc::helium {
namespace {

constexpr int vector_sums = 4;
constexpr int most_held_depth = 32;
constexpr int most_offset_bytes = 127;

enum Label { next_tile = 1, next_depth };

class Writer {
 public:
  Writer(const Prices& prices, const RowProduct& product)
      : product_(product),
        r_(prices, fmt::format("snug_matmul_{}x{}", product.depth, product.columns), "snug_matmul_row",
           "A vector times a matrix, a tile of columns at a time.") {}

  Kernel kernel(const MatMulLayer& layer) {
    const bool holds_vector = product_.is_by_dots && depth_ % 8 == 0 && depth_ <= most_held_depth;
    r_.name_registers(0, {"vector", "matrix", "output", "factor", "sum0", "addend", "sum1", "tiles", "sum2",
                          "spare", "sum3", "other", "bias"});
    r_.enter(4, 11);
    write_bias();
    holds_vector ? write_held_dots() : product_.is_by_dots ? write_looped_dots() : write_rows();
    r_.leave();
    return matmul_kernel("helium matmul", layer, finished(r_, "common/matmul"), r_.work());
  }

 private:
  bool has_bias() const { return product_.matrix_zero_point != 0; }

  void write_bias() {
    if (!has_bias()) return;
    r_.set_constant("bias", -depth_ * product_.vector_zero_point);
    write_loop(r_, next_depth, depth_, 8, [&] {
      r_.op("vldrb.8 q0, [vector], #16");
      r_.op("vaddva.s8 bias, q0");
    });
    r_.add_constant("vector", "vector", -round_up(depth_, vector_bytes));
    r_.set_constant("spare", -product_.matrix_zero_point);
    r_.op("mul bias, bias, spare");
  }

  void write_tiles(int width, const std::function<void(int columns)>& write_tile) {
    const int64_t tiles = product_.columns / width;
    if (tiles == 1) write_tile(width);
    if (tiles > 1) {
      r_.set_constant("tiles", tiles);
      r_.loop(next_tile, tiles, [&] {
        write_tile(width);
        r_.op("subs tiles, tiles, #1");
        r_.op("bne {}b", int{next_tile});
      });
    }
    if (product_.columns % width != 0) write_tile(static_cast<int>(product_.columns % width));
  }

  // Fewer than four columns come last of all.
  void write_results(std::string_view sums, std::string_view spare, int columns) {
    write_narrowing(r_, product_.result, sums, spare);
    if (columns >= vector_sums) return r_.op("vstrb.32 {}, [output], #4", sums);
    enable_lanes(r_, 32, columns);
    r_.op("vpst");
    r_.op("vstrbt.32 {}, [output]", sums);
  }

  // A short vector stays in registers from q2 on, in 16 bits and without its zero point.
  void write_held_dots() {
    const auto steps = static_cast<int>(depth_ / 8);
    if (steps > 2) r_.save_vectors(steps - 2);
    r_.set_constant("spare", product_.vector_zero_point);
    for (int step = 0; step < steps; ++step) {
      r_.op("vldrb.s16 q{}, [vector, #{}]", 2 + step, 8 * step);
      r_.op("vsub.i16 q{0}, q{0}, spare", 2 + step);
    }
    prepare_narrowing(r_, product_.result);
    write_tiles(vector_sums, [&](int columns) {
      for (int index = 0; index < columns * steps; ++index) {
        r_.op("vldrb.s16 q{}, [matrix], #8", index % 2);
        r_.op("vmladav{}.s16 sum{}, q{}, q{}", index % steps == 0 ? "" : "a", index / steps, index % 2,
              2 + index % steps);
      }
      gather_sums(r_);
      if (has_bias()) r_.op("vadd.i32 q0, q0, bias");
      write_results("q0", "q1", columns);
    });
  }

  // Each column also meets q3, which is the vector's zero point negated. A byte cannot hold 128, so for that
  // the vector and its zero point are complemented, which negates their difference.
  void write_looped_dots() {
    const int32_t zero_point = product_.vector_zero_point;
    const bool complements = zero_point == INT8_MIN;
    const std::array<const char*, vector_sums> pointers = {"matrix", "spare", "other", "addend"};
    if (zero_point != 0) r_.op("vmov.i8 q3, #{}", -(complements ? ~zero_point : zero_point) & 0xff);
    if (has_bias() && complements) r_.op("rsb bias, bias, #0");
    write_tiles(vector_sums, [&](int columns) {
      for (int column = 0; column < columns; ++column) {
        if (column > 0) r_.add_constant(pointers.at(column), pointers.at(column - 1), depth_);
        r_.op("mov sum{}, {}", column, has_bias() ? "bias" : "#0");
      }
      write_loop(r_, next_depth, depth_, 8, [&] {
        r_.op("vldrb.8 q0, [vector], #16");
        if (complements) r_.op("vmvn q0, q0");
        for (int column = 0; column < columns; ++column) {
          r_.op("vldrb.8 q{}, [{}], #16", 1 + column % 2, pointers.at(column));
          r_.op("vmladava.s8 sum{}, q0, q{}", column, 1 + column % 2);
          if (zero_point != 0) r_.op("vmladava.s8 sum{}, q3, q{}", column, 1 + column % 2);
        }
      });
      r_.add_constant("vector", "vector", -round_up(depth_, vector_bytes));
      r_.add_constant("matrix", "matrix", columns * depth_ - round_up(depth_, vector_bytes));
      prepare_narrowing(r_, product_.result);
      gather_sums(r_);
      if (complements) r_.op("vneg.s32 q0, q0");
      write_results("q0", "q1", columns);
    });
  }

  // One value of the vector times a row of the tile. The load of its first columns goes last, and moves on.
  void write_row(int columns, int turn) {
    const char* value = turn % 2 == 0 ? "spare" : "other";
    const int vectors = static_cast<int>(ceil_div(columns, vector_sums));
    const bool loads_advance = product_.columns <= most_offset_bytes;
    r_.op("ldrsb {}, [vector], #1", value);
    r_.add_constant(value, value, -product_.vector_zero_point);
    for (int index = vectors - 1; index >= 0; --index) {
      const bool is_partial = vector_sums * (index + 1) > columns;
      const int loaded = 4 + (turn * vectors + index) % 2;
      if (is_partial) r_.op("vpst");
      r_.op("vldrb{}.s32 q{}, {}", is_partial ? "t" : "", loaded,
            index == 0 && loads_advance ? fmt::format("[matrix], #{}", product_.columns)
                                        : fmt::format("[matrix, #{}]", vector_sums * index));
      r_.op("vmla.s32 q{}, q{}, {}", index, loaded, value);
    }
    if (!loads_advance) r_.add_constant("matrix", "matrix", product_.columns);
  }

  void write_rows() {
    constexpr int round_rows = 4;
    r_.save_vectors(2);
    if (!has_bias()) r_.op("mov bias, #0");
    write_tiles(4 * vector_sums, [&](int columns) {
      const auto write_turns = [&](int64_t turns) {
        for (int turn = 0; turn < turns; ++turn) write_row(columns, turn);
      };
      for (int index = 0; vector_sums * index < columns; ++index) r_.op("vdup.32 q{}, bias", index);
      if (columns % vector_sums != 0) enable_lanes(r_, 32, columns % vector_sums);
      write_turns(depth_ % round_rows);
      write_loop(r_, next_depth, depth_ / round_rows, 0, [&] { write_turns(round_rows); });
      r_.add_constant("vector", "vector", -depth_);
      r_.add_constant("matrix", "matrix", columns - depth_ * product_.columns);
      prepare_narrowing(r_, product_.result);
      for (int index = 0; vector_sums * index < columns; ++index)
        write_results(fmt::format("q{}", index), fmt::format("q{}", 4 + index % 2),
                      columns - vector_sums * index);
    });
  }

  RowProduct product_;
  int64_t depth_ = product_.depth;
  Routine r_;
};

}  // namespace

Kernels kernels_for(const MatMulLayer& layer, const KernelLookup& lookup) {
  if (!is_plain_int8(layer)) return {};
  return {Writer(lookup.prices, row_product(layer)).kernel(layer)};
}

}  // namespace snugc::helium

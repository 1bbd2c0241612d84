// A vector times a matrix, four columns at a time. Both are read where they lie, and SXTAB16 takes off each
// zero point as it widens.
#include "kernels/matmul.h"

#include <array>

#include "kernels/dsp/built_in.h"
#include "kernels/dsp/dsp.h"

namespace snugc::dsp {
namespace {

constexpr int tile_columns = 4;
constexpr int64_t most_stride_bytes = 4095 / 3;  // the reach of a load

enum Label { next_tile = 1, next_words, next_singles };
enum Frame { output_at = 0, tiles_at = 4 };

class Writer {
 public:
  Writer(const Prices& prices, const RowProduct& product)
      : product_(product),
        r_(prices, fmt::format("snug_dsp_matmul_{}x{}", product.depth, product.columns), "snug_matmul_row",
           "A vector times a matrix, four columns at a time.") {}

  Kernel kernel(const MatMulLayer& layer) {
    r_.name_registers(0, {"vector", "matrix", "less_v", "less_m", "evens", "odds", "word", "other", "sum0",
                          "sum1", "sum2", "sum3", "half"});
    r_.name_register("left", thumb::link_register);
    r_.name_registers(4, {"factor", "addend", "output", "tiles"});
    const int64_t tiles = product_.columns / tile_columns;
    r_.set_constant("r3", tiles);
    r_.enter(2, 11);
    const auto halves = [](int32_t zero_point) { return 0x10001U * static_cast<uint16_t>(-zero_point); };
    r_.set_constant("less_v", halves(product_.vector_zero_point));
    r_.set_constant("less_m", halves(product_.matrix_zero_point));
    if (tiles > 0) {
      r_.loop(next_tile, tiles, [&] {
        write_tile(tile_columns);
        r_.add_constant("vector", "vector", -product_.depth);
        r_.add_constant("matrix", "matrix", tile_columns * column_step() - product_.depth * depth_step());
        r_.op("ldr tiles, [sp, #{}]", int{tiles_at});
        r_.op("subs tiles, tiles, #1");
        r_.op("strd output, tiles, [sp]");
        r_.op("bne {}b", int{next_tile});
      });
    }
    if (const int columns = static_cast<int>(product_.columns % tile_columns); columns > 0)
      write_tile(columns);
    r_.leave();
    return matmul_kernel("dsp matmul 1x4", layer, finished(r_, "common/matmul"), r_.work());
  }

 private:
  int64_t depth_step() const { return product_.is_by_dots ? 1 : product_.columns; }
  int64_t column_step() const { return product_.is_by_dots ? product_.depth : 1; }

  void widen(std::string_view to, std::string_view less, std::string_view from, bool takes_odd) {
    r_.op("sxtab16 {}, {}, {}{}", to, less, from, takes_odd ? ", ror #8" : "");
  }

  void multiply(int column, std::string_view first, std::string_view second, bool is_fresh) {
    is_fresh ? r_.op("smuad sum{}, {}, {}", column, first, second)
             : r_.op("smlad sum{0}, {1}, {2}, sum{0}", column, first, second);
  }

  // The load of offset 0 goes last, and moves the pointer.
  void load_matrix(std::string_view instruction, std::string_view to, int64_t offset_bytes,
                   int64_t advance_bytes) {
    if (offset_bytes != 0) return r_.op("{} {}, [matrix, #{}]", instruction, to, offset_bytes);
    if (advance_bytes < 256) return r_.op("{} {}, [matrix], #{}", instruction, to, advance_bytes);
    r_.op("{} {}, [matrix]", instruction, to);
    r_.add_constant("matrix", "matrix", advance_bytes);
  }

  void write_dots(int columns, bool is_fresh) {
    for (int column = columns - 1; column >= 0; --column) {
      const char* word = column % 2 == 0 ? "word" : "other";
      load_matrix("ldr", word, column * product_.depth, 4);
      widen("half", "less_m", word, false);
      widen(word, "less_m", word, true);
      multiply(column, "evens", "half", is_fresh);
      multiply(column, "odds", word, false);
    }
  }

  // Two rows of the tile are turned into a pair of values for each column.
  void write_rows(bool is_fresh) {
    for (const int row : {1, 0}) {
      load_matrix("ldr", "other", (row + 2) * product_.columns, 0);
      load_matrix("ldr", "word", row * product_.columns, 4 * product_.columns);
      r_.op("pkhbt half, word, other, lsl #16");
      r_.op("pkhtb other, other, word, asr #16");
      for (int column = 0; column < tile_columns; ++column) {
        const char* pair = column < 2 ? "half" : "other";
        const char* widened = column % 2 == 0 ? "word" : pair;
        widen(widened, "less_m", pair, column % 2 == 1);
        multiply(column, row == 0 ? "evens" : "odds", widened, is_fresh && row == 1);
      }
    }
  }

  void write_word(int columns, bool is_fresh) {
    r_.op("ldr odds, [vector], #4");
    widen("evens", "less_v", "odds", false);
    widen("odds", "less_v", "odds", true);
    product_.is_by_dots ? write_dots(columns, is_fresh) : write_rows(is_fresh);
  }

  void write_single(int columns, bool is_fresh) {
    r_.op("ldrsb evens, [vector], #1");
    r_.add_constant("evens", "evens", -product_.vector_zero_point);
    for (int column = columns - 1; column >= 0; --column) {
      const char* word = column % 2 == 0 ? "word" : "other";
      load_matrix("ldrsb", word, column * column_step(), depth_step());
      r_.add_constant(word, word, -product_.matrix_zero_point);
      is_fresh ? r_.op("mul sum{}, evens, {}", column, word)
               : r_.op("mla sum{0}, evens, {1}, sum{0}", column, word);
    }
  }

  void write_tile(int columns) {
    const int64_t words = product_.is_by_dots || columns == tile_columns ? product_.depth / 4 : 0;
    write_steps(r_, words, 2, next_words, "left", [&](int steps, bool are_first) {
      for (int step = 0; step < steps; ++step) write_word(columns, are_first && step == 0);
    });
    write_steps(r_, product_.depth - 4 * words, 2, next_singles, "left", [&](int steps, bool are_first) {
      for (int step = 0; step < steps; ++step) write_single(columns, words == 0 && are_first && step == 0);
    });
    const std::array<std::string, tile_columns> sums = {"sum0", "sum1", "sum2", "sum3"};
    r_.op("ldr output, [sp, #{}]", int{output_at});
    prepare_narrowing(r_, product_.result);
    write_narrowing(r_, product_.result, std::span(sums).first(columns));
    for (int column = 0; column < columns; ++column) r_.op("strb sum{}, [output], #1", column);
  }

  RowProduct product_;
  Routine r_;
};

}  // namespace

Kernels kernels_for(const MatMulLayer& layer, const KernelLookup& lookup) {
  if (!is_plain_int8(layer)) return {};
  const RowProduct product = row_product(layer);
  const int64_t stride_bytes = product.is_by_dots ? product.depth : product.columns;
  if (product.columns > 1 && stride_bytes > most_stride_bytes) return {};
  return {Writer(lookup.prices, product).kernel(layer)};
}

}  // namespace snugc::dsp

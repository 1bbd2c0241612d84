// The whole words of each row come first in the panel, and then the bytes that are left of all rows.
#include "kernels/dsp/windows.h"

#include "base/integers.h"

namespace snugc::dsp {
namespace {

constexpr int next_row = 1;

void write_row_addresses(Routine& r, const std::string& entry) {
  r.op("ldr from_b, {}", entry);
  r.op("add from_a, from_b, offset_a");
  r.op("add from_b, from_b, offset_b");
}

void write_words(Routine& r, int words) {
  write_row_addresses(r, "[rows], #4");
  for (int word = 0; word < words; ++word) {
    r.op("ldr odds_a, [from_a, #{}]", 4 * word);
    r.op("ldr odds_b, [from_b, #{}]", 4 * word);
    for (const char pixel : {'a', 'b'}) r.op("sxtb16 evens_{0}, odds_{0}", pixel);
    for (const char pixel : {'a', 'b'}) r.op("sxtb16 odds_{0}, odds_{0}, ror #8", pixel);
    int offset = 16 * word;
    for (const char* name : {"evens_a", "evens_b", "odds_a", "odds_b"})
      r.op("str {}, [panel, #{}]", name, std::exchange(offset, offset + 4));
  }
  r.op("add panel, panel, #{}", 16 * words);
}

// Two make a step. The last byte is repeated to fill its word, and there meets weights that cancel it.
void write_bytes(Routine& r, int rows, int row_bytes, InputOrder& order) {
  const size_t first_slot = order.size();
  order.resize(first_slot + round_up(int64_t{rows} * (row_bytes % 4), 4), -1);
  int index = 0;
  for (int row = 0; row < rows; ++row) {
    write_row_addresses(r, fmt::format("[rows, #{}]", 4 * (row_bytes < 4 ? row : row - rows)));
    for (int at = row_bytes / 4 * 4; at < row_bytes; ++at, ++index) {
      const int slot = index / 4 * 4 + index / 2 % 2 + index % 2 * 2;
      order[first_slot + slot] = row * row_bytes + at;
      const char* const name = index % 2 == 0 ? "evens" : "odds";
      for (const char pixel : {'a', 'b'}) r.op("ldrsb {0}_{1}, [from_{1}, #{2}]", name, pixel, at);
      const bool is_last = row + 1 == rows && at + 1 == row_bytes;
      for (int place = index; place < (is_last ? round_up(index + 1, 4) : index + 1); ++place) {
        for (const int pixel : {0, 1})
          r.op("strh {}_{}, [panel, #{}]", name, "ab"[pixel], place / 2 * 8 + 4 * pixel + place % 2 * 2);
      }
    }
  }
}

}  // namespace

WindowRoutine window_routine(const Prices& prices, int rows, int row_bytes, int step_bytes) {
  Routine r(prices, fmt::format("snug_dsp_window_{}x{}", rows, row_bytes), "snug_dsp_window",
            fmt::format("Widens {} rows of {} bytes, for each of two pixels.", rows, row_bytes));
  r.name_registers(0, {"panel", "rows", "offset_a", "offset_b", "from_a", "from_b", "odds_a", "odds_b"});
  r.name_register("evens_a", 12);
  r.name_register("evens_b", thumb::link_register);
  r.name_register("rows_end", 8);
  const int words = row_bytes / 4;
  const bool loops = prices.core == timing::Core::m4 && words > 0;  // to leave the tiles in its cache
  r.enter(4, loops ? 8 : 7);
  if (loops) {
    r.op("add rows_end, rows, #{}", 4 * rows);
    r.loop(next_row, rows, [&] {
      write_words(r, words);
      r.op("cmp rows, rows_end");
      r.op("bne {}b", next_row);
    });
  } else if (words > 0) {
    r.repeat(rows, [&] { write_words(r, words); });
  }
  InputOrder order;
  for (int row = 0; row < rows; ++row) append_run(order, int64_t{row} * row_bytes, int64_t{4} * words);
  if (row_bytes % 4 != 0) write_bytes(r, rows, row_bytes, order);
  r.leave();
  const int64_t unaligned_loads = step_bytes % 4 == 0 ? 0 : int64_t{3} * rows * words / 2;
  return {r.source({"dsp/small_conv"}),
          r.work() + Work{.cycles = unaligned_loads * (prices.core == timing::Core::m7 ? 3 : 1)}, order};
}

}  // namespace snugc::dsp

#include "kernels/thumb/pool_window.h"

namespace snugc::thumb {

void write_pool_window(Routine& r, std::string_view pixel_bytes, const Routine::Writer& take_tap,
                       LoopCost& cost) {
  constexpr int next_row = 3, next_tap = 4;
  const auto write_tap = [&] {
    take_tap();
    r.op("subs tap, {}", pixel_bytes);
    r.op("bpl {}b", next_tap);
  };
  const auto write_row = [&] {
    r.op("ldr from, [entry], #4");
    r.op("add from, offset");
    r.op("add from, channel");
    r.op("mov tap, last_tap");
    cost.per_tap = r.loop(next_tap, 0, write_tap).cycles;
    r.op("cmp entry, table_end");
    r.op("bne {}b", next_row);
  };
  cost.per_window_row = r.loop(next_row, 0, write_row).cycles;
}

}  // namespace snugc::thumb

#include "kernels/broadcast.h"
#include "kernels/helium/built_in.h"
#include "kernels/helium/helium.h"

namespace snugc::helium {

InnerLoop squares_loop(const Prices& prices, const SquaredDifference& layer) {
  constexpr int next_vector = 1;
  Routine r(prices, "snug_square_differences", "snug_pair_loop",
            "Looks up both inputs, and squares their difference.");
  r.name_registers(0,
                   {"first", "second", "output", "count", "weights", "second_weights", "factor", "addend"});
  r.enter(4, 7);
  r.op("ldr weights, [sp, #20]");
  r.op("add second_weights, weights, #{}", SquaredDifference::table_bytes);
  prepare_narrowing(r, layer.result);
  r.op("dlstp.32 lr, count");
  const Work round = r.loop(next_vector, 0, [&] {
    r.op("vldrb.u32 q2, [first], #4");
    r.op("vldrb.u32 q3, [second], #4");
    r.op("vldrh.s32 q0, [weights, q2, uxtw #1]");
    r.op("vldrh.s32 q1, [second_weights, q3, uxtw #1]");
    r.op("vsub.i32 q0, q0, q1");
    r.op("vmul.i32 q0, q0, q0");
    write_narrowing(r, layer.result, "q0", "q1");
    r.op("vstrb.32 q0, [output], #4");
    r.op("letp lr, {}b", next_vector);
  });
  r.leave();
  const SourceRef routine = finished(r, "common/pairs");
  return {
      "helium squared difference", routine->name, routine, layer.tables, {r.work().cycles, 4, round.cycles}};
}

}  // namespace snugc::helium

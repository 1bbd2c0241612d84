#include "kernels/broadcast.h"
#include "kernels/dsp/built_in.h"
#include "kernels/dsp/dsp.h"

namespace snugc::dsp {

InnerLoop squares_loop(const Prices& prices, const SquaredDifference& layer) {
  constexpr int next_element = 1;
  Routine r(prices, "snug_dsp_square_pairs", "snug_pair_loop",
            "Looks up both inputs, and squares their difference.");
  r.name_registers(
      0, {"first", "second", "output", "count", "x", "y", "weights", "second_weights", "factor", "addend"});
  const std::string result = "x";
  r.enter(4, 9);
  r.op("ldr weights, [sp, #28]");
  r.op("add second_weights, weights, #{}", SquaredDifference::table_bytes);
  prepare_narrowing(r, layer.result);
  const Work element = r.loop(next_element, 0, [&] {
    r.op("ldrb x, [first], #1");
    r.op("ldrb y, [second], #1");
    r.op("ldrsh x, [weights, x, lsl #1]");
    r.op("ldrsh y, [second_weights, y, lsl #1]");
    r.op("subs count, count, #1");
    r.op("sub x, x, y");
    r.op("mul x, x, x");
    write_narrowing(r, layer.result, {&result, 1});
    r.op("strb x, [output], #1");
    r.op("bne {}b", next_element);
  });
  r.leave();
  const SourceRef routine = finished(r, "common/pairs");
  return {
      "dsp squared difference", routine->name, routine, layer.tables, {r.work().cycles, 1, element.cycles}};
}

}  // namespace snugc::dsp

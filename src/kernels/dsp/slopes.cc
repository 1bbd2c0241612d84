// A snug_map_loop on the lines of runtime/portable/slopes.h.
#include "kernels/slopes.h"

#include "kernels/drivers.h"
#include "kernels/dsp/dsp.h"

namespace snugc::dsp {
namespace {

enum Label { next_period = 1, next_four, rest, next_single, done };

// Neighbours take different registers, so that they can overlap. The lower line is loaded already.
void write_element(Routine& r, int side) {
  r.op("ldrsb x{}, [input], #1", side);
  r.op("mla y{0}, x{0}, y{0}, offset{0}", side);
  r.op("cmp x{}, zero_point", side);
  r.op("it ge");
  r.op("mlage y{0}, x{0}, gain, offset", side);
  r.op("ssat y{0}, #8, y{0}, asr #{1}", side, line_shift);
  r.op("strb y{}, [output], #1", side);
}

void write_four(Routine& r) {
  for (const int step_bytes : {8, 24}) {
    r.op("ldrd offset0, offset1, [weights, #16]");
    r.op("ldrd y0, y1, [weights], #{}", step_bytes);
    for (const int side : {0, 1}) write_element(r, side);
  }
  r.op("cmp weights, end");
  r.op("bne {}b", int{next_four});
}

}  // namespace

Kernels kernels_for(const SlopesLayer& layer, const KernelLookup& lookup) {
  const std::optional<Lines> lines = find_lines(layer);
  if (!lines) return {};
  Routine r(lookup.prices, "snug_dsp_slopes", "snug_map_loop",
            "Four inputs at a time, each on its own line.");
  r.name_registers(0, {"input", "output", "count", "weights", "end", "zero_point", "gain", "offset", "x0",
                       "x1", "y0", "y1", "offset0"});
  r.name_register("offset1", thumb::link_register);
  r.enter(4, 11);
  r.op("ldm weights!, {{r4-r7}}");
  r.op("add end, weights, end, lsl #3");
  r.push("weights, end", 2);
  Work four;
  const Work period = r.loop(next_period, 0, [&] {
    r.op("bics end, count, #3");
    r.op("beq {}f", int{rest});
    r.op("ldr x0, [sp, #4]");
    r.op("sub x0, x0, weights");
    r.op("cmp end, x0, lsr #3");
    r.op("it hi");
    r.op("lsrhi end, x0, #3");
    r.op("sub count, count, end");
    r.op("add end, weights, end, lsl #3");
    four = r.loop(next_four, 0, [&] { write_four(r); });
    r.op("ldrd x0, x1, [sp]");
    r.op("cmp weights, x1");
    r.op("it eq");
    r.op("moveq weights, x0");
    r.op("b {}b", int{next_period});
  });
  r.label(rest);
  r.op("cbz count, {}f", int{done});
  const Work single = r.loop(next_single, 0, [&] {
    r.op("ldr offset0, [weights, #16]");
    r.op("ldr y0, [weights], #4");
    write_element(r, 0);
    r.op("subs count, #1");
    r.op("bne {}b", int{next_single});
  });
  r.label(done);
  r.leave();
  const SourceRef routine = r.source({"dsp/cpu", "common/map"});
  return {map_kernel(layer.row_bytes,
                     {"dsp slopes",
                      routine->name,
                      routine,
                      lines->words,
                      {r.work().cycles, 4, four.cycles + 4 * period.cycles / lines->period, single.cycles}})};
}

}  // namespace snugc::dsp

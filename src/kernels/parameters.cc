#include "kernels/parameters.h"

namespace snugc {

Parameter axis_parameter(const WindowAxis& axis, int input_extent, int output_extent) {
  return Fields{{"in", input_extent},    {"out", output_extent},      {"size", axis.size},
                {"stride", axis.stride}, {"dilation", axis.dilation}, {"pad", axis.pad}};
}

Parameter window_parameter(const Sliding& sliding) {
  return Fields{{"y", axis_parameter(sliding.window.y, sliding.input.height, sliding.output.height)},
                {"x", axis_parameter(sliding.window.x, sliding.input.width, sliding.output.width)}};
}

Parameter walk_parameter(const Loops& loops, int array, int64_t start) {
  Parameter::List entries;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop)
    entries.emplace_back(Parameter::List{loop->extent, loop->strides[array]});
  Fields fields = {{"start", start}, {"depth", loops.size()}};
  if (!entries.empty()) fields.push_back({"loops", std::move(entries)});
  return fields;
}

Parameter multiplier_parameter(Multiplier multiplier) {
  return learned(Fields{{"fraction", multiplier.fraction}, {"exponent", multiplier.exponent}});
}

Parameter limits_parameter(int32_t zero_point, Clamp clamp) {
  return learned(Fields{{"zero_point", zero_point}, {"min", clamp.min}, {"max", clamp.max}});
}

Parameter range_parameter(Clamp clamp) { return learned(Fields{{"min", clamp.min}, {"max", clamp.max}}); }

Parameter range_parameter(RealClamp range) { return Fields{{"min", range.min}, {"max", range.max}}; }

}  // namespace snugc

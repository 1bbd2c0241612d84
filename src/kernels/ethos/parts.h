// What the files of this back end share.
#pragma once

#include "base/text.h"
#include "kernels/ethos/ethos.h"

namespace snugc::ethos {

Answer answer_for(const ConvLayer& layer);
Answer answer_for(const PoolLayer& layer);
Answer answer_for(const ResizeLayer& layer);
Answer answer_for(const BinaryLayer& layer);
Answer answer_for(const BroadcastLayer& layer);
Answer answer_for(const MapLayer& layer);
Answer answer_for(const LookupLayer& layer);
Answer answer_for(const VectorLayer& layer);
Answer answer_for(const StridedLayer& layer);
Answer answer_for(const ConcatRowsLayer& layer);
Answer answer_for(const ConcatRunsLayer& layer);
Answer answer_for(const PadLayer& layer);

// With no reason, it is that the NPU has no such operation.
inline Answer refusal(std::string reason = "") { return {.refusal = std::move(reason)}; }

inline Scale scale_of(Multiplier multiplier) {
  return {static_cast<uint32_t>(multiplier.fraction), 31 - multiplier.exponent};
}

// TensorFlow Lite shifts left first, and wraps where the NPU would saturate.
inline bool may_wrap(int64_t magnitude, Multiplier multiplier) {
  return magnitude > INT32_MAX >> std::max(multiplier.exponent, 0);
}

inline Map input_map(int input, int64_t offset_bytes, int64_t row_step_bytes, int64_t pixel_step_bytes) {
  return {Map::Place::input, input, offset_bytes, row_step_bytes, pixel_step_bytes};
}

inline Map output_map(int64_t offset_bytes, int64_t row_step_bytes, int64_t pixel_step_bytes) {
  return {Map::Place::output, 0, offset_bytes, row_step_bytes, pixel_step_bytes};
}

// Cuts rows into stretches over each of which `position` rises evenly, by a step that `allows` takes.
struct Stretch {
  Range rows;
  int64_t position = 0;
  int64_t step = 0;
};
std::vector<Stretch> stretches_of(Range rows, const std::function<int64_t(int64_t row)>& position,
                                  const std::function<bool(int64_t step)>& allows);

inline int64_t position_of(const Loops& loops, int array, int64_t count) {
  return positions(loops, array, {count, count + 1}).first;
}

}  // namespace snugc::ethos

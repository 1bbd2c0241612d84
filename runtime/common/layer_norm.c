#include "common/layer_norm.h"

#include "common/reciprocal.h"

static inline uint32_t snug_high_word(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b >> 32); }

/* One over the deviation, given the variance times depth^2. Three Newton steps start from a line. */
static inline uint32_t snug_norm_slope(const snug_layer_norm_params *p, uint64_t spread) {
  const uint64_t total = (spread << 12) + ((uint64_t)p->epsilon_high << 32 | p->epsilon_low);
  const uint32_t high = (uint32_t)(total >> 32);
  const int32_t pairs = (high ? snug_leading_zeros(high) : 32 + snug_leading_zeros((uint32_t)total)) / 2;
  const uint32_t top = (uint32_t)(total << 2 * pairs >> 32);
  uint32_t root = 2287070085u - snug_high_word(top, 1309965025u);
  for (int i = 0; i < 3; i++)
    root = 8 * snug_high_word(root, (3u << 28) - snug_high_word(top, snug_high_word(root, root)));
  return (uint32_t)((uint64_t)root * (uint32_t)p->depth >> (56 - p->fraction_bits - pairs));
}

void snug_layer_norm(const snug_layer_norm_params *p, const snug_call *call) {
  const int32_t depth = p->depth;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      int32_t sums[2];
      p->moments(in, depth, sums);
      /* The mean is centre + rest / depth. */
      const int32_t centre = p->centres ? sums[0] / depth : p->zero_point;
      const int32_t rest = p->centres ? sums[0] - centre * depth : 0;
      const int32_t squares = sums[1] - centre * (2 * sums[0] - centre * depth);
      const uint64_t spread = (uint64_t)((int64_t)squares * depth - (int64_t)rest * rest);
      const uint32_t slope = spread ? snug_norm_slope(p, spread) : 0;
      const uint32_t shifted =
          slope * (uint32_t)centre + (uint32_t)snug_high_product((int32_t)slope, rest * (INT32_MAX / depth));
      p->normalize(in, out, depth, call->weights, slope, 0 - shifted);
    }
  }
}

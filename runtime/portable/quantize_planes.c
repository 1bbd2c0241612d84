#include "portable/quantize_planes.h"

/* Floats near this one are whole numbers and have consecutive bits, so adding it rounds, with ties to even.
 */
#define SNUG_ROUNDER 0x1.8p23f
#define SNUG_ROUNDER_BITS 0x4b400000

/* The level of x steps, from 0 to 255, where `zero` is that of 0. */
static inline uint32_t snug_level(float x, uint32_t zero, int32_t ties_to_even) {
  const float rounded = x + SNUG_ROUNDER;
  uint32_t level;
  memcpy(&level, &rounded, sizeof level);
  level -= SNUG_ROUNDER_BITS - zero;
  if (level > 255) return x > 0 ? 255 : x < 0 ? 0 : zero;
  if (ties_to_even) return level;
  const float rest = x - (float)((int32_t)level - (int32_t)zero);
  return level + (rest == 0.5f && x > 0 && level < 255) - (rest == -0.5f && x < 0 && level > 0);
}

static inline void snug_quantize_run(snug_quantize_planes_params p, const int8_t *in, uint8_t *out,
                                     int32_t ties_to_even) {
  const uint32_t zero = (uint32_t)(p.zero_point - p.min);
  for (int32_t i = 0; i < p.width; i++) {
    float x;
    memcpy(&x, in + (size_t)i * sizeof x, sizeof x);
    out[i * p.planes] = (uint8_t)(snug_level(x / p.scale, zero, ties_to_even) + (uint32_t)p.min);
  }
}

void snug_quantize_planes(const snug_quantize_planes_params *p, const snug_call *call) {
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t plane = 0; plane < p->planes; plane++) {
      if (p->ties_to_even) {
        snug_quantize_run(*p, in + plane * p->plane_bytes, out + plane, 1);
      } else {
        snug_quantize_run(*p, in + plane * p->plane_bytes, out + plane, 0);
      }
    }
    out += p->planes * p->width;
  }
}

#include "pie/multiply.h"

void snug_pie_multiply(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                       const uint8_t *weights) {
  snug_pie_pairs(snug_pie_multiply_lanes, first, second, output, count, weights);
}

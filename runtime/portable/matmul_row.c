#include "portable/matmul_row.h"

void snug_plain_matmul_row(const int8_t *vector, const int8_t *matrix, int8_t *output, int32_t depth,
                           int32_t columns, const snug_matmul_rule *rule) {
  const int32_t zero_point = rule->first_zero_point, depth_step = rule->depth_step;
  const int32_t step = columns < 4 ? 0 : rule->column_step, width = columns < 4 ? 1 : 4;
  uint32_t bias = 0;
  for (int32_t k = 0; k < depth; k++) bias -= (uint32_t)(vector[k] - zero_point);
  bias *= (uint32_t)rule->second_zero_point;

  for (int32_t next = 0; next < columns; next += width) {
    const int32_t column = next + width > columns ? columns - width : next; /* the last tile may overlap */
    const int8_t *tile = matrix + column * rule->column_step;
    uint32_t sum0 = bias, sum1 = bias, sum2 = bias, sum3 = bias;
    for (int32_t k = 0; k < depth; k++) {
      const int32_t factor = vector[k] - zero_point;
      const int8_t *at = tile + k * depth_step;
      sum0 += (uint32_t)(factor * at[0]);
      sum1 += (uint32_t)(factor * at[step]);
      sum2 += (uint32_t)(factor * at[2 * step]);
      sum3 += (uint32_t)(factor * at[3 * step]);
    }
    const uint32_t sums[4] = {sum0, sum1, sum2, sum3};
    for (int32_t i = 0; i < width; i++)
      output[column + i] = snug_saturate(snug_rescale((int32_t)sums[i], rule->multiplier), rule->limits);
  }
}

#include "portable/slopes.h"

static inline int8_t snug_on_line(const snug_slopes_head *head, int32_t x, const int32_t *lower) {
  const int32_t y = (x < head->zero_point ? x * lower[0] + lower[4] : x * head->gain + head->offset) >> 20;
  return (int8_t)(y < INT8_MIN ? INT8_MIN : y > INT8_MAX ? INT8_MAX : y);
}

void snug_slopes(const void *input, int8_t *output, int32_t count, const uint8_t *weights) {
  const snug_slopes_head head = *(const snug_slopes_head *)(const void *)weights;
  const int32_t *const first = (const void *)(weights + sizeof head), *const end = first + 2 * head.period;
  const int32_t *lines = first;
  const int8_t *in = input;
  for (; count >= 4; count -= 4, in += 4, output += 4) {
    output[0] = snug_on_line(&head, in[0], lines);
    output[1] = snug_on_line(&head, in[1], lines + 1);
    output[2] = snug_on_line(&head, in[2], lines + 2);
    output[3] = snug_on_line(&head, in[3], lines + 3);
    lines = lines + 8 == end ? first : lines + 8;
  }
  for (int32_t i = 0; i < count; i++) output[i] = snug_on_line(&head, in[i], lines + i);
}

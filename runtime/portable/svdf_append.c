#include "portable/svdf_append.h"

void snug_plain_svdf_append(const uint32_t *sums, const uint8_t *biases, uint8_t *newest, int32_t filters,
                            const snug_svdf_rule *rule) {
  const snug_multiplier multiplier = rule->multiplier;
  const int32_t value_bytes = rule->size.value_bytes, filter_bytes = rule->size.memory * value_bytes;
  const int32_t zero_point = rule->zero_point, largest = value_bytes == 1 ? INT8_MAX : INT16_MAX;
  const int32_t most = largest - zero_point, least = ~largest - zero_point;
  for (int32_t i = 0; i < filters; i++) {
    int32_t value = snug_rescale((int32_t)(sums[i] + (uint32_t)snug_load_s32(biases + 4 * i)), multiplier);
    value = value > most ? most : value < least ? least : value;
    const uint16_t stored = (uint16_t)(value + zero_point);
    if (value_bytes == 1) {
      newest[i * filter_bytes] = (uint8_t)stored;
    } else {
      memcpy(newest + i * filter_bytes, &stored, sizeof stored);
    }
  }
}

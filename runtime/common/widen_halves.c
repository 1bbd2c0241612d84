#include "common/widen_halves.h"

void snug_widen_halves(uint8_t *words, const uint8_t *codes, uint32_t count, const uint16_t *table) {
  (void)table;
  for (; count > 0; count--, words += 4, codes += 2) {
    const uint32_t half = codes[0] | (uint32_t)codes[1] << 8;
    uint32_t bits = ((half & 0x7fffu) << 13) + (112u << 23);
    if ((half & 0x7c00u) == 0) {
      const float subnormal = (float)(half & 0x3ffu) * 0x1p-24f;
      memcpy(&bits, &subnormal, 4);
    }
    bits |= half >> 15 << 31;
    memcpy(words, &bits, 4);
  }
}

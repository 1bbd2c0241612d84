#include "common/look_up_pairs.h"

#include "common/byte_order.h"

static inline void snug_look_up_word(uint8_t *word, const uint8_t *code, const uint16_t *table) {
  const size_t low = code[0], high = code[1];
  snug_copy_little_endian(word, &table[low], 2);
  snug_copy_little_endian(word + 2, &table[high], 2);
}

void snug_look_up_pairs(uint8_t *words, const uint8_t *codes, uint32_t count, const uint16_t *table) {
  for (; count % 4 != 0; count--, words += 4, codes += 2) snug_look_up_word(words, codes, table);
  for (const uint8_t *const end = codes + 2 * (size_t)count; codes != end; words += 16, codes += 8) {
    snug_look_up_word(words, codes, table);
    snug_look_up_word(words + 4, codes + 2, table);
    snug_look_up_word(words + 8, codes + 4, table);
    snug_look_up_word(words + 12, codes + 6, table);
  }
}

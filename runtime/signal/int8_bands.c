#include "signal/int8_bands.h"

#include "portable/channel.h"

void snug_int8_bands(const snug_int8_bands_params *p, const snug_call *call) {
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *vector = snug_row(call, 0, row);
    for (int32_t left = p->row_vectors; left > 0; left--, vector += p->inputs) {
      const uint8_t *record = call->weights;
      for (const int8_t *const out_end = out + p->outputs; out != out_end; out++) {
        const uint8_t *const band = record + SNUG_CHANNEL_BYTES;
        const int8_t *in = vector + snug_load_s32(band), *const end = in + snug_load_s32(band + 4);
        const int8_t *weight = (const int8_t *)band + 8;
        int32_t sum = 0;
        while (in != end) sum += *in++ * *weight++;
        *out = snug_finish_channel(record, (uint32_t)sum, p->limits);
        record = (const uint8_t *)weight;
      }
    }
  }
}

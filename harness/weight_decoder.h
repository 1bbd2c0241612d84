/* The simulated NPU's decoder of compressed weights. */
#ifndef WEIGHT_DECODER_H
#define WEIGHT_DECODER_H

#include <stddef.h>
#include <stdint.h>

/* There is one decoder, and this starts it on a stream. */
void decoder_open(const uint8_t *stream, size_t bytes);

/* Fails if the stream has ended, or is damaged. */
int decoder_next(void);
int decoder_has_ended(void);

#endif

/* The heart of every convolution: one or two pixels times all the weights.
 *
 * The inputs of both pixels are widened to 16 bits, once, into a panel in scratch. Each word of four
 * inputs becomes four words there: inputs 0 and 2 of each pixel, then inputs 1 and 3 of each.
 * Assembly then takes the panel through the weights, a tile of four output channels at a time.
 * Where scratch holds only a chunk of the inputs, a block of channels keeps its sums on the stack. */
#pragma once

#include "dsp/cpu.h"

enum { SNUG_DSP_BLOCK_CHANNELS = 32 };

/* Before its sums, a chunk may keep the total of each pixel's inputs. */
enum { SNUG_DSP_TOTALS = 2 };

/* The part of the rescaling that is the same for every channel. */
typedef struct {
  uint32_t words[3];
} snug_dsp_scale;

typedef struct snug_dsp_product snug_dsp_product;

/* The assembly knows this layout. */
typedef struct {
  uint32_t *panel;
  int32_t words;       /* of input, for each pixel */
  int32_t pixel_bytes; /* from one output pixel to the next */
  int32_t *sums;
  int32_t skip_bytes; /* what a tile has beside this chunk's weights */
  const snug_dsp_product *product;
} snug_dsp_pass;

typedef void snug_dsp_tiles(const snug_dsp_pass *pass, const uint8_t *weights, int8_t *output,
                            int32_t channels);

/* The routines for the first, the middle and the last chunks. A lone chunk is a last one. */
typedef struct {
  snug_dsp_tiles *first, *middle, *last;
} snug_dsp_phases;

/* It is the first member of a driver's parameters. */
struct snug_dsp_product {
  snug_dsp_scale scale; /* the assembly finds it here */
  snug_dsp_phases pair, single;
  int32_t words, chunk_words;
  int32_t channels;       /* of one group */
  int32_t block_channels; /* at most as many as the driver has sums for */
  int32_t pixel_bytes;
  int32_t word_bytes; /* of a tile's weights, for each word of input */
  int32_t tile_bytes; /* of its weights and rescaling */
};

/* Widens the words [first, first + count) of both pixels. */
typedef void snug_dsp_fill(const void *pixels, int32_t first, int32_t count, uint32_t *panel);

/* Returns where the next word goes. */
static inline uint32_t *snug_dsp_widen_word(uint32_t *panel, const int8_t *a, const int8_t *b) {
  uint32_t word_a = snug_dsp_load(a), word_b = snug_dsp_load(b), even_a, even_b;
  __asm volatile(
      "sxtb16 %[even_a], %[a]\n\t"
      "sxtb16 %[even_b], %[b]\n\t"
      "sxtb16 %[a], %[a], ror #8\n\t"
      "sxtb16 %[b], %[b], ror #8\n\t"
      "str %[even_b], [%[panel], #4]\n\t"
      "str %[a], [%[panel], #8]\n\t"
      "str %[b], [%[panel], #12]\n\t"
      "str %[even_a], [%[panel]], #16"
      :
      [panel] "+r"(panel), [a] "+r"(word_a), [b] "+r"(word_b), [even_a] "=&r"(even_a), [even_b] "=&r"(even_b)
      :
      : "memory");
  return panel;
}

/* Widens the words [first, first + count) of two runs of bytes. A run whose size is no multiple of 4
 * is read without overshoot: its second word repeats `overlap` bytes of the first. */
static inline uint32_t *snug_dsp_widen(uint32_t *panel, const int8_t *a, const int8_t *b, int32_t overlap,
                                       int32_t first, int32_t count) {
  uint32_t *const end = panel + 4 * count;
  if (overlap && !first) {
    panel = snug_dsp_widen_word(panel, a, b);
    if (panel == end) return end;
    first = 1;
  }
  a += 4 * first - overlap;
  b += 4 * first - overlap;
  do {
    panel = snug_dsp_widen_word(panel, a, b);
    a += 4, b += 4;
  } while (panel != end);
  return end;
}

static inline snug_dsp_pass snug_dsp_whole_pass(const snug_dsp_product *product, void *panel, int32_t *sums) {
  const snug_dsp_pass pass = {panel, product->words, product->pixel_bytes, sums, 0, product};
  return pass;
}

/* Makes all the channels of one group, for the pixels that `fill` widens. */
static inline void snug_dsp_multiply(const snug_dsp_product *product, const snug_dsp_phases *phases,
                                     snug_dsp_fill *fill, const void *pixels, snug_dsp_pass *pass,
                                     const uint8_t *weights, int8_t *output) {
  if (product->chunk_words == product->words) {
    fill(pixels, 0, product->words, pass->panel);
    phases->last(pass, weights, output, product->channels);
    return;
  }
  for (int32_t left = product->channels; left > 0; left -= product->block_channels) {
    snug_dsp_tiles *tiles = phases->first;
    for (int32_t first = 0; first < product->words; first += product->chunk_words) {
      pass->words = product->chunk_words;
      if (first + pass->words >= product->words) {
        pass->words = product->words - first;
        tiles = phases->last;
      }
      pass->skip_bytes = product->tile_bytes - product->word_bytes * pass->words;
      fill(pixels, first, pass->words, pass->panel);
      tiles(pass, weights + product->word_bytes * first, output, snug_dsp_min(left, product->block_channels));
      tiles = phases->middle;
    }
    if (left <= product->block_channels) return;
    weights += product->block_channels / 4 * product->tile_bytes;
    output += product->block_channels;
  }
}

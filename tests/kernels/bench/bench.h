/* Calls kernels by themselves, on buffers of exactly the size that they may touch.
 * tests/kernels/bench.cc writes the tables declared here. */
#pragma once

#include "kernels.h"
#include "platform.h"

/* Every field that ends in `_at` is an offset into bench_data. */
typedef struct {
  uint32_t bytes_at, rows, row_bytes;
  uint32_t
      reach_at; /* two int32 for each row of the kernel: the first and the end of the rows that it reads */
} bench_input;

typedef struct {
  void (*kernel)(void *call);
  uint32_t weights_at, weight_bytes, scratch_bytes;
  uint32_t input_count;
  bench_input inputs[2];
  uint32_t expected_at, rows, output_row_bytes;
  uint32_t accumulates; /* all rows go into one row of output */
  uint32_t call_rows;
  uint32_t band_rows, skew_rows;                                /* no bands: the input is whole */
  int32_t overwritten_input;                                    /* or -1 */
  uint32_t weights_alignment, scratch_alignment, row_alignment; /* that the kernel asks for */
} bench_trial;

extern const uint8_t bench_data[];
extern const bench_trial bench_trials[];
extern const uint32_t bench_trial_count;

/* What the machine supplies: fences_asan.c, fences_mpu.c or fences_pages.c. */
enum { BENCH_INPUTS = 0, BENCH_OUTPUT = 2, BENCH_SCRATCH, BENCH_WEIGHTS, BENCH_SLOTS };

/* Replaces the buffer in a slot. To touch the byte after it faults, or the byte before it if `fence_before`.
 */
uint8_t *bench_buffer(int slot, size_t bytes, int fence_before);

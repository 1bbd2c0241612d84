#include "bench.h"

enum { MOST_BANDS = 1024, LITTER = 0xa5 };

static snug_offset bands[2][MOST_BANDS];

static uint32_t band_of(const bench_trial *trial, uint32_t row) {
  return trial->band_rows ? (row + trial->skew_rows) / trial->band_rows : 0;
}

/* Lays out the input rows that one call reads, and no others, with a gap between bands. */
static void place_input(const bench_trial *trial, int index, const snug_call *call, int fence_before,
                        snug_rows *layout, const uint8_t **memory) {
  const bench_input *input = &trial->inputs[index];
  const uint32_t gap_bytes = trial->row_alignment;
  uint32_t first = input->rows, end = 0;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; ++row) {
    uint32_t reach[2];
    memcpy(reach, bench_data + input->reach_at + (size_t)row * sizeof reach, sizeof reach);
    if (reach[0] >= reach[1]) continue;
    if (reach[0] < first) first = reach[0];
    if (reach[1] > end) end = reach[1];
  }
  const size_t bytes = first < end ? (end - first) * input->row_bytes +
                                         (band_of(trial, end - 1) - band_of(trial, first)) * gap_bytes
                                   : 0;
  uint8_t *buffer = bench_buffer(BENCH_INPUTS + index, bytes, fence_before);
  memset(buffer, LITTER, bytes);

  /* Offsets count from where row 0 would be. */
  const snug_rows placed = {trial->band_rows ? bands[index] : NULL,
                            0,
                            input->row_bytes,
                            trial->band_rows,
                            trial->skew_rows,
                            (uint16_t)index,
                            0};
  *layout = placed;
  *memory =
      (const uint8_t *)((uintptr_t)buffer - first * input->row_bytes - band_of(trial, first) * gap_bytes);
  for (uint32_t row = first; row < end; ++row) {
    const uint32_t band = band_of(trial, row);
    require(band < MOST_BANDS, "a layer has too many rows for the bench");
    bands[index][band] =
        band ? (band * trial->band_rows - trial->skew_rows) * input->row_bytes + band * gap_bytes : 0;
    memcpy((int8_t *)snug_row(call, index, (int32_t)row),
           bench_data + input->bytes_at + row * input->row_bytes, input->row_bytes);
  }
}

static size_t rounded_up(size_t bytes, size_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

static uint8_t *littered_buffer(int slot, size_t bytes, int fence_before) {
  return (uint8_t *)memset(bench_buffer(slot, bytes, fence_before), LITTER, bytes);
}

static void print_number(uint64_t number, const char *after) {
  char text[21] = {0}, *digit = text + 20;
  do {
    *--digit = (char)('0' + number % 10);
  } while (number /= 10);
  platform_print(digit);
  platform_print(after);
}

/* Prints the number of wrong bytes, the instructions, and the deepest stack. */
static void run_trial(const bench_trial *trial, int fence_before) {
  snug_rows layouts[2];
  const uint8_t *memories[2];
  uint8_t *weights =
      bench_buffer(BENCH_WEIGHTS, rounded_up(trial->weight_bytes, trial->weights_alignment), fence_before);
  snug_call call = {.memories = memories, .inputs = layouts, .weights = weights};
  platform_cost total = {0, 0};
  uint32_t wrong_bytes = 0;
  memcpy(weights, bench_data + trial->weights_at, trial->weight_bytes);

  for (uint32_t row = 0; row < trial->rows; row += trial->call_rows) {
    const uint32_t rows = trial->rows - row < trial->call_rows ? trial->rows - row : trial->call_rows;
    const uint32_t output_bytes = (trial->accumulates ? 1 : rows) * trial->output_row_bytes;
    call.first_row = (int32_t)row;
    call.row_count = (int32_t)rows;
    for (int index = 0; index < (int)trial->input_count; ++index) {
      place_input(trial, index, &call, fence_before, &layouts[index], &memories[index]);
    }
    call.scratch = littered_buffer(BENCH_SCRATCH, rounded_up(trial->scratch_bytes, trial->scratch_alignment),
                                   fence_before);
    if (trial->overwritten_input >= 0) {
      call.output = (int8_t *)snug_row(&call, trial->overwritten_input, call.first_row);
    } else if (row == 0 || !trial->accumulates) {
      call.output = littered_buffer(BENCH_OUTPUT, output_bytes, fence_before);
    }

    const platform_cost cost = platform_measure(trial->kernel, &call);
    total.instructions += cost.instructions;
    if (cost.stack_bytes > total.stack_bytes) total.stack_bytes = cost.stack_bytes;

    if (trial->accumulates && row + rows < trial->rows) continue;
    const uint8_t *expected =
        bench_data + trial->expected_at + (trial->accumulates ? 0 : row) * trial->output_row_bytes;
    for (uint32_t at = 0; at < output_bytes; ++at)
      wrong_bytes += ((const uint8_t *)call.output)[at] != expected[at];
  }
  print_number(wrong_bytes, " ");
  print_number(total.instructions, " ");
  print_number(total.stack_bytes, "\n");
}

int main(void) {
  /* The fence moves to the front in every third trial. That leaves most buffers of odd sizes unaligned. */
  for (uint32_t index = 0; index < bench_trial_count; ++index)
    run_trial(&bench_trials[index], index % 3 == 2);
  return 0;
}

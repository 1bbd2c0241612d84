#include "weight_decoder.h"

#include "platform.h"

enum { MOST_VALUES = 32768, NO_RUNS = 6, END_MARK = 7, PLAIN = 7, MOST_LEAD = 8 };

/* A list of numbers whose quotients arrive in chunks, and whose remainders arrive one chunk later. */
typedef struct {
  uint32_t *numbers;
  int wanted;
  int with_quotient;
  int with_remainder;
  uint32_t carried;
  int remainder_bits;
} list;

static struct {
  const uint8_t *bytes;
  size_t bit, end_bit;
  uint32_t palette[32], palette_size, palette_bits, direct_offset;
  int has_palette, has_runs;
  uint32_t *indices, *runs;
  const uint32_t *next_run;
  int count, next;
  uint32_t zeros_due;
} state;

static uint32_t take(int bits) {
  require(state.bit + (size_t)bits <= state.end_bit, "the NPU reads past the end of a stream of weights");
  uint32_t value = 0;
  for (int done = 0; done < bits;) {
    const int skipped = (int)(state.bit % 8), count = 8 - skipped < bits - done ? 8 - skipped : bits - done;
    value |= ((uint32_t)state.bytes[state.bit / 8] >> skipped & ((1u << count) - 1)) << done;
    done += count;
    state.bit += (size_t)count;
  }
  return value;
}

static void end_quotient(list *items) {
  if (items->with_quotient < items->wanted)
    items->numbers[items->with_quotient] = items->carried << items->remainder_bits;
  items->with_quotient++;
  items->carried = 0;
}

static void take_remainders(list *items, int end) {
  while (items->with_remainder < end && items->with_remainder < items->wanted) {
    items->numbers[items->with_remainder++] += take(items->remainder_bits);
  }
}

static void take_chunks(list *indices, list *runs, int is_plain, int is_truncated) {
  const int index_cells = indices->remainder_bits > 5 ? 8 : 12,
            run_cells = runs->remainder_bits == 3 ? 8 : 12;
  while (indices->with_remainder < indices->wanted || runs->with_remainder < runs->wanted) {
    const int earlier_indices = indices->with_quotient, earlier_runs = runs->with_quotient;
    const int lead = state.has_runs ? earlier_indices - earlier_runs : 0;
    const int has_indices = earlier_indices < indices->wanted && lead < MOST_LEAD;
    const uint32_t first_bits = has_indices && !is_plain ? take(index_cells) : 0;
    for (int cell = 0; earlier_runs < runs->wanted && lead >= 0 && cell < run_cells; cell++) {
      if (take(1)) {
        runs->carried++;
      } else {
        end_quotient(runs);
      }
    }
    for (int cell = 0; has_indices && cell < index_cells; cell++) {
      const uint32_t count = first_bits >> cell & 1 ? 1 + take(1) : 0;
      indices->carried += count;
      if (count < 2 || is_truncated) end_quotient(indices);
    }
    take_remainders(indices, earlier_indices);
    take_remainders(runs, earlier_runs);
  }
}

static void take_palette(void) {
  state.direct_offset = take(5);
  state.palette_size = take(5);
  state.palette_size += state.palette_size > 0;
  state.palette_bits = take(3) + 2;
  for (uint32_t i = 0; i < state.palette_size; i++) state.palette[i] = take((int)state.palette_bits);
  state.has_palette = 1;
}

/* Returns whether there was one. */
static int take_slice(void) {
  uint32_t run_divisor = END_MARK;
  while (state.bit < state.end_bit && (run_divisor = take(3)) == END_MARK) {
    state.bit = (state.bit + 7) / 8 * 8;
    state.has_palette = 0;
  }
  if (run_divisor == END_MARK) return 0;
  const int has_runs = run_divisor != NO_RUNS;
  state.count = (int)take(15) + 1;
  const uint32_t divisor = take(3), is_truncated = take(1), is_fresh = take(1);
  require(run_divisor < 4 || !has_runs, "a slice of weights has no such divisor of runs");
  require(divisor != 6, "a slice of weights has no such divisor");
  require(is_fresh || (state.has_palette && has_runs == state.has_runs),
          "a slice of weights lacks a palette");
  state.has_runs = has_runs;
  if (is_fresh) take_palette();

  int bits = (int)(divisor != PLAIN ? divisor : state.palette_size > 0 ? 0 : state.palette_bits);
  while (divisor == PLAIN && 1u << bits < state.palette_size) bits++;
  list indices = {state.indices, state.count, 0, 0, 0, bits};
  list runs = {state.runs, has_runs ? state.count + (int)is_fresh : 0, 0, 0, 0, (int)run_divisor};
  take_chunks(&indices, &runs, divisor == PLAIN, (int)is_truncated);
  state.next = 0;
  state.next_run = state.runs;
  if (has_runs && is_fresh) state.zeros_due = *state.next_run++;
  return 1;
}

void decoder_open(const uint8_t *stream, size_t bytes) {
  if (!state.indices) {
    state.indices = platform_allocate_aligned(sizeof(uint32_t) * (2 * MOST_VALUES + 1));
    state.runs = state.indices + MOST_VALUES;
  }
  state.bytes = stream;
  state.bit = 0;
  state.end_bit = 8 * bytes;
  state.has_palette = state.count = state.next = 0;
  state.zeros_due = 0;
}

int decoder_has_ended(void) { return state.zeros_due == 0 && state.next == state.count && !take_slice(); }

int decoder_next(void) {
  require(!decoder_has_ended(), "a stream has too few weights");
  if (state.zeros_due > 0) {
    state.zeros_due--;
    return 0;
  }
  const uint32_t index = state.indices[state.next++];
  require(index < 512, "a weight has more than nine bits");
  const uint32_t code =
      index < state.palette_size ? state.palette[index] : index - state.palette_size + state.direct_offset;
  if (state.has_runs) state.zeros_due = *state.next_run++;
  return code % 2 ? -(int)(code / 2) : (int)(code / 2);
}

#include "common/broadcast.h"

#include "common/spread.h"

static inline const int8_t *snug_side_by_side(const snug_broadcast_side *side, const int8_t *from,
                                              int32_t runs, int32_t run_bytes, int8_t *room) {
  if (side->step && (runs == 1 || side->run_step == run_bytes)) return from;
  if (run_bytes > SNUG_SPREAD_BYTES) run_bytes = SNUG_SPREAD_BYTES;
  for (int32_t run = 0; run < runs; run++) {
    const int8_t *source = from + run * side->run_step;
    if (side->step) {
      snug_copy_bytes(room + run * run_bytes, source, run_bytes);
    } else {
      snug_repeat_byte(room + run * run_bytes, *source, run_bytes);
    }
  }
  return room;
}

void snug_broadcast(const snug_broadcast_params *p, const snug_call *call) {
  snug_spread_room rooms[2];
  int8_t *out = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count; row < end; row++) {
    const int8_t *a_row = snug_row(call, 0, snug_walk_at(&p->a.rows, row));
    const int8_t *b_row = snug_row(call, 1, snug_walk_at(&p->b.rows, row));
    for (int32_t block = 0; block < p->blocks; block++) {
      const int8_t *a = a_row, *b = b_row;
      if (block) a += snug_walk_at(&p->a.blocks, block), b += snug_walk_at(&p->b.blocks, block);
      for (int32_t run = 0, runs; run < p->runs; run += runs) {
        runs = p->runs - run < p->runs_at_once ? p->runs - run : p->runs_at_once;
        const int8_t *first =
            snug_side_by_side(&p->a, a + run * p->a.run_step, runs, p->run_bytes, (int8_t *)rooms[0]);
        const int8_t *second =
            snug_side_by_side(&p->b, b + run * p->b.run_step, runs, p->run_bytes, (int8_t *)rooms[1]);
        int32_t left = runs * p->run_bytes;
        for (const int32_t most = p->bytes_at_once; left > most; left -= most, out += most) {
          p->loop(first, second, out, most, call->weights);
          first += most * p->a.step;
          second += most * p->b.step;
        }
        p->loop(first, second, out, left, call->weights);
        out += left;
      }
    }
  }
}

#include "portable/gather.h"

#include "common/copy.h"

/* With a constant size, each unit is one load and one store. */
static inline void snug_move_units(const snug_gather_params *p, int8_t *to, const int8_t *from,
                                   size_t bytes) {
  const int32_t from_step = p->from_step, to_step = p->to_step;
  int32_t left = p->run_length;
  for (; left >= 2; left -= 2, from += 2 * from_step, to += 2 * to_step) {
    uint32_t first, second;
    memcpy(&first, from, bytes);
    memcpy(&second, from + from_step, bytes);
    memcpy(to, &first, bytes);
    memcpy(to + to_step, &second, bytes);
    if (left == 2) return;
  }
  memcpy(to, from, bytes);
}

#if defined(__ARM_FEATURE_MVE) && defined(__GNUC__)
/* Four units at a time, where they land side by side. */
/* clang-format off */
#define SNUG_GATHER_LANES(load, store, bytes)                      \
  __asm__ volatile(                                                \
      "vidup.u32 q0, %[zero], #1\n"                                \
      "vmul.i32 q0, q0, %[step]\n"                                 \
      "dlstp.32 lr, %[length]\n"                                   \
      "1: " load " q1, [%[from], q0]\n"                            \
      "add %[from], %[from], %[step], lsl #2\n"                    \
      store " q1, [%[to]], #" bytes "\n"                           \
      "letp lr, 1b"                                                \
      : [to] "+&l"(to), [from] "+&r"(from), [zero] "+&r"(zero)     \
      : [step] "r"(p->from_step), [length] "r"(p->run_length)      \
      : "lr", "d0", "d1", "d2", "d3", "memory")
/* clang-format on */

static inline int snug_gather_lanes(const snug_gather_params *p, int8_t *to, const int8_t *from) {
  if (p->to_step != p->unit_bytes || p->unit_bytes > 4 || p->unit_bytes == 3 ||
      ((uintptr_t)to | (uintptr_t)from | (uintptr_t)p->from_step) & (uintptr_t)(p->unit_bytes - 1)) {
    return 0;
  }
  register uint32_t zero __asm__("r12") = 0; /* VIDUP takes an even register */
  if (p->unit_bytes == 1) SNUG_GATHER_LANES("vldrb.u32", "vstrb.32", "4");
  if (p->unit_bytes == 2) SNUG_GATHER_LANES("vldrh.u32", "vstrh.32", "8");
  if (p->unit_bytes == 4) SNUG_GATHER_LANES("vldrw.u32", "vstrw.32", "16");
  return 1;
}
#endif

static inline void snug_gather_run(const snug_gather_params *p, int8_t *to, const int8_t *from) {
#ifdef SNUG_GATHER_LANES
  if (snug_gather_lanes(p, to, from)) return;
#endif
  if (p->unit_bytes == 1) {
    snug_move_units(p, to, from, 1);
  } else if (p->unit_bytes == 2) {
    snug_move_units(p, to, from, 2);
  } else if (p->unit_bytes == 3) {
    snug_move_units(p, to, from, 3);
  } else if (p->unit_bytes == 4) {
    snug_move_units(p, to, from, 4);
  } else {
    for (int32_t i = 0; i < p->run_length; i++)
      snug_copy_bytes(to + i * p->to_step, from + i * p->from_step, p->unit_bytes);
  }
}

void snug_gather(const snug_gather_params *p, const snug_call *call) {
  const int32_t in_row_bytes = (int32_t)call->inputs[0].row_bytes;
  int8_t *out = (int8_t *)call->output + (p->folds ? call->first_row * p->row_bytes : 0);
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += p->row_bytes) {
    const int32_t origin = snug_walk_at(&p->rows, row);
    const int8_t *in = snug_row(call, 0, origin / in_row_bytes) + origin % in_row_bytes;
    for (int32_t run = 0; run < p->runs; run++) {
      snug_gather_run(p, out + snug_walk_at(&p->to, run), in + snug_walk_at(&p->from, run));
    }
  }
}

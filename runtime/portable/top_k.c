#include "portable/top_k.h"

/* The best so far, as a heap with the worst of them first. */
typedef struct {
  const snug_top_k_params *p;
  uint8_t *scores, *items;
  int32_t *indices;
} snug_heap;

static int snug_is_worse(const snug_heap *heap, int32_t a, int32_t b) {
  const int32_t of_a = snug_rank(heap->scores, a, heap->p->type, heap->p->sign);
  const int32_t of_b = snug_rank(heap->scores, b, heap->p->type, heap->p->sign);
  return of_a < of_b || (of_a == of_b && heap->indices[a] > heap->indices[b]);
}

static void snug_swap_parts(uint8_t *parts, int32_t a, int32_t b, int32_t bytes) {
  uint8_t *const first = parts + a * bytes, *const second = parts + b * bytes;
  for (int32_t i = 0; i < bytes; i++) {
    const uint8_t held = first[i];
    first[i] = second[i], second[i] = held;
  }
}

static void snug_swap_entries(const snug_heap *heap, int32_t a, int32_t b) {
  const int32_t index = heap->indices[a];
  heap->indices[a] = heap->indices[b], heap->indices[b] = index;
  snug_swap_parts(heap->scores, a, b, heap->p->score_bytes);
  snug_swap_parts(heap->items, a, b, heap->p->item_bytes);
}

static void snug_sift_down(const snug_heap *heap, int32_t at, int32_t count) {
  for (int32_t child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && snug_is_worse(heap, child + 1, child)) child++;
    if (!snug_is_worse(heap, child, at)) return;
    snug_swap_entries(heap, at, child);
  }
}

/* The heap fills from its end, so that each entry has a heap below it already. */
static void snug_offer_scores(const snug_heap *heap, const uint8_t *scores, const uint8_t *items,
                              int32_t first) {
  const snug_top_k_params *p = heap->p;
  const int32_t type = p->type, sign = p->sign, kept = p->kept, count = p->row_depth;
  int32_t worst = first >= kept ? snug_rank(heap->scores, 0, type, sign) : 0;
  for (int32_t i = 0; i < count; i++) {
    if (first + i >= kept && snug_rank(scores, i, type, sign) <= worst) continue;
    const int32_t at = first + i < kept ? kept - 1 - (first + i) : 0;
    heap->indices[at] = first + i;
    memcpy(heap->scores + at * p->score_bytes, scores + i * p->score_bytes, (size_t)p->score_bytes);
    if (p->item_bytes)
      memcpy(heap->items + at * p->item_bytes, items + i * p->item_bytes, (size_t)p->item_bytes);
    snug_sift_down(heap, at, kept);
    if (at == 0) worst = snug_rank(heap->scores, 0, type, sign);
  }
}

void snug_top_k(const snug_top_k_params *p, const snug_call *call) {
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int32_t part = row % p->fold;
    const uint8_t *scores = (const uint8_t *)snug_row(call, 0, row);
    const uint8_t *items = p->item_bytes ? (const uint8_t *)snug_row(call, 1, row) : scores;
    snug_heap heap = {p, out, out + p->items_at, (void *)(out + p->indices_at)};
    for (int32_t vector = 0; vector < p->row_vectors; vector++) {
      snug_offer_scores(&heap, scores, items, part * p->row_depth);
      for (int32_t last = p->kept - 1; part == p->fold - 1 && last > 0; last--) {
        snug_swap_entries(&heap, 0, last);
        snug_sift_down(&heap, 0, last);
      }
      scores += p->row_depth * p->score_bytes, items += p->row_depth * p->item_bytes;
      heap.scores += p->kept * p->score_bytes, heap.items += p->kept * p->item_bytes;
      heap.indices += p->kept;
    }
    if (p->fold == 1) out += p->record_bytes;
  }
}

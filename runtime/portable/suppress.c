#include "portable/suppress.h"

#include <math.h>

enum { SNUG_WAITING = 16 };

typedef struct {
  int32_t rank, label, box;
} snug_candidate;

/* One batch's candidates in some classes, and where those that are kept go. */
typedef struct {
  const snug_suppress_params *p;
  const uint8_t *boxes, *scores;
  const float *anchors;
  int32_t batch, first_label;
  int32_t (*places)[3];
  float (*corners)[4], *kept_scores;
  int32_t first_kept, kept;
} snug_contest;

static float snug_real_at(const snug_reals *form, const uint8_t *values, int32_t index) {
  if (form->type == SNUG_SCORE_FLOAT32) return ((const float *)(const void *)values)[index];
  return (float)(snug_rank(values, index, form->type, 1) - form->zero_point) * form->scale;
}

static int snug_precedes(const snug_candidate *a, const snug_candidate *b) {
  return a->rank != b->rank     ? a->rank > b->rank
         : a->label != b->label ? a->label < b->label
                                : a->box < b->box;
}

/* Finds the best that come after `last`, in order, and returns their number. */
static int32_t snug_next_candidates(const snug_contest *c, const snug_candidate *last,
                                    snug_candidate *waiting) {
  const snug_suppress_params *p = c->p;
  const int32_t type = p->scores.type, classes = p->classes, first = c->batch * p->count * classes;
  int32_t found = 0, least_rank = p->least_rank;
  for (int32_t label = c->first_label; label < c->first_label + p->group_classes; label++) {
    for (int32_t box = 0; box < p->count; box++) {
      const snug_candidate next = {snug_rank(c->scores, first + box * classes + label, type, 1), label, box};
      if (next.rank < least_rank || !snug_precedes(last, &next)) continue;
      int32_t at = found < SNUG_WAITING ? found++ : found - 1;
      for (; at > 0 && waiting[at - 1].rank < next.rank; at--) waiting[at] = waiting[at - 1];
      waiting[at] = next;
      if (found == SNUG_WAITING) least_rank = waiting[found - 1].rank + 1;
    }
  }
  return found;
}

static void snug_find_corners(const snug_contest *c, int32_t box, float *corners) {
  const snug_suppress_params *p = c->p;
  const int32_t first = (c->batch * p->count + box) * p->box_values;
  for (int32_t axis = 0; axis < 2; axis++) {
    float a = snug_real_at(&p->boxes, c->boxes, first + axis);
    float b = snug_real_at(&p->boxes, c->boxes, first + axis + 2);
    if (p->form == SNUG_OFFSETS) {
      const float *anchor = c->anchors + 4 * box + axis;
      a = a / p->divisors[axis] * anchor[2] + anchor[0];
      b = expf(b / p->divisors[axis + 2]) * anchor[2];
    }
    if (p->form != SNUG_CORNERS) {
      const float centre = a, half = b / 2;
      a = centre - half, b = centre + half;
    }
    corners[axis] = a > b ? b : a;
    corners[axis + 2] = a > b ? a : b;
  }
}

static int snug_overlaps(const float *a, const float *b, float most) {
  const float height = (b[2] < a[2] ? b[2] : a[2]) - (a[0] < b[0] ? b[0] : a[0]);
  const float width = (b[3] < a[3] ? b[3] : a[3]) - (a[1] < b[1] ? b[1] : a[1]);
  if (!(height > 0 && width > 0)) return 0;
  const float both = height * width;
  return both / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - both) > most;
}

static void snug_consider(snug_contest *c, const snug_candidate *next) {
  const snug_suppress_params *p = c->p;
  float corners[4];
  snug_find_corners(c, next->box, corners);
  for (int32_t i = c->first_kept, rivals = 0; i < c->kept; i++) {
    if (c->places[i][1] != next->label) continue;
    if (++rivals == p->most_of_class || snug_overlaps(c->corners[i], corners, p->most_overlap)) return;
  }
  int32_t *place = c->places[c->kept];
  place[0] = c->batch, place[1] = next->label, place[2] = next->box;
  memcpy(c->corners[c->kept], corners, sizeof corners);
  c->kept_scores[c->kept++] =
      snug_real_at(&p->scores, c->scores, (c->batch * p->count + next->box) * p->classes + next->label);
}

static void snug_hold_contest(snug_contest *c, snug_candidate *waiting) {
  const snug_suppress_params *p = c->p;
  const int32_t room = p->most - c->kept;
  const int32_t end =
      c->kept + (room / p->group_classes < p->most_of_class ? room : p->group_classes * p->most_of_class);
  snug_candidate last = {INT32_MAX, 0, 0};
  c->first_kept = c->kept;
  for (int32_t found = SNUG_WAITING; found == SNUG_WAITING && c->kept < end;) {
    found = snug_next_candidates(c, &last, waiting);
    for (int32_t i = 0; i < found && c->kept < end; i++) {
      last = waiting[i];
      snug_consider(c, &last);
    }
  }
}

void snug_suppress(const snug_suppress_params *p, const snug_call *call) {
  const size_t most = (size_t)p->most;
  uint8_t *const out = call->output;
  snug_contest c = {.p = p,
                    .boxes = (const uint8_t *)snug_row(call, 0, 0),
                    .scores = (const uint8_t *)snug_row(call, 1, 0),
                    .anchors = (const void *)call->weights,
                    .places = (void *)out,
                    .corners = (void *)(out + 12 * most),
                    .kept_scores = (void *)(out + 28 * most)};
  memset(out, 0xff, 12 * most);
  memset(out + 12 * most, 0, 20 * most);
  for (c.batch = 0; c.batch < p->batch; c.batch++) {
    for (c.first_label = 0; c.first_label < p->classes; c.first_label += p->group_classes)
      snug_hold_contest(&c, call->scratch);
  }
  memcpy(out + 32 * most, &c.kept, sizeof c.kept);
}

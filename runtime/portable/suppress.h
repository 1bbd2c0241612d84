/* Greedy non-maximum suppression. It sorts nothing: each pass over the scores finds the next few candidates,
 * and only their boxes are decoded. */
#pragma once

#include "portable/rank.h"

enum { SNUG_CORNERS, SNUG_CENTRES, SNUG_OFFSETS };

typedef struct {
  int32_t type, zero_point;
  float scale;
} snug_reals;

/* Inputs: boxes [batch, count, box_values] and scores [batch, count, classes]. Weights: anchors, for offsets.
 * Output: `most` places (batch, class, box), as many corners, as many scores, and the number that are used.
 * Scratch: the candidates that wait. */
typedef struct {
  snug_reals boxes, scores;
  int32_t batch, count, classes, box_values;
  int32_t form;
  float divisors[4];
  int32_t least_rank;
  float most_overlap;
  int32_t most, most_of_class;
  int32_t group_classes; /* that are ranked together */
} snug_suppress_params;

void snug_suppress(const snug_suppress_params *p, const snug_call *call);

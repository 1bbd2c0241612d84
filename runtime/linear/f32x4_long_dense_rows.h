#pragma once

#include "linear/f32x4_dense_rows.h"

typedef snug_f32x4_dense_rows_params snug_f32x4_long_dense_rows_params;

/* For sums of more than one block. It keeps those of the earlier blocks, and then those of the latest. */
void snug_f32x4_long_dense_rows(const snug_f32x4_long_dense_rows_params *p, const snug_call *call);

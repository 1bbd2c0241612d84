#pragma once

#include "linear/f32x4_conv_tiles.h"

typedef snug_f32x4_conv_params snug_f32x4_long_conv_params;

/* For sums of more than one block. */
void snug_f32x4_long_conv(const snug_f32x4_long_conv_params *p, const snug_call *call);

#pragma once

#include "linear/f32x4_conv_tiles.h"

void snug_f32x4_conv(const snug_f32x4_conv_params *p, const snug_call *call);

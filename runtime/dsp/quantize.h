#pragma once

#include "common/map.h"

/* float to int8, with ties away from zero. NaN gives the zero point. Weights: the scale and the zero point.
 */
snug_map_loop snug_dsp_quantize;

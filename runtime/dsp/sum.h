#pragma once

#include "common/fold.h"

/* For channels that come in fours. */
snug_fold_loop snug_dsp_sum;

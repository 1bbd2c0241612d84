#pragma once

#include "common/fold.h"
#include "neon/lanes.h"

snug_fold_loop snug_neon_sum, snug_neon_maximum;

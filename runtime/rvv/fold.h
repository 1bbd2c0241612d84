#pragma once

#include "common/fold.h"
#include "rvv/lanes.h"

snug_fold_loop snug_rvv_sum, snug_rvv_maximum;

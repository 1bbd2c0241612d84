/* One float would drift over a long sum, so sums are taken in blocks. */
#pragma once

#include "common/call.h"

enum { SNUG_BLOCK_VALUES = 256, SNUG_BLOCK_PRODUCTS = 4096 };

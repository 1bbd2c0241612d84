#pragma once

#include "common/pairs.h"

/* Two ways of adding. The assembly lists the constants that each takes as its weights. */
snug_pair_loop snug_helium_add_linear, snug_helium_add_rescaled;

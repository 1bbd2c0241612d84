#pragma once

#include "portable/blocks.h"
#include "portable/dot.h"

snug_patch_loop snug_conv;
#if SNUG_DOT_PIXELS == 2
snug_block_dot snug_dot_2x8; /* with the next patch too */
#endif

/* For a CPU that has no load of a signed byte, such as an Xtensa. Each weight is stored with 128 added, and
 * the sum of the inputs takes that out again. */
#pragma once

#include "portable/blocks.h"

snug_patch_loop snug_unsigned_conv;
snug_block_dot snug_unsigned_dot_1, snug_unsigned_dot_8;

#pragma once

#include "portable/products.h"

snug_block_dot snug_dot_1, snug_dot_8;

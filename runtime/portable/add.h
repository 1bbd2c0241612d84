#pragma once

#include "portable/binary.h"

void snug_add(const snug_binary_params *p, const int8_t *a, const int8_t *b, int8_t *out);

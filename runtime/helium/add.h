#pragma once

#include "common/call.h"

/* Assembly for one way of adding, whose constants are the kernel's weights. The output may be an input. */
typedef void snug_adder(const int8_t *first, const int8_t *second, int8_t *output, int32_t bytes,
                        const uint8_t *constants);

typedef struct {
  snug_adder *routine;
  int32_t row_bytes;
} snug_helium_add_params;

void snug_helium_add(const snug_helium_add_params *p, const snug_call *call);
snug_adder snug_helium_add_linear, snug_helium_add_rescaled;

#pragma once

#include "common/call.h"
#include "common/custom_interface.h"

typedef struct {
  snug_tensor tensor;
  uint32_t offset; /* of an output, in the call's one output row */
} snug_operand;

typedef struct {
  snug_user_function *function;
  int instance, input_count, output_count;
  uint32_t options_bytes;
  const snug_operand *operands; /* the inputs, and then the outputs */
} snug_call_user_params;

void snug_call_user(const snug_call_user_params *params, const snug_call *call);

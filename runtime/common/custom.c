#include "common/custom.h"

const void *snug_user_input(const snug_user_call *call, int index, const snug_tensor **tensor) {
  const snug_operand *operands = call->internal[0];
  if (index < 0 || index >= call->input_count) return NULL;
  if (tensor) *tensor = &operands[index].tensor;
  return snug_row(call->internal[1], index, 0);
}

void *snug_user_output(const snug_user_call *call, int index, const snug_tensor **tensor) {
  const snug_operand *operands = call->internal[0];
  const snug_call *step = call->internal[1];
  if (index < 0 || index >= call->output_count) return NULL;
  if (tensor) *tensor = &operands[call->input_count + index].tensor;
  return (uint8_t *)step->output + operands[call->input_count + index].offset;
}

void snug_call_user(const snug_call_user_params *params, const snug_call *call) {
  const snug_user_call user_call = {.user = call->user,
                                    .instance = params->instance,
                                    .input_count = params->input_count,
                                    .output_count = params->output_count,
                                    .options = call->weights,
                                    .options_bytes = params->options_bytes,
                                    .internal = {params->operands, call}};
  *call->status = params->function(&user_call);
}

#pragma once

#include "common/window.h"
#include "portable/channel.h"
#include "portable/dot.h"

/* Weights: the channel records, whose biases allow for the input's zero point; each group's filters, as
 * snug_dot() takes them; and if any tap is padding, one line of a window's inputs at that zero point. */
typedef struct {
  snug_window window;
  int32_t in_channels, out_channels, groups;
  snug_limits limits;
} snug_conv_params;

void snug_conv(const snug_conv_params *p, const snug_call *call);

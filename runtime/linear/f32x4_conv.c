#include "linear/f32x4_conv.h"

void snug_f32x4_conv(const snug_f32x4_conv_params *p, const snug_call *call) {
  snug_f32x4_conv_tiles(p, call);
}

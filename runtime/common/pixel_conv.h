/* A 1x1 convolution or a dense layer. Each input pixel is a patch, and pixels run on through adjacent rows.
 */
#pragma once

#include "common/patches.h"

typedef struct {
  snug_patch_loop *loop;
  snug_patches patches;
  int32_t width;
} snug_pixel_conv_params;

void snug_pixel_conv(const snug_pixel_conv_params *p, const snug_call *call);

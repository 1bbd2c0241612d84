#pragma once

#include "common/bilinear.h"

snug_blend_row snug_blend_pixels;

#pragma once

#include "avx2/lanes.h"
#include "common/dots.h"

snug_dots_loop snug_avx2_dots;

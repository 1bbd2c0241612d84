#pragma once

#include "common/dots.h"
#include "rvv/lanes.h"

snug_dots_loop snug_rvv_dots;

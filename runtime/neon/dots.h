#pragma once

#include "common/dots.h"
#include "neon/quads.h"

snug_dots_loop snug_neon_dots;

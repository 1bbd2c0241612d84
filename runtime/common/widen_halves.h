/* Each code is a finite float16. */
#pragma once

#include "common/coded.h"

snug_unpack snug_widen_halves;

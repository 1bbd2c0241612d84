#pragma once

#include "fourier/pass.h"

/* For a forward transform of complex int16, whose two parts share a word. */
void snug_dsp_radix4(const snug_pass *pass);

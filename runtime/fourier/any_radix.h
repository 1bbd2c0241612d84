#pragma once

#include "fourier/pass.h"

/* For floats, by the definition of the transform. Scratch: `radix` complex values. */
void snug_any_radix(const snug_pass *pass);

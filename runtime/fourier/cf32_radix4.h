#pragma once

#include "fourier/pass.h"

void snug_cf32_radix4(const snug_pass *pass);

#pragma once

#include "fourier/pass.h"

void snug_cf32_radix3(const snug_pass *pass);

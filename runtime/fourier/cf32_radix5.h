#pragma once

#include "fourier/pass.h"

void snug_cf32_radix5(const snug_pass *pass);

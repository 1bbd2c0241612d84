#pragma once

#include "fourier/pass.h"

void snug_cf32_radix2(const snug_pass *pass);

#pragma once

#include "common/scan.h"

/* snug_strip_at() after `done` rows of a call, as one function that drivers share. */
snug_strip snug_next_strip(const snug_scan *scan, const snug_call *call, int32_t done, const int8_t **inputs);

#pragma once

#include "fourier/cf32.h"

typedef struct {
  snug_cf32_part re, im;
} snug_cf32;

static inline snug_cf32 snug_cf32_of(snug_cf32_wide re, snug_cf32_wide im) {
  const snug_cf32 z = {(snug_cf32_part)re, (snug_cf32_part)im};
  return z;
}

static inline snug_cf32 snug_cf32_plus(snug_cf32 a, snug_cf32 b) {
  return snug_cf32_of((snug_cf32_wide)a.re + b.re, (snug_cf32_wide)a.im + b.im);
}

static inline snug_cf32 snug_cf32_minus(snug_cf32 a, snug_cf32 b) {
  return snug_cf32_of((snug_cf32_wide)a.re - b.re, (snug_cf32_wide)a.im - b.im);
}

static inline snug_cf32 snug_cf32_times(snug_cf32 a, snug_cf32 turn) {
  const snug_cf32_wide re = a.re, im = a.im;
  return snug_cf32_of(snug_cf32_round(re * turn.re - im * turn.im),
                      snug_cf32_round(re * turn.im + im * turn.re));
}

static inline snug_cf32 snug_cf32_scaled(snug_cf32 a, snug_cf32_wide factor) {
  return snug_cf32_of(snug_cf32_round(a.re * factor), snug_cf32_round(a.im * factor));
}

static inline snug_cf32 snug_cf32_times_i(snug_cf32 a) { return snug_cf32_of(-(snug_cf32_wide)a.im, a.re); }
static inline snug_cf32 snug_cf32_conjugate(snug_cf32 a) { return snug_cf32_of(a.re, -(snug_cf32_wide)a.im); }

/* A value as a pass of this radix takes it. */
static inline snug_cf32 snug_cf32_taken(snug_cf32 a, int32_t radix) {
  return snug_cf32_of(snug_cf32_before_pass(a.re, radix), snug_cf32_before_pass(a.im, radix));
}

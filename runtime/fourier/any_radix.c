#include "fourier/any_radix.h"

#include "fourier/cf32_numbers.h"

void snug_any_radix(const snug_pass *pass) {
  const int32_t radix = pass->radix, span = pass->span, groups = pass->groups, count = radix * span * groups;
  const snug_cf32 *const turns = pass->turns;
  snug_cf32 *const terms = pass->scratch, *x = pass->values;
  for (int32_t group = 0; group < groups; group++, x += radix * span) {
    for (int32_t k = 0; k < span; k++) {
      for (int32_t i = 0; i < radix; i++) terms[i] = x[k + i * span];
      for (int32_t bin = k; bin < radix * span; bin += span) {
        snug_cf32 sum = terms[0];
        for (int32_t i = 1, turn = 0; i < radix; i++) {
          turn += bin * groups;
          if (turn >= count) turn -= count;
          sum = snug_cf32_plus(sum, snug_cf32_times(terms[i], turns[turn]));
        }
        x[bin] = sum;
      }
    }
  }
}

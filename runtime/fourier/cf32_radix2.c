#include "fourier/cf32_radix2.h"

#include "fourier/cf32_numbers.h"

void snug_cf32_radix2(const snug_pass *pass) {
  const int32_t span = pass->span, groups = pass->groups;
  const snug_cf32 *const turns = pass->turns;
  for (int32_t k = 0; k < span; k++) {
    const snug_cf32 turn = turns[k * groups];
    for (int32_t group = 0; group < groups; group++) {
      snug_cf32 *const x = (snug_cf32 *)pass->values + 2 * span * group + k;
      const snug_cf32 a = snug_cf32_taken(x[0], 2), b = snug_cf32_times(snug_cf32_taken(x[span], 2), turn);
      x[0] = snug_cf32_plus(a, b);
      x[span] = snug_cf32_minus(a, b);
    }
  }
}

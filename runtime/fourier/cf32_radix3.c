#include "fourier/cf32_radix3.h"

#include "fourier/cf32_numbers.h"

void snug_cf32_radix3(const snug_pass *pass) {
  const int32_t span = pass->span, groups = pass->groups;
  const snug_cf32 *const turns = pass->turns;
  const snug_cf32_part sine = turns[span * groups].im;
  for (int32_t k = 0; k < span; k++) {
    for (int32_t group = 0; group < groups; group++) {
      snug_cf32 *const x = (snug_cf32 *)pass->values + 3 * span * group + k;
      const snug_cf32 a = snug_cf32_taken(x[0], 3);
      const snug_cf32 b = snug_cf32_times(snug_cf32_taken(x[span], 3), turns[k * groups]);
      const snug_cf32 c = snug_cf32_times(snug_cf32_taken(x[2 * span], 3), turns[2 * k * groups]);
      const snug_cf32 sum = snug_cf32_plus(b, c);
      const snug_cf32 even = snug_cf32_minus(a, snug_cf32_of(snug_cf32_half(sum.re), snug_cf32_half(sum.im)));
      const snug_cf32 odd = snug_cf32_times_i(snug_cf32_scaled(snug_cf32_minus(b, c), sine));
      x[0] = snug_cf32_plus(a, sum);
      x[span] = snug_cf32_plus(even, odd);
      x[2 * span] = snug_cf32_minus(even, odd);
    }
  }
}

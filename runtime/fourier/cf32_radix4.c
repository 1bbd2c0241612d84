#include "fourier/cf32_radix4.h"

#include "fourier/cf32_numbers.h"

void snug_cf32_radix4(const snug_pass *pass) {
  const int32_t span = pass->span, groups = pass->groups;
  const snug_cf32 *const turns = pass->turns;
  /* A quarter turn is i on the way back, and otherwise -i. */
  const int32_t ahead = turns[span * groups].im > 0 ? span : 3 * span, behind = 4 * span - ahead;
  for (int32_t k = 0; k < span; k++) {
    const snug_cf32 once = turns[k * groups], twice = turns[2 * k * groups], thrice = turns[3 * k * groups];
    for (int32_t group = 0; group < groups; group++) {
      snug_cf32 *const x = (snug_cf32 *)pass->values + 4 * span * group + k;
      const snug_cf32 a = snug_cf32_taken(x[0], 4);
      const snug_cf32 b = snug_cf32_times(snug_cf32_taken(x[span], 4), once);
      const snug_cf32 c = snug_cf32_times(snug_cf32_taken(x[2 * span], 4), twice);
      const snug_cf32 d = snug_cf32_times(snug_cf32_taken(x[3 * span], 4), thrice);
      const snug_cf32 even = snug_cf32_minus(a, c), odd = snug_cf32_times_i(snug_cf32_minus(b, d));
      x[0] = snug_cf32_plus(snug_cf32_plus(a, c), snug_cf32_plus(b, d));
      x[2 * span] = snug_cf32_minus(snug_cf32_plus(a, c), snug_cf32_plus(b, d));
      x[ahead] = snug_cf32_plus(even, odd);
      x[behind] = snug_cf32_minus(even, odd);
    }
  }
}

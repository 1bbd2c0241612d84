#include "fourier/cf32_radix5.h"

#include "fourier/cf32_numbers.h"

void snug_cf32_radix5(const snug_pass *pass) {
  const int32_t span = pass->span, groups = pass->groups;
  const snug_cf32 *const turns = pass->turns;
  const snug_cf32 fifth = turns[span * groups], two_fifths = turns[2 * span * groups];
  for (int32_t k = 0; k < span; k++) {
    for (int32_t group = 0; group < groups; group++) {
      snug_cf32 *const x = (snug_cf32 *)pass->values + 5 * span * group + k;
      const snug_cf32 a = snug_cf32_taken(x[0], 5);
      const snug_cf32 b = snug_cf32_times(snug_cf32_taken(x[span], 5), turns[k * groups]);
      const snug_cf32 c = snug_cf32_times(snug_cf32_taken(x[2 * span], 5), turns[2 * k * groups]);
      const snug_cf32 d = snug_cf32_times(snug_cf32_taken(x[3 * span], 5), turns[3 * k * groups]);
      const snug_cf32 e = snug_cf32_times(snug_cf32_taken(x[4 * span], 5), turns[4 * k * groups]);
      const snug_cf32 outer_sum = snug_cf32_plus(b, e), outer_gap = snug_cf32_minus(b, e);
      const snug_cf32 inner_sum = snug_cf32_plus(c, d), inner_gap = snug_cf32_minus(c, d);
      x[0] = snug_cf32_plus(a, snug_cf32_plus(outer_sum, inner_sum));

      snug_cf32 even = snug_cf32_plus(a, snug_cf32_plus(snug_cf32_scaled(outer_sum, fifth.re),
                                                        snug_cf32_scaled(inner_sum, two_fifths.re)));
      snug_cf32 odd = snug_cf32_times_i(
          snug_cf32_plus(snug_cf32_scaled(outer_gap, fifth.im), snug_cf32_scaled(inner_gap, two_fifths.im)));
      x[span] = snug_cf32_plus(even, odd);
      x[4 * span] = snug_cf32_minus(even, odd);

      even = snug_cf32_plus(a, snug_cf32_plus(snug_cf32_scaled(outer_sum, two_fifths.re),
                                              snug_cf32_scaled(inner_sum, fifth.re)));
      odd = snug_cf32_times_i(
          snug_cf32_minus(snug_cf32_scaled(outer_gap, two_fifths.im), snug_cf32_scaled(inner_gap, fifth.im)));
      x[2 * span] = snug_cf32_plus(even, odd);
      x[3 * span] = snug_cf32_minus(even, odd);
    }
  }
}

#include "fourier/cf32_fourier.h"

#include "fourier/cf32_numbers.h"

static void snug_cf32_transform(const snug_cf32_fourier_params *p, const snug_cf32 *turns,
                                const snug_cf32 *in, snug_cf32 *out, void *scratch) {
  const int32_t *const firsts = (const void *)(turns + p->count + (p->is_real ? p->count / 2 : 0));
  const snug_cf32_factor *factor = p->factors;
  const int32_t radix = factor->radix, groups = p->count / radix;
  for (int32_t i = 0; i < radix; i++, in += groups) {
    for (int32_t group = 0; group < groups; group++) out[group * radix + i] = in[firsts[group]];
  }
  snug_pass pass = {out, turns, scratch, 0, 1, p->count};
  do {
    pass.radix = factor->radix;
    pass.groups /= pass.radix;
    factor++->function(&pass);
    pass.span *= pass.radix;
  } while (pass.groups > 1);
}

/* The transform of the pairs holds the even values' and the odd values'. Each bin and its mirror image tell
 * them apart. */
static void snug_cf32_untangle(snug_cf32 *bins, const snug_cf32 *turns, int32_t count) {
  const snug_cf32 mean = snug_cf32_taken(bins[0], 2);
  bins[0] = snug_cf32_of((snug_cf32_wide)mean.re + mean.im, 0);
  bins[count] = snug_cf32_of((snug_cf32_wide)mean.re - mean.im, 0);
  for (snug_cf32 *low = bins + 1, *high = bins + count - 1; low <= high; low++, high--) {
    const snug_cf32 a = snug_cf32_taken(*low, 2), b = snug_cf32_taken(snug_cf32_conjugate(*high), 2);
    const snug_cf32 even = snug_cf32_plus(a, b), odd = snug_cf32_times(snug_cf32_minus(a, b), *turns++);
    const snug_cf32_wide re = even.re, im = even.im;
    *low = snug_cf32_of(snug_cf32_half(re + odd.re), snug_cf32_half(im + odd.im));
    *high = snug_cf32_of(snug_cf32_half(re - odd.re), snug_cf32_half(odd.im - im));
  }
}

static void snug_cf32_tangle(const snug_cf32 *bins, snug_cf32 *out, const snug_cf32 *turns, int32_t count) {
  const snug_cf32_wide mean = bins[0].re;
  out[0] = snug_cf32_taken(snug_cf32_of(mean + bins[count].re, mean - bins[count].re), 2);
  for (int32_t low = 1, high = count - 1; low <= high; low++, high--) {
    const snug_cf32 a = snug_cf32_taken(bins[low], 2),
                    b = snug_cf32_taken(snug_cf32_conjugate(bins[high]), 2);
    const snug_cf32 even = snug_cf32_plus(a, b), odd = snug_cf32_times(snug_cf32_minus(a, b), *turns++);
    out[low] = snug_cf32_plus(even, odd);
    out[high] = snug_cf32_conjugate(snug_cf32_minus(even, odd));
  }
}

void snug_cf32_fourier(const snug_cf32_fourier_params *p, const snug_call *call) {
  const int32_t count = p->count, length = p->is_real ? 2 * count : count;
  const int32_t takes_bins = p->is_real && p->is_inverse, gives_bins = p->is_real && !p->is_inverse;
  const snug_cf32 *const turns = (const void *)call->weights;
  snug_cf32 *out = call->output, *const scratch = call->scratch;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_cf32 *in = (const void *)snug_row(call, 0, row);
    for (int32_t left = p->row_vectors; left > 0;
         left--, in += count + takes_bins, out += count + gives_bins) {
      if (takes_bins) snug_cf32_tangle(in, scratch, turns + count, count);
      snug_cf32_transform(p, turns, takes_bins ? scratch : in, out, takes_bins ? scratch + count : scratch);
      if (gives_bins) snug_cf32_untangle(out, turns + count, count);
      for (int32_t i = 0; p->is_inverse && i < count; i++)
        out[i] = snug_cf32_of(snug_cf32_after_inverse(out[i].re, length),
                              snug_cf32_after_inverse(out[i].im, length));
    }
  }
}

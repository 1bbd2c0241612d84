/* Some routines need every register, r9 included, and restore it when they return. A platform that reserves
 * r9, as with -ffixed-r9, -msingle-pic-base or -frwpi, may count on it in interrupts, so this then fails to
 * compile. Define SNUG_MAY_USE_R9 if no handler reads r9, or else compile the model for the target
 * `portable`. */
#if defined __GNUC__ && defined __thumb2__ && !defined SNUG_MAY_USE_R9
void snug_needs_r9(int r9);
void snug_needs_r9(int r9) {
  /* An input, since clang 14 may crash once it has found no register for an output. */
  __asm__ volatile("" : : "h"(r9) : "r8", "r10", "r11", "r12", "lr"); /* r9 is reserved: see above */
}
#endif

/* Start-up code and devices for QEMU. The WAV file that its command line names stands in for the microphone.
 */
#include "board.h"

#include <stdint.h>

#include "../qemu/semihosting.h"

extern char board_data_start[], board_data_end[], board_data_values[]; /* libm has an errno */

static long sound;

int microphone_read(void *samples, size_t bytes) { return read_bytes(sound, samples, bytes); }

int microphone_start(void) {
  sound = open_named_file();
  for (char tag[4] = {0}; memcmp(tag, "data", 4) != 0;) { /* which comes before the length and the samples */
    memmove(tag, tag + 1, 3);
    if (sound < 0 || read_bytes(sound, tag + 3, 1) != 0) return 1;
  }
  return read_bytes(sound, (char[4]){0}, 4);
}

void console_print(const char *text) { semihost(SYS_WRITE0, text); }

void board_reset(void) {
  *(volatile uint32_t *)0xE000ED88 |= 0xFU << 20; /* turns the FPU on */
  __asm__ volatile("dsb\n\tisb" ::: "memory");
  memcpy(board_data_start, board_data_values, (size_t)(board_data_end - board_data_start));
  run_main();
}

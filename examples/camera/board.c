/* Start-up code and devices for QEMU. The SysTick timer stands in for a camera's line interrupt, and its
 * handler for the DMA. The camera is pointed at the 64x64 PGM file that QEMU's command line names. */
#include "board.h"

#include <stdint.h>

#include "../qemu/semihosting.h"

enum { WIDTH = 320, HEIGHT = 240, BLANK_LINES = 10, LINE_RATE_HZ = 7200, TIMER_HZ = 25000000, SIDE = 64 };

static long picture, picture_start;
static int lines_sent;
static uint16_t *destination;

/* The picture fills the height of the frame, between two blue bars. */
static void expose(int line) {
  uint8_t grays[SIDE] = {0};
  semihost(SYS_SEEK, (long[]){picture, picture_start + line * SIDE / HEIGHT * SIDE});
  read_bytes(picture, grays, SIDE);
  for (int x = 0; x < WIDTH; x++) {
    const unsigned column = (unsigned)(x - (WIDTH - HEIGHT) / 2);
    const unsigned gray = column < HEIGHT ? grays[column * SIDE / HEIGHT] : 0;
    destination[x] = (uint16_t)(column < HEIGHT ? gray >> 3 << 11 | gray >> 2 << 5 | gray >> 3 : 31);
  }
}

void board_tick(void) {
  const int line = lines_sent - BLANK_LINES;
  lines_sent = line == HEIGHT - 1 ? 0 : lines_sent + 1;
  if (destination) expose(line);
  if (line >= -1) destination = camera_line_ended(line);
}

int camera_start(void) {
  volatile uint32_t *const systick = (volatile uint32_t *)0xE000E010;
  picture = open_named_file();
  picture_start = semihost(SYS_FLEN, &picture) - SIDE * SIDE;
  if (picture_start < 0) return 1;
  systick[1] = TIMER_HZ / LINE_RATE_HZ;
  systick[0] = 7; /* on, with its interrupt, from the CPU's clock */
  return 0;
}

void console_print(const char *text) { semihost(SYS_WRITE0, text); }

void board_reset(void) { run_main(); }

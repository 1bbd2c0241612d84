/* Start-up code and devices for QEMU. The SysTick timer stands in for a camera's line interrupt, and its
 * handler for the DMA. The camera is pointed at the 64x64 PGM file that QEMU's command line names. */
#include "board.h"

#include <stdint.h>
#include <string.h>

enum { WIDTH = 320, HEIGHT = 240, BLANK_LINES = 10, LINE_RATE_HZ = 7200, TIMER_HZ = 25000000, SIDE = 64 };
enum { OPEN = 1, WRITE0 = 4, READ = 6, SEEK = 10, LENGTH = 12, COMMAND_LINE = 21, EXIT = 32 };

extern char board_bss_start[], board_bss_end[];
int main(void);

static long picture, picture_start;
static int lines_sent;
static uint16_t *destination;

static long ask_qemu(long request, const void *words) {
  register long result __asm__("r0") = request;
  register const void *argument __asm__("r1") = words;
  __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(argument) : "memory");
  return result;
}

/* The picture fills the height of the frame, between two blue bars. */
static void expose(int line) {
  uint8_t grays[SIDE] = {0};
  ask_qemu(SEEK, (long[]){picture, picture_start + line * SIDE / HEIGHT * SIDE});
  ask_qemu(READ, (long[]){picture, (long)grays, SIDE});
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
  char path[256];
  if (ask_qemu(COMMAND_LINE, (long[]){(long)path, sizeof path}) != 0) return 1;
  picture = ask_qemu(OPEN, (long[]){(long)path, 1 /* to read bytes */, (long)strlen(path)});
  picture_start = ask_qemu(LENGTH, &picture) - SIDE * SIDE;
  if (picture_start < 0) return 1;
  systick[1] = TIMER_HZ / LINE_RATE_HZ;
  systick[0] = 7; /* on, with its interrupt, from the CPU's clock */
  return 0;
}

void console_print(const char *text) { ask_qemu(WRITE0, text); }

void board_reset(void) {
  memset(board_bss_start, 0, (size_t)(board_bss_end - board_bss_start));
  ask_qemu(EXIT, (long[]){0x20026 /* the application has ended */, main()});
}

/* Start-up code and devices for QEMU. Through semihosting, the PGM file that its command line names stands
 * in for the camera. */
#include "board.h"

#include <string.h>

enum { SYS_OPEN = 1, SYS_WRITE0 = 4, SYS_READ = 6, SYS_GET_CMDLINE = 21, SYS_EXIT_EXTENDED = 32 };
enum { MODE_READ_BINARY = 1, APPLICATION_EXIT = 0x20026 };

extern char board_bss_start[], board_bss_end[];
int main(void);

static long frame;

static long semihost(long operation, const void *argument) {
  register long r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

int camera_read_line(void *pixels, size_t count) {
  return semihost(SYS_READ, (long[]){frame, (long)pixels, (long)count}) != 0;
}

int camera_start_frame(void) {
  char path[256];
  if (semihost(SYS_GET_CMDLINE, (long[]){(long)path, sizeof path}) != 0) return 1;
  frame = semihost(SYS_OPEN, (long[]){(long)path, MODE_READ_BINARY, (long)strlen(path)});
  for (int fields = 0; fields < 4;) { /* of the header */
    char letter = 0;
    if (frame < 0 || camera_read_line(&letter, 1) != 0) return 1;
    fields += letter <= ' ';
  }
  return 0;
}

void console_print(const char *text) { semihost(SYS_WRITE0, text); }

void board_reset(void) {
  memset(board_bss_start, 0, (size_t)(board_bss_end - board_bss_start));
  semihost(SYS_EXIT_EXTENDED, (long[]){APPLICATION_EXIT, main()});
}

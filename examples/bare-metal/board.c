/* Start-up code and devices for QEMU. Through semihosting, the PGM file that its command line names stands
 * in for the camera. */
#include "board.h"

#include "../qemu/semihosting.h"

static long frame;

int camera_read_line(void *pixels, size_t count) { return read_bytes(frame, pixels, count); }

int camera_start_frame(void) {
  frame = open_named_file();
  for (int fields = 0; fields < 4;) { /* of the header */
    char letter = 0;
    if (frame < 0 || read_bytes(frame, &letter, 1) != 0) return 1;
    fields += letter <= ' ';
  }
  return 0;
}

void console_print(const char *text) { semihost(SYS_WRITE0, text); }

void board_reset(void) { run_main(); }

/* The board: a camera that delivers one line at a time, and a console. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>

/* Both return 0 on success. */
int camera_start_frame(void);
int camera_read_line(void *pixels, size_t count);

void console_print(const char *text);

#endif

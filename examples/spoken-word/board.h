/* The board: a microphone that gives 16,000 samples a second, of 16 bits, and a console. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>

/* Both return 0 on success. */
int microphone_start(void);
int microphone_read(void *samples, size_t bytes);

void console_print(const char *text);

#endif

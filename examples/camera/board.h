/* The board: a camera that sends 7,200 lines a second whatever the CPU does, and a console. */
#ifndef BOARD_H
#define BOARD_H

/* Returns 0 on success. */
int camera_start(void);

/* The firmware's own, called from the interrupt after each line, and with -1 before a frame. It returns where
 * the next line is to go, or NULL. */
void *camera_line_ended(int line);

void console_print(const char *text);

static inline void interrupts_off(void) { __asm__ volatile("cpsid i" ::: "memory"); }
static inline void interrupts_on(void) { __asm__ volatile("cpsie i" ::: "memory"); }
/* It wakes even while they are off. */
static inline void sleep_until_interrupt(void) { __asm__ volatile("wfi" ::: "memory"); }

#endif

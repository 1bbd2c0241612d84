/* What the harness needs from the machine that it runs on: host.c, board.c or process.c. */
#ifndef PLATFORM_H
#define PLATFORM_H

#include <stddef.h>
#include <stdint.h>

/* Reads on in job.bin, and writes on in results.bin. Both are in the working directory. */
void platform_open(void);
void platform_read(void *data, size_t bytes);
void platform_write(const void *data, size_t bytes);

/* Never freed. NULL when there is no more. */
uint8_t *platform_allocate(size_t bytes);

typedef struct {
  uint64_t instructions; /* from the function's first instruction to its return, both included */
  uint64_t stack_bytes;  /* from the stack pointer at the call to the deepest write */
} platform_cost;

/* Calls function(argument). Only a board can tell what that costs. */
platform_cost platform_measure(void (*function)(void *), void *argument);

/* A stopwatch. It counts instructions on a board, and nanoseconds on the host. */
void platform_start_watch(void);
uint64_t platform_read_watch(void);

void platform_print(const char *text);
void platform_exit(int status);

static inline void require(int holds, const char *fault) {
  if (holds) return;
  platform_print(fault);
  platform_print("\n");
  platform_exit(1);
}

static inline void *platform_allocate_aligned(size_t bytes) {
  uint8_t *const start = platform_allocate(bytes + 8);
  require(start != NULL, "out of memory");
  return start + -(uintptr_t)start % 8;
}

#endif

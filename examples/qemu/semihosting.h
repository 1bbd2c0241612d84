/* What the examples ask of QEMU: to print, to read the file that its command line names, and to end. */
#ifndef SEMIHOSTING_H
#define SEMIHOSTING_H

#include <string.h>

enum {
  SYS_OPEN = 1,
  SYS_WRITE0 = 4,
  SYS_READ = 6,
  SYS_SEEK = 10,
  SYS_FLEN = 12,
  SYS_GET_CMDLINE = 21,
  SYS_EXIT_EXTENDED = 32
};

static inline long semihost(long operation, const void *argument) {
  register long r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

/* A handle, or -1. */
static inline long open_named_file(void) {
  char path[256];
  if (semihost(SYS_GET_CMDLINE, (long[]){(long)path, sizeof path}) != 0) return -1;
  return semihost(SYS_OPEN, (long[]){(long)path, 1 /* to read bytes */, (long)strlen(path)});
}

/* Returns 0 if there were that many. */
static inline int read_bytes(long file, void *bytes, size_t count) {
  return semihost(SYS_READ, (long[]){file, (long)bytes, (long)count}) != 0;
}

extern char board_bss_start[], board_bss_end[];
int main(void);

static inline void run_main(void) {
  memset(board_bss_start, 0, (size_t)(board_bss_end - board_bss_start));
  semihost(SYS_EXIT_EXTENDED, (long[]){0x20026 /* the application has ended */, main()});
}

#endif

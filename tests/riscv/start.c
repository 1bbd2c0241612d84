/* A Linux program for 32-bit RISC-V with no C library. models.h, which the test writes, includes the models
 * and lists them in MODELS. Each reads its inputs from standard input and writes its outputs to standard
 * output. */
#include <string.h>

#include "models.h"

void *memmove(void *to, const void *from, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) {
    const size_t at = (uintptr_t)to < (uintptr_t)from ? i : bytes - 1 - i;
    ((char *)to)[at] = ((const char *)from)[at];
  }
  return to;
}

void *memcpy(void *to, const void *from, size_t bytes) { return memmove(to, from, bytes); }

void *memset(void *to, int value, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) ((char *)to)[i] = (char)value;
  return to;
}

int memcmp(const void *a, const void *b, size_t bytes) {
  int difference = 0;
  for (size_t i = 0; i < bytes && difference == 0; i++)
    difference = ((const uint8_t *)a)[i] - ((const uint8_t *)b)[i];
  return difference;
}

enum { READ = 63, WRITE = 64, EXIT = 93 };

static long linux_call(long number, long first, const void *second, size_t third) {
  register long a0 __asm__("a0") = first;
  register const void *a1 __asm__("a1") = second;
  register size_t a2 __asm__("a2") = third;
  register long a7 __asm__("a7") = number;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
  return a0;
}

static void require(int holds) {
  if (!holds) linux_call(EXIT, 1, NULL, 0);
}

#define RUN(net, NET, input_bytes, output_bytes)                                                          \
  {                                                                                                       \
    static uint8_t arena[NET##_ARENA_BYTES] __attribute__((aligned(NET##_ALIGNMENT)));                    \
    net##_context context = {.arena = memset(arena, 0xa5, sizeof arena)};                                 \
    require(net##_init(&context) == 0);                                                                   \
    for (int i = 0; i < NET##_INPUT_COUNT; i++) {                                                         \
      require(linux_call(READ, 0, net##_input(&context, i), (input_bytes)[i]) == (long)(input_bytes)[i]); \
    }                                                                                                     \
    require(net##_run(&context) == 0);                                                                    \
    for (int i = 0; i < NET##_OUTPUT_COUNT; i++)                                                          \
      linux_call(WRITE, 1, net##_output(&context, i), (output_bytes)[i]);                                 \
  }

void _start(void) {
  MODELS(RUN)
  linux_call(EXIT, 0, NULL, 0);
}

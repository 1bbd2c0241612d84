/* The platform of a process under qemu-user. */
#include "process.h"

#include <string.h>

#include "platform.h"

int main(void);

/* Each machine has a system call, a function that takes two instructions more for each n, and a start. */
void spin(void *n);
#if defined __riscv
#define STACK_POINTER "mv %0, sp"
__asm__(
    ".text\n.global system_call, spin, _start\n"
    "system_call: mv a7, a0\n mv a0, a1\n mv a1, a2\n mv a2, a3\n mv a3, a4\n ecall\n ret\n"
    "spin: 1: addi a0, a0, -1\n bnez a0, 1b\n ret\n"
    "_start: call main\n call platform_exit");
#elif defined __aarch64__
#define STACK_POINTER "mov %0, sp"
__asm__(
    ".text\n.global system_call, spin\n"
    "system_call: mov x8, x0\n mov x0, x1\n mov x1, x2\n mov x2, x3\n mov x3, x4\n svc 0\n ret\n"
    "spin: subs x0, x0, 1\n bne spin\n ret");
#elif defined __s390x__
#define STACK_POINTER "lgr %0, %%r15"
__asm__(
    ".text\n.global system_call, spin\n"
    "system_call: lgr %r1, %r2\n lgr %r2, %r3\n lgr %r3, %r4\n lgr %r4, %r5\n lgr %r5, %r6\n svc 0\n br "
    "%r14\n"
    "spin: aghi %r2, -1\n jne spin\n br %r14");
#elif defined __xtensa__
#define STACK_POINTER "addi %0, a1, -16" /* past where the window spills */
void begin(void) { platform_exit(main()); }
__asm__(
    ".text\n.global system_call\n.global spin\n.global _start\n"
    ".p2align 2\nsystem_call: entry a1, 32\n or a7, a6, a6\n or a6, a3, a3\n or a3, a4, a4\n"
    " or a4, a5, a5\n or a5, a7, a7\n syscall\n retw\n"
    ".p2align 2\nspin: entry a1, 32\n addi a2, a2, -1\n loopnez a2, .Lspun\n nop\n nop\n.Lspun: retw\n"
    /* QEMU's first stack pointer is not a multiple of 16. */
    ".p2align 2\n.Lbegin: .long begin\n"
    "_start: srli a1, a1, 4\n slli a1, a1, 4\n addi a1, a1, -32\n l32r a4, .Lbegin\n callx4 a4");
#else
#define STACK_POINTER ""
#endif

enum { WORKING_DIRECTORY = -100, READ_ONLY = 0, WRITE_ANEW = 01101, STANDARD_ERROR = 2 };
enum { COUNTER_FILE = 987 }; /* see src/run/plugin/counter.cc */
enum { HEAP_BYTES = 256 << 20, STACK_BYTES = 64 << 10 };

static long job, results;

static long open_file(const char *path, long mode) {
  const long file = system_call(SYS_OPENAT, WORKING_DIRECTORY, (long)path, mode, 0644);
  require(file >= 0, "cannot open the harness's files");
  return file;
}

void platform_open(void) {
  job = open_file("job.bin", READ_ONLY);
  results = open_file("results.bin", WRITE_ANEW);
}

static int transfers(long call, long file, const void *data, size_t bytes) {
  return system_call(call, file, (long)data, (long)bytes, 0) == (long)bytes;
}

void platform_read(void *data, size_t bytes) {
  require(transfers(SYS_READ, job, data, bytes), "cannot read job.bin");
}

void platform_write(const void *data, size_t bytes) {
  require(transfers(SYS_WRITE, results, data, bytes), "cannot write results.bin");
}

void platform_print(const char *text) { transfers(SYS_WRITE, STANDARD_ERROR, text, strlen(text)); }

void platform_exit(int status) {
  for (;;) system_call(SYS_EXIT, status, 0, 0, 0);
}

uint8_t *platform_allocate(size_t bytes) {
  static uint8_t heap[HEAP_BYTES];
  static size_t used_bytes;
  if (bytes > HEAP_BYTES - used_bytes) return NULL;
  used_bytes += bytes;
  return heap + used_bytes - bytes;
}

static uint64_t started, stopped;

/* The counts are the emulator's, and so little-endian. */
static uint64_t counted(void) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  return __builtin_bswap64(stopped) - __builtin_bswap64(started);
#else
  return stopped - started;
#endif
}

void platform_start_watch(void) { system_call(SYS_READ, COUNTER_FILE, (long)&started, sizeof started, 0); }

uint64_t platform_read_watch(void) {
  system_call(SYS_READ, COUNTER_FILE, (long)&stopped, sizeof stopped, 0);
  return counted();
}

static uintptr_t stack_pointer;

/* The assembly hides `function` from the optimiser, so every call has the same instructions around it. */
__attribute__((noinline)) static uint64_t counted_call(void (*function)(void *), void *argument) {
  __asm__ volatile(STACK_POINTER : "=&r"(stack_pointer), "+r"(function), "+r"(argument));
  system_call(SYS_READ, COUNTER_FILE, (long)&started, sizeof started, 0);
  function(argument);
  system_call(SYS_READ, COUNTER_FILE, (long)&stopped, sizeof stopped, 0);
  return counted();
}

platform_cost platform_measure(void (*function)(void *), void *argument) {
#ifdef __xtensa__
  const uint64_t overhead = counted_call(spin, (void *)1) - 4;
#else
  const uint64_t overhead = counted_call(spin, (void *)1) - 3;
#endif
  require(counted_call(spin, (void *)5001) - counted_call(spin, (void *)1) == 10000,
          "this QEMU does not count instructions as 7.2 does");

  /* Paint the free stack, run, and look for the deepest word that changed. */
  const uint32_t paint = 0xC5A7E19Bu;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  volatile uint32_t *const limit = (volatile uint32_t *)(stack_pointer - STACK_BYTES), *word = limit;
  while ((uintptr_t)word < stack_pointer) *word++ = paint;
  const uint64_t instructions = counted_call(function, argument) - overhead;
  word = limit;
  while ((uintptr_t)word < stack_pointer && *word == paint) word++;
  require(word != limit, "stack overflow");
  return (platform_cost){instructions, stack_pointer - (uintptr_t)word};
}

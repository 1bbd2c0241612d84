/* The platform of QEMU's MPS2 and MPS3 boards. Each has a linker script of its name. */
#include <string.h>

#include "platform.h"

/* From the linker script. */
extern uint32_t board_data_load[], board_data_start[], board_data_end[], board_bss_start[], board_bss_end[];
extern uint32_t board_stack_limit[], board_stack_top[];
extern uint8_t board_heap_start[], board_heap_end[];
extern volatile uint32_t board_fpga[];
extern char board_fpga_hz[]; /* its address is the value */

/* ---- Semihosting: a breakpoint that asks QEMU to act on the host. ---- */

enum { SYS_OPEN = 1, SYS_WRITE0 = 4, SYS_WRITE = 5, SYS_READ = 6, SYS_EXIT_EXTENDED = 32 };
enum { MODE_READ_BINARY = 1, MODE_WRITE_BINARY = 5, APPLICATION_EXIT = 0x20026 };

static long semihost(long operation, const void *argument) {
  register long r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static long semihost3(long operation, long first, long second, long third) {
  const long block[] = {first, second, third};
  return semihost(operation, block);
}

static long job, results;

static long open_file(const char *path, long mode) {
  const long file = semihost3(SYS_OPEN, (long)path, mode, (long)strlen(path));
  require(file >= 0, "cannot open the harness's files");
  return file;
}

void platform_open(void) {
  job = open_file("job.bin", MODE_READ_BINARY);
  results = open_file("results.bin", MODE_WRITE_BINARY);
}

/* Reading and writing return the number of bytes that they did not transfer. */
void platform_read(void *data, size_t bytes) {
  require(semihost3(SYS_READ, job, (long)data, (long)bytes) == 0, "cannot read job.bin");
}

void platform_write(const void *data, size_t bytes) {
  require(semihost3(SYS_WRITE, results, (long)data, (long)bytes) == 0, "cannot write results.bin");
}

void platform_print(const char *text) { semihost(SYS_WRITE0, text); }

void platform_exit(int status) {
  for (;;) semihost3(SYS_EXIT_EXTENDED, APPLICATION_EXIT, status, 0);
}

uint8_t *platform_allocate(size_t bytes) {
  static uint8_t *next = board_heap_start;
  if (bytes > (size_t)(board_heap_end - next)) return NULL;
  next += bytes;
  return next - bytes;
}

/* ---- The instruction counter. ----
 * Under `-icount shift=7` each instruction advances virtual time by 128 ns. The FPGA's counter ticks more
 * than twice in that time, so rounding recovers the exact count. It wraps after some 10^9 instructions; the
 * 100 Hz counter tells how many times. */

enum { NS_PER_INSTRUCTION = 128, FPGA_100HZ = 0x14 / 4, FPGA_COUNTER = 0x18 / 4 };

typedef struct {
  uint32_t fast_ticks, slow_ticks;
  uintptr_t stack_pointer;
} reading;

/* The assembly hides `function` from the optimiser, so every call has the same instructions around it.
 * Nothing else is called from here, so only `function` writes below the stack pointer. */
__attribute__((noinline)) static reading timed_call(void (*function)(void *), void *argument) {
  reading result;
  __asm__ volatile("mov %0, sp" : "=r"(result.stack_pointer), "+r"(function), "+r"(argument));
  result.slow_ticks = board_fpga[FPGA_100HZ];
  result.fast_ticks = board_fpga[FPGA_COUNTER];
  function(argument);
  result.fast_ticks = board_fpga[FPGA_COUNTER] - result.fast_ticks;
  result.slow_ticks = board_fpga[FPGA_100HZ] - result.slow_ticks;
  return result;
}

static uint64_t instructions_in(reading call) {
  const uint64_t hz = (uintptr_t)board_fpga_hz;
  const uint64_t wraps = (call.slow_ticks * (hz / 100) + (1u << 31) - call.fast_ticks) >> 32;
  const uint64_t ns = ((wraps << 32) + call.fast_ticks) * 1000 / (hz / 1000000);
  return (ns + NS_PER_INSTRUCTION / 2) / NS_PER_INSTRUCTION;
}

/* The plugin that models cycles takes a reading whenever one of these is written. */
enum { RUN_BEGINS, RUN_ENDS, STEP_BEGINS, STEP_ENDS, MARKS };
volatile uint8_t board_marks[MARKS] __attribute__((section(".marks")));

static reading started;

void platform_start_watch(void) {
  started.slow_ticks = board_fpga[FPGA_100HZ];
  started.fast_ticks = board_fpga[FPGA_COUNTER];
  board_marks[STEP_BEGINS] = 0;
}

uint64_t platform_read_watch(void) {
  board_marks[STEP_ENDS] = 0;
  const uint32_t fast_ticks = board_fpga[FPGA_COUNTER] - started.fast_ticks;
  return instructions_in((reading){fast_ticks, board_fpga[FPGA_100HZ] - started.slow_ticks, 0});
}

/* Executes exactly 2 * n + 1 instructions, where n >= 1 is the argument's value. */
__attribute__((naked)) static void spin(void *n __attribute__((unused))) {
  __asm__(".syntax unified\n 1: subs r0, #1\n bne 1b\n bx lr");
}

platform_cost platform_measure(void (*function)(void *), void *argument) {
  const uint64_t overhead = instructions_in(timed_call(spin, (void *)1)) - 3;
  reading call = timed_call(spin, (void *)5000);
  require(instructions_in(call) - overhead == 10001,
          "this QEMU's clock does not count instructions as 7.2 does");

  /* Paint the free stack, run, and look for the deepest word that changed. */
  const uint32_t paint = 0xC5A7E19Bu;
  volatile uint32_t *word = board_stack_limit;
  while ((uintptr_t)word < call.stack_pointer) *word++ = paint;
  board_marks[RUN_BEGINS] = 0;
  call = timed_call(function, argument);
  board_marks[RUN_ENDS] = 0;
  word = board_stack_limit;
  while ((uintptr_t)word < call.stack_pointer && *word == paint) word++;
  require(word != board_stack_limit, "stack overflow");
  return (platform_cost){instructions_in(call) - overhead, call.stack_pointer - (uintptr_t)word};
}

/* ---- Reset and faults. No interrupt is ever enabled, so any exception is a failure. ---- */

/* NOLINTNEXTLINE(performance-no-int-to-ptr): a register is known by its address */
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CCR REGISTER(0xE000ED14)
#define CFSR REGISTER(0xE000ED28)
#define CPACR REGISTER(0xE000ED88)
#define MPU_CTRL REGISTER(0xE000ED94)
#define MPU_RBAR REGISTER(0xE000ED9C)
#define MPU_RASR REGISTER(0xE000EDA0)

int main(void);

void board_reset(void) {
  CPACR |= 0xFu << 20; /* the FPU, and Helium where present */
#if __ARM_ARCH_ISA_THUMB == 1
  CCR |= 1 << 3; /* trap unaligned accesses, as the CPU for which this board stands always does */
#endif
#if __ARM_ARCH < 8
  /* These boards ignore writes below RAM. Have the MPU fault on them, to catch a stack overflow. */
  MPU_RBAR = 0x10000000 | 1 << 4;   /* region 0 starts at 0x10000000, */
  MPU_RASR = 1 << 28 | 27 << 1 | 1; /* spans 256 MiB and allows no access */
  MPU_CTRL = 1 << 2 | 1;            /* on, with the default map elsewhere */
#endif
  __asm__ volatile("dsb\n isb" ::: "memory");
  memcpy(board_data_start, board_data_load, (uintptr_t)board_data_end - (uintptr_t)board_data_start);
  memset(board_bss_start, 0, (uintptr_t)board_bss_end - (uintptr_t)board_bss_start);
  platform_exit(main());
}

static void print_hex(const char *label, uint32_t value) {
  char text[] = "0x00000000";
  for (char *digit = text + 9; value != 0; value >>= 4) *digit-- = "0123456789abcdef"[value & 15];
  platform_print(label);
  platform_print(text);
}

__attribute__((used)) static void report_fault(const uint32_t *frame, uint32_t pc) {
  print_hex("the processor faulted: CFSR ", CFSR);
  print_hex(", PC ", pc);
  platform_print(frame < board_stack_limit ? " (stack overflow)\n" : "\n");
  platform_exit(1);
}

/* Fetches the faulting PC if the stack is intact, then reports from a fresh stack. */
__attribute__((naked)) static void fault(void) {
  __asm__(
      ".syntax unified\n mov r0, sp\n movs r1, #0\n"
      "ldr r2, =board_stack_limit\n cmp r0, r2\n blo 1f\n ldr r1, [r0, #24]\n"
      "1: ldr r2, =board_stack_top\n mov sp, r2\n bl report_fault\n .ltorg");
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack;
  void (*reset)(void);
  void (*exceptions[14])(void);
} vectors = {
    board_stack_top,
    board_reset,
    {fault, fault, fault, fault, fault, fault, fault, fault, fault, fault, fault, fault, fault, fault}};

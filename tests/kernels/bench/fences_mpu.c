/* The bench on an emulated board, where the memory protection unit makes the fences. */
#include "bench.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define MPU_CONTROL REGISTER(0xe000ed94)
#define MPU_REGION REGISTER(0xe000ed98)
#define MPU_BASE REGISTER(0xe000ed9c)
#define MPU_EXTENT REGISTER(0xe000eda0)
#define MPU_ATTRIBUTES REGISTER(0xe000edc0)

enum { FENCE_BYTES = 1024, SLOT_BYTES = 511 * 1024 };

static struct {
  struct {
    uint8_t fence[FENCE_BYTES], bytes[SLOT_BYTES];
  } slots[BENCH_SLOTS];
  uint8_t last_fence[FENCE_BYTES];
} __attribute__((aligned(FENCE_BYTES))) memory;

static void raise_fences(void) {
  const uint32_t first_fence = (uint32_t)(uintptr_t)&memory, pitch = sizeof memory.slots[0];
#if __ARM_ARCH >= 8
  /* Armv8-M has no forbidden regions, so the permitted ones are all that lies between the fences. */
  MPU_ATTRIBUTES = 0xff; /* normal memory */
  for (uint32_t region = 0; region <= BENCH_SLOTS + 1; ++region) {
    MPU_REGION = region;
    MPU_BASE = region ? first_fence + (region - 1) * pitch + FENCE_BYTES : 0;
    MPU_EXTENT = ((region <= BENCH_SLOTS ? first_fence + region * pitch : 0) - 32) | 1;
  }
  MPU_CONTROL = 1;
#else
  for (uint32_t fence = 0; fence <= BENCH_SLOTS; ++fence) {
    MPU_REGION = 1 + fence; /* region 0 guards the stack */
    MPU_BASE = first_fence + fence * pitch;
    MPU_EXTENT = 9 << 1 | 1; /* 2^(9 + 1) bytes, and no access */
  }
  MPU_CONTROL = 1 << 2 | 1; /* the default map holds elsewhere */
#endif
  __asm__ volatile("dsb\n isb" ::: "memory");
}

uint8_t *bench_buffer(int slot, size_t bytes, int fence_before) {
  static int has_fences;
  if (!has_fences) raise_fences();
  has_fences = 1;
  require(bytes <= SLOT_BYTES, "a buffer is too large for the bench");
  return memory.slots[slot].bytes + (fence_before ? 0 : SLOT_BYTES - bytes);
}

/* The bench in a process under QEMU, where a page that allows no access is a fence. */
#include "bench.h"
#include "process.h"

enum { PAGE_BYTES = 4096, SLOT_BYTES = 512 * 1024, PITCH_BYTES = PAGE_BYTES + SLOT_BYTES };

uint8_t *bench_buffer(int slot, size_t bytes, int fence_before) {
  static uint8_t *memory;
  if (memory == NULL) {
    memory = platform_allocate((BENCH_SLOTS + 1) * PITCH_BYTES);
    memory += -(uintptr_t)memory % PAGE_BYTES;
    for (int fence = 0; fence <= BENCH_SLOTS; ++fence) {
      require(system_call(SYS_MPROTECT, (long)(memory + fence * PITCH_BYTES), PAGE_BYTES, 0, 0) == 0,
              "cannot raise a fence");
    }
  }
  require(bytes <= SLOT_BYTES, "a buffer is too large for the bench");
  return memory + slot * PITCH_BYTES + PAGE_BYTES + (fence_before ? 0 : SLOT_BYTES - bytes);
}

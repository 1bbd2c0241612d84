/* Counts the bytes that a generated model really moves in each memory. The model is built with
 * -fsanitize=thread, whose hooks are defined here, and with memcpy and memset renamed. A byte counts once for
 * each step that touches it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net.h"

enum { READ = 1, WRITTEN = 2, MOST_BYTES = 1 << 18, MEMORIES = 3 };

static _Alignas(64) uint8_t memories[MEMORIES][MOST_BYTES];
static uint8_t touched[MEMORIES][MOST_BYTES];
static long totals[MEMORIES][WRITTEN + 1];

static void touch(const void* address, size_t bytes, int how) {
  const uintptr_t at = (uintptr_t)address - (uintptr_t)memories;
  for (size_t i = 0; at < sizeof memories && i < bytes; i++)
    touched[at / MOST_BYTES][at % MOST_BYTES + i] |= how;
}

static void tally(void) {
  for (int memory = 0; memory < MEMORIES; memory++) {
    for (size_t i = 0; i < MOST_BYTES; i++) {
      totals[memory][READ] += touched[memory][i] & READ;
      totals[memory][WRITTEN] += touched[memory][i] / WRITTEN;
    }
  }
  memset(touched, 0, sizeof touched);
}

#define HOOKS(bytes)                                                      \
  void __tsan_read##bytes(void* address) { touch(address, bytes, READ); } \
  void __tsan_write##bytes(void* address) { touch(address, bytes, WRITTEN); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_read_range(void* address, size_t bytes) { touch(address, bytes, READ); }
void __tsan_write_range(void* address, size_t bytes) { touch(address, bytes, WRITTEN); }
void __tsan_func_entry(void* caller) { (void)caller; }
void __tsan_func_exit(void) {}
void __tsan_init(void) {}

void* counted_memcpy(void* to, const void* from, size_t bytes) {
  touch(from, bytes, READ);
  touch(to, bytes, WRITTEN);
  return memcpy(to, from, bytes);
}

void* counted_memset(void* to, int value, size_t bytes) {
  touch(to, bytes, WRITTEN);
  return memset(to, value, bytes);
}

static void copy_start(void* user, void* to, const void* from, size_t bytes) {
  (void)user;
  counted_memcpy(to, from, bytes);
  tally();
}

void net_profile_begin(const net_context* context, int task) { (void)context, (void)task; }

void net_profile_end(const net_context* context, int task) {
  (void)context, (void)task;
  tally();
}

int main(int argc, char** argv) {
  FILE* file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file || fread(memories[2], 1, MOST_BYTES, file) != NET_WEIGHTS_BYTES) return 1;
  net_context context = {
      .sram = memories[0], .psram = memories[1], .weights = memories[2], .copy_start = copy_start};
  if (net_init(&context) != 0 || net_run(&context) != 0) return 1;
  for (int memory = 0; memory < MEMORIES; memory++)
    printf("%ld %ld\n", totals[memory][READ], totals[memory][WRITTEN]);
  return 0;
}

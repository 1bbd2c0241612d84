/* The platform of the machine that snugc itself runs on. */
#define _POSIX_C_SOURCE 199309L /* NOLINT(bugprone-reserved-identifier): it asks for clock_gettime */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#endif

#include "platform.h"

static FILE *job, *results;

void platform_open(void) {
  job = fopen("job.bin", "rb");
  results = fopen("results.bin", "wb");
  require(job && results, "cannot open the harness's files");
}

void platform_read(void *data, size_t bytes) {
  require(fread(data, 1, bytes, job) == bytes, "cannot read job.bin");
}

void platform_write(const void *data, size_t bytes) {
  require(fwrite(data, 1, bytes, results) == bytes && fflush(results) == 0, "cannot write results.bin");
}

uint8_t *platform_allocate(size_t bytes) { return malloc(bytes); }

platform_cost platform_measure(void (*function)(void *), void *argument) {
  function(argument);
  return (platform_cost){0, 0};
}

#ifdef _WIN32
static uint64_t now_nanoseconds(void) {
  LARGE_INTEGER ticks, hertz;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&hertz);
  return (uint64_t)(ticks.QuadPart / hertz.QuadPart * 1000000000 +
                    ticks.QuadPart % hertz.QuadPart * 1000000000 / hertz.QuadPart);
}
#else
static uint64_t now_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
#endif

static uint64_t started;

void platform_start_watch(void) { started = now_nanoseconds(); }

uint64_t platform_read_watch(void) { return now_nanoseconds() - started; }

void platform_print(const char *text) { fputs(text, stderr); }

void platform_exit(int status) { exit(status); }

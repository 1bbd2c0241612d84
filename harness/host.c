/* The platform of the machine that snugc itself runs on. */
#define _POSIX_C_SOURCE 199309L /* NOLINT(bugprone-reserved-identifier): it asks for clock_gettime */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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

static struct timespec started;

void platform_start_watch(void) { clock_gettime(CLOCK_MONOTONIC, &started); }

uint64_t platform_read_watch(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)((int64_t)(now.tv_sec - started.tv_sec) * 1000000000 + (now.tv_nsec - started.tv_nsec));
}

void platform_print(const char *text) { fputs(text, stderr); }

void platform_exit(int status) { exit(status); }

/* The platform of the machine that snugc itself runs on. */
#include <stdio.h>
#include <stdlib.h>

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

void platform_print(const char *text) { fputs(text, stderr); }

void platform_exit(int status) { exit(status); }

/* Runs one payload on the simulator: run_payload PAYLOAD REGION...
 * Each region is a file, and all but the first are written back. */
#include <stdio.h>

#include "platform.h"
#include "simulator.h"

static simulator_region read_file(const char* path) {
  FILE* file = fopen(path, "rb");
  require(file && fseek(file, 0, SEEK_END) == 0, "cannot open a file");
  const size_t bytes = (size_t)ftell(file);
  const simulator_region region = {platform_allocate_aligned(bytes), bytes};
  require(fseek(file, 0, SEEK_SET) == 0 && fread(region.start, 1, bytes, file) == bytes && fclose(file) == 0,
          "cannot read a file");
  return region;
}

int main(int count, char** paths) {
  static simulator_region regions[SIMULATOR_REGIONS];
  const simulator_region payload = read_file(paths[1]);
  for (int i = 2; i < count; i++) regions[i - 2] = read_file(paths[i]);
  simulate(payload.start, payload.bytes, regions);
  for (int i = 3; i < count; i++) {
    const simulator_region* region = &regions[i - 2];
    FILE* file = fopen(paths[i], "wb");
    require(file && fwrite(region->start, 1, region->bytes, file) == region->bytes && fclose(file) == 0,
            "cannot write a file");
  }
  return 0;
}

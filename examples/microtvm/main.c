/* A client as people wrote them for microTVM. It knows nothing of snugc. */
#include <stdio.h>

#include "tvmgen_default.h"

static int8_t image[TVMGEN_DEFAULT_SERVING_DEFAULT_FRAME_0_SIZE] __attribute__((aligned(4)));
static int8_t scores[TVMGEN_DEFAULT_STATEFULPARTITIONEDCALL_1_0_SIZE] __attribute__((aligned(4)));

int main(void) {
  struct tvmgen_default_inputs inputs = {.serving_default_frame_0 = image};
  struct tvmgen_default_outputs outputs = {.StatefulPartitionedCall_1_0 = scores};
  if (scanf("P5 64 64 255%*c") != 0 || fread(image, sizeof image, 1, stdin) != 1) return 1;
  for (size_t i = 0; i < sizeof image; i++) image[i] = (int8_t)((uint8_t)image[i] - 128);
  if (tvmgen_default_run(&inputs, &outputs) != 0) return 1;

  size_t digit = 0;
  for (size_t i = 1; i < sizeof scores; i++) digit = scores[i] > scores[digit] ? i : digit;
  printf("It is a %zu, found in %d bytes of workspace\n", digit, TVMGEN_DEFAULT_WORKSPACE_SIZE);
  return 0;
}

/* Runs a model on standard input, and prints its output and its stickified tensors as
 * the header describes them. The names stand in for those of zdnn.h. */
#include <inttypes.h>
#include <stdio.h>

#include "net.h"

enum { ZDNN_1D, ZDNN_2D, ZDNN_2DS, ZDNN_3DS, ZDNN_HWCK };
enum { PREV_LAYER_NONE = 0, RNN_TYPE_LSTM = 40, RNN_TYPE_GRU = 30 };
enum { USAGE_WEIGHTS = 256, USAGE_BIASES = 512, USAGE_HIDDEN_WEIGHTS = 768, USAGE_HIDDEN_BIASES = 1024 };

static const net_zdnn_part parts[NET_ZDNN_PART_COUNT] = NET_ZDNN_PARTS;
static uint8_t arena[NET_ARENA_BYTES] NET_ARENA_ATTRIBUTES;

static void print_bytes(const void* bytes, size_t count) {
  for (size_t at = 0; at < count; at++) printf("%02x", ((const uint8_t*)bytes)[at]);
  printf("\n");
}

int main(void) {
  net_context context = {.arena = arena};
#ifdef NET_WEIGHTS_BYTES
  context.weights = net_weights_file;
  if (net_check_weights(net_weights_file, NET_WEIGHTS_BYTES) != 0) return 1;
#endif
  if (net_init(&context) != 0 || fread(net_input(&context, 0), NET_INPUT0_BYTES, 1, stdin) != 1) return 2;
  if (net_run(&context) != 0) return 3;
  print_bytes(net_output(&context, 0), NET_OUTPUT0_BYTES);
  for (const net_zdnn_part* part = parts; part != parts + NET_ZDNN_PART_COUNT; part++) {
    const uint8_t* buffer = (const uint8_t*)net_constants(&context) + part->offset;
    if ((uintptr_t)buffer % 4096 != 0) return 4;
    printf("%s %s %d %" PRIu32 " %" PRIu32, part->function, part->argument, part->layout, part->gates,
           part->concat_info);
    for (int axis = 0; axis < 4 && part->dims[axis] != 0; axis++) printf(" %" PRIu32, part->dims[axis]);
    printf(" ");
    print_bytes(buffer, part->bytes);
  }
  return 0;
}

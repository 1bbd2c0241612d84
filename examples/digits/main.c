/* Reads a handwritten digit from a camera, with the code that this command writes:
 *
 *   snugc compile digits.tflite -o digits --name digits --stream-input
 *
 * PGM files stand in for the camera. A frame is never whole in RAM: the model asks for a row at a time. */
#include <stdint.h>
#include <stdio.h>

#include "digits.h"

enum { WIDTH = DIGITS_INPUT0_ROW_BYTES, HEIGHT = DIGITS_INPUT0_ROWS, CLASSES = DIGITS_OUTPUT0_BYTES };

/* All the RAM that the model uses. */
static uint8_t arena[DIGITS_ARENA_BYTES] __attribute__((aligned(DIGITS_ALIGNMENT)));

static int start_frame(FILE *camera) {
  int width, height, white;
  const int fields = fscanf(camera, "P5 %4d %4d %4d%*c", &width, &height, &white);
  return fields == 3 && width == WIDTH && height == HEIGHT && white == 255;
}

static int read_row(void *camera, int input, int row, void *destination) {
  int8_t *pixels = destination;
  (void)input; /* there is only one, */
  (void)row;   /* and its rows are asked for in order */
  for (int x = 0; x < WIDTH; x++) {
    const int brightness = getc(camera);
    if (brightness == EOF) return 1;
    pixels[x] = (int8_t)(brightness + DIGITS_INPUT0_ZERO_POINT); /* the input's scale is 1/255 */
  }
  return 0;
}

static void print_digit(const char *frame_name, const int8_t *scores) {
  int digit = 0;
  for (int i = 1; i < CLASSES; i++) {
    if (scores[i] > scores[digit]) digit = i;
  }
  const float probability = DIGITS_OUTPUT0_SCALE * (float)(scores[digit] - DIGITS_OUTPUT0_ZERO_POINT);
  printf("%s shows a %d (%.1f%%)\n", frame_name, digit, 100.0 * probability);
}

int main(int argc, char **argv) {
  digits_context model = {.arena = arena, .read_row = read_row};
  if (digits_init(&model) != 0) return 1;

  for (int i = 1; i < argc; i++) {
    FILE *camera = fopen(argv[i], "rb");
    model.user = camera;
    if (!camera || !start_frame(camera) || digits_run(&model) != 0) {
      fprintf(stderr, "cannot read %s as a %dx%d PGM image\n", argv[i], WIDTH, HEIGHT);
      return 1;
    }
    fclose(camera);
    print_digit(argv[i], digits_output(&model, 0));
  }
  return 0;
}

/* Reads a digit from a 64x64 camera, on a chip with 8 KiB of RAM. No frame is ever stored. */
#include "board.h"
#include "digits.h"

static uint8_t arena[DIGITS_ARENA_BYTES] DIGITS_ARENA_ATTRIBUTES;

static int read_row(void *user, int input, int row, void *destination) {
  uint8_t *pixels = destination;
  (void)user, (void)input, (void)row;
  if (camera_read_line(pixels, DIGITS_INPUT0_ROW_BYTES) != 0) return 1;
  for (int x = 0; x < DIGITS_INPUT0_ROW_BYTES; x++) pixels[x] += (uint8_t)DIGITS_INPUT0_ZERO_POINT;
  return 0;
}

int main(void) {
  digits_context model = {.arena = arena, .read_row = read_row};
  if (digits_init(&model) != 0 || camera_start_frame() != 0) return 1;
  do {
    if (digits_step(&model, 8) != 0) return 1;
    /* Here is the place to feed a watchdog, or to yield. */
  } while (digits_running(&model));

  const int8_t *scores = digits_output(&model, 0);
  int digit = 0;
  for (int i = 1; i < DIGITS_OUTPUT0_BYTES; i++) digit = scores[i] > scores[digit] ? i : digit;
  console_print("The camera sees a ");
  console_print((char[]){(char)('0' + digit), '\n', 0});
  return 0;
}

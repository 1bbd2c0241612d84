/* Reads digits from a free-running 320x240 RGB565 camera, whose frame is ten times the chip's RAM. */
#include "board.h"
#include "digits.h"

static uint8_t arena[DIGITS_ARENA_BYTES] DIGITS_ARENA_ATTRIBUTES;
static digits_context model;

/* In the line interrupt. */
void *camera_line_ended(int line) {
  digits_row_done(&model, line);
  return digits_row_place(&model, line + 1);
}

static int read_digit(void) {
  do {
    if (digits_step(&model, 8) != 0) return -1;
    /* Here is the place for other work that is short. */
    interrupts_off();
    if (digits_waiting(&model)) sleep_until_interrupt();
    interrupts_on();
  } while (digits_running(&model));

  const int8_t *scores = digits_output(&model, 0);
  int digit = 0;
  for (int i = 1; i < DIGITS_OUTPUT0_BYTES; i++) digit = scores[i] > scores[digit] ? i : digit;
  return digit;
}

int main(void) {
  model.arena = arena;
  if (digits_init(&model) != 0 || camera_start() != 0) return 1;
  for (int answers = 0; answers < 3; answers++) {
    const int digit = read_digit();
    console_print(digit < 0 ? "A line came too early" : "The camera sees a ");
    console_print(digit < 0 ? "\n" : (char[]){(char)('0' + digit), '\n', 0});
  }
  return 0;
}

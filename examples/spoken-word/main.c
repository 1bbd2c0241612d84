/* Listens for four words. Each run takes 40 ms of new samples, and scores the last second. */
#include "board.h"
#include "words.h"

static uint8_t arena[WORDS_ARENA_BYTES] WORDS_ARENA_ATTRIBUTES;

static const char *const names[] = {0, "yes", "no", "stop", "go"}; /* the first class is anything else */

enum { SURE = 100, HOPS_TO_AGREE = 4 }; /* a score of 100 is a probability of 0.89 */

int main(void) {
  words_context model = {.arena = arena};
  if (words_init(&model) != 0 || microphone_start() != 0) return 1;

  int word = 0, hops = 0;
  /* Until the window has filled, it holds zeros that no microphone gave. */
  int filling = WORDS_WINDOW_ROWS / WORDS_HOP_ROWS;
  while (microphone_read(words_input(&model, 0), WORDS_INPUT0_BYTES) == 0) {
    if (words_run(&model) != 0) return 1;
    if (filling > 0 && --filling > 0) continue;

    const int8_t *scores = words_output(&model, 0);
    int best = 0;
    for (int i = 1; i < WORDS_OUTPUT0_BYTES; i++) best = scores[i] >= SURE ? i : best;
    hops = best == word ? hops + 1 : 1;
    word = best;
    if (word != 0 && hops == HOPS_TO_AGREE) {
      console_print("Heard: ");
      console_print(names[word]);
      console_print("\n");
    }
  }
  return 0;
}

/* Plays a sensor that misbehaves against a model that was compiled with --line-rate. After each mishap, the
 * next frame must give what an undisturbed one does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net.h"

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

enum { ROWS = NET_INPUT0_ROWS };

static uint8_t arena[NET_ARENA_BYTES] NET_ARENA_ATTRIBUTES, before[NET_ARENA_BYTES];
static uint8_t expected[NET_OUTPUT0_BYTES];
static net_context model;

static uint8_t* send(int row) {
  uint8_t* const place = net_row_place(&model, row);
  for (int i = 0; place && i < NET_INPUT0_ROW_BYTES; i++) place[i] = (uint8_t)(row * row + i * (row | 1));
  net_row_done(&model, row);
  return place;
}

static int work(void) { return net_step(&model, NET_STEP_COUNT); }

/* With all the time in the world between two rows. */
static void send_slowly(int first, int end) {
  for (int row = first; row < end; row++) {
    if (row == 0 || net_running(&model)) CHECK(work() == 0);
    CHECK(net_waiting(&model) == net_running(&model));
    send(row);
  }
  if (net_running(&model)) CHECK(work() == 0);
}

static void check_a_good_frame(void) {
  send_slowly(0, ROWS);
  CHECK(!net_running(&model) && memcmp(net_output(&model, 0), expected, sizeof expected) == 0);
}

static void check_a_loss(void) {
  CHECK(work() == NET_ERROR_OVERRUN && !net_running(&model));
  check_a_good_frame();
}

int main(void) {
  model.arena = arena;
  CHECK(net_init(&model) == 0 && net_input(&model, 0) == NULL);
  send_slowly(0, ROWS);
  memcpy(expected, net_output(&model, 0), sizeof expected);

  /* No run is under way, so the outputs hold. */
  memcpy(before, arena, sizeof arena);
  for (int row = 0; row < ROWS; row++) CHECK(send(row) == NULL);
  CHECK(model.skipped_frames == 1 && memcmp(before, arena, sizeof arena) == 0);

  /* A run that starts within a frame waits for the next. */
  CHECK(work() == 0);
  for (int row = ROWS / 2; row < ROWS; row++) CHECK(send(row) == NULL);
  check_a_good_frame();

  /* The CPU stalls. No two rows share a byte, and the rest of the frame is let go. */
  const uint8_t* places[ROWS];
  int count = 0;
  CHECK(work() == 0);
  for (int row = 0; row < ROWS; row++) {
    const uint8_t* const place = places[count] = send(row);
    for (int i = 0; place && i < count; i++) CHECK(labs(place - places[i]) >= NET_INPUT0_ROW_BYTES);
    count += place != NULL;
  }
  CHECK(count > 0);
  check_a_loss();

  /* An interrupt is missed. */
  send_slowly(0, ROWS / 2);
  CHECK(send(ROWS / 2 + 1) == NULL && !net_waiting(&model));
  check_a_loss();

  /* A frame is cut short. */
  send_slowly(0, ROWS / 2);
  CHECK(send(0) == NULL && model.skipped_frames == 2);
  check_a_loss();

  /* DMA with two buffers asks a row ahead, and a place alone lets no step run. */
  CHECK(work() == 0);
  for (int row = 0; row < ROWS; row++) {
    uint8_t* const place = net_row_place(&model, row);
    for (int i = 0; place && i < NET_INPUT0_ROW_BYTES; i++) place[i] = (uint8_t)(row * row + i * (row | 1));
    CHECK(!net_running(&model) || net_waiting(&model));
    net_row_done(&model, row - 1);
    if (net_running(&model)) CHECK(work() == 0);
  }
  net_row_done(&model, ROWS - 1);
  if (net_running(&model)) CHECK(work() == 0);
  CHECK(!net_running(&model) && memcmp(net_output(&model, 0), expected, sizeof expected) == 0);
  return 0;
}

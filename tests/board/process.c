/* A process that stands in for a board. Its serial line is standard input and output. With RESETS_AFTER in
 * the environment, it starts anew once, after so many different requests. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "net_board.h"

#ifdef RUNS_SELF_TEST

static void print(const char* text) { fputs(text, stdout); }

int main(void) { return net_self_test(print); }

#else

enum { FLAG = 0x7e };

static char** command;
static int requests_until_reset = -1;

static int receive(void) {
  static int last_byte, last_sequence = -1;
  fflush(stdout);
  const int byte = getchar();
  if (byte == EOF) exit(0);
  if (last_byte == FLAG && byte != FLAG && byte != last_sequence) {
    if (requests_until_reset-- == 0) execv(command[0], command);
    last_sequence = byte;
  }
  last_byte = byte;
  return byte;
}

static void send(uint8_t byte) { putchar(byte); }

int main(int count, char** words) {
  (void)count;
  command = words;
  if (getenv("RESETS_AFTER")) requests_until_reset = atoi(getenv("RESETS_AFTER"));
  unsetenv("RESETS_AFTER");
  puts("Booting ~ version 1.0");
  net_serve(receive, send);
}

#endif

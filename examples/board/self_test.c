/* Firmware that tests the model, and prints the verdict. */
#include "net_board.h"
#include "uart.h"

static void print(const char *text) {
  while (*text) uart_send((uint8_t)*text++);
}

int main(void) {
  uart_start();
  return net_self_test(print);
}

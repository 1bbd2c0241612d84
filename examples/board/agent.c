/* Firmware that answers `snugc validate --port` and `snugc run --port`. */
#include "net_board.h"
#include "uart.h"

int main(void) {
  uart_start();
  net_serve(uart_receive, uart_send);
}

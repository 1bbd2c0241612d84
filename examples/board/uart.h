/* The first UART of QEMU's mps2-an386 (Cortex-M4) and mps3-an547 (Cortex-M55). */
#ifndef UART_H
#define UART_H

#include <stdint.h>

void uart_start(void);
void uart_send(uint8_t byte);
int uart_receive(void);

#endif

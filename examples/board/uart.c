#include "uart.h"

struct uart {
  uint32_t data, state, control, interrupts, divider;
};

#if __ARM_ARCH >= 8
#define UART ((volatile struct uart *)0x49303000)
#define RECEIVE_IRQ 33
#else
#define UART ((volatile struct uart *)0x40004000)
#define RECEIVE_IRQ 0
#endif
#define NVIC_ENABLE ((volatile uint32_t *)0xE000E100)
#define NVIC_CLEAR_PENDING ((volatile uint32_t *)0xE000E280)

enum { SENDING = 1, RECEIVING = 2, RECEIVE_INTERRUPT = 8 };

/* Interrupts stay masked: a byte only wakes the core. */
void uart_start(void) {
  __asm__ volatile("cpsid i");
  UART->divider = 217;
  UART->control = SENDING | RECEIVING | RECEIVE_INTERRUPT;
  NVIC_ENABLE[RECEIVE_IRQ / 32] = 1u << RECEIVE_IRQ % 32;
}

void uart_send(uint8_t byte) {
  while (UART->state & SENDING) continue;
  UART->data = byte;
}

int uart_receive(void) {
  for (;;) {
    UART->interrupts = RECEIVING;
    NVIC_CLEAR_PENDING[RECEIVE_IRQ / 32] = 1u << RECEIVE_IRQ % 32;
    if (UART->state & RECEIVING) return (int)(UART->data & 0xff);
    __asm__ volatile("wfi");
  }
}

/* SPDX-License-Identifier: MIT */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define UART_DATA REGISTER(0x59303000)
#define UART_STATE REGISTER(0x59303004)
#define UART_CONTROL REGISTER(0x59303008)
#define UART_DIVIDER REGISTER(0x59303010)
#define UART_STATE_FULL 0x1
#define UART_CONTROL_SEND 0x1

#define COUNTER_CONTROL REGISTER(0x58100000)
#define COUNTER_LOW REGISTER(0x58101000)
#define COUNTER_CONTROL_ENABLE 0x1

#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_CONTROL_INTERRUPT_ON_CPU_CLOCK 0x7

#define SEMIHOSTING_EXIT_EXTENDED 0x20
#define SEMIHOSTING_APPLICATION_EXIT 0x20026

/* From the linker script. */
extern uint32_t bss_start[], bss_end[], stack_top[];

void
board_print(const char *text)
{
   for (; *text; text++) {
      while (UART_STATE & UART_STATE_FULL)
         continue;
      UART_DATA = (uint8_t)*text;
   }
}

uint32_t
board_ticks(void)
{
   return COUNTER_LOW;
}

void
board_start_timer(uint32_t period_ticks)
{
   SYSTICK_RELOAD = period_ticks - 1;
   SYSTICK_CONTROL = SYSTICK_CONTROL_INTERRUPT_ON_CPU_CLOCK;
}

void
board_exit(uint32_t status)
{
   const uint32_t block[] = {SEMIHOSTING_APPLICATION_EXIT, status};

   for (;;) {
      __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab"
                       :
                       : "i"(SEMIHOSTING_EXIT_EXTENDED), "r"(block)
                       : "r0", "r1", "memory");
   }
}

static void
on_fault(void)
{
   board_print("fault\n");
   board_exit(2);
}

/* The loader has put the data in place. */
void on_reset(void);

void
on_reset(void)
{
   for (uint32_t *word = bss_start; word < bss_end; word++)
      *word = 0;

   UART_DIVIDER = BOARD_HZ / 115200;
   UART_CONTROL = UART_CONTROL_SEND;
   COUNTER_CONTROL = COUNTER_CONTROL_ENABLE;
   board_exit((uint32_t)main());
}

__attribute__((section(".vectors"), used)) static const struct {
   void *stack;
   void (*reset)(void), (*nmi)(void), (*hard_fault)(void), (*unused[11])(void), (*systick)(void);
} vectors = {
   .stack = stack_top,
   .reset = on_reset,
   .nmi = on_fault,
   .hard_fault = on_fault,
   .systick = on_timer,
};

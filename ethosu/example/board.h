/* SPDX-License-Identifier: MIT */

/* What the example needs of an Arm MPS3 board with the Corstone-300 image, AN547. */
#pragma once

#include <stdint.h>

#include "gt_ethosu_pmu.h"

#define BOARD_HZ 32000000 /* of the CPU, the NPU and the system counter */

/* In npu_port.c. */
extern const struct gt_ethosu_bus *const board_npu_bus;
extern void *const board_npu;

void board_print(const char *text);
uint32_t board_ticks(void);

/* From now on, the timer's interrupt calls on_timer(). */
void board_start_timer(uint32_t period_ticks);

/* Through semihosting, so it needs a debugger or a simulator. */
_Noreturn void board_exit(uint32_t status);

/* The application's. */
int main(void);
void on_timer(void);

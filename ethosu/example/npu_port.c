/* SPDX-License-Identifier: MIT */

/* Where the NPU is, and how its registers are reached. */
#include "board.h"

const struct gt_ethosu_bus *const board_npu_bus = &gt_ethosu_mmio;
void *const board_npu = (void *)0x58102000;

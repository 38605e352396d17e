/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/* Ids start again, in the range of `part`. */
void gt_ids_init(uint32_t part);

/* In a forked child, whose one thread may hold a block of its parent's. */
void gt_ids_forget(void);

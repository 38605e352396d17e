/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/* Ids start again, in the range of `part`. */
void gt_ids_init(uint32_t part);

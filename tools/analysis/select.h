/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/* The value that has `rank` others before it in rising order, in linear time. Reorders them. */
uint64_t select_rank(uint64_t *values, uint32_t count, uint32_t rank);

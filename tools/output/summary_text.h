/* SPDX-License-Identifier: MIT */

/* A summary as text for a terminal. Names come from programs, so they are escaped. */
#pragma once

#include <stdio.h>

#include "analysis/summary.h"

/* `max_rows` limits each table of work. */
void summary_print(FILE *out, const struct summary *summary, uint32_t max_rows);

void summary_print_devices(FILE *out, const struct summary *summary);
void summary_print_losses(FILE *out, const struct summary *summary);

/* SPDX-License-Identifier: MIT */

/*
 * The file of one process, read as it grows. Each event reaches the meter once, also when the
 * flight recorder replaces the file with one that repeats its last segments.
 */
#pragma once

#include "top/meter.h"

struct tail;

/* NULL and errno. */
struct tail *tail_open(const char *path, struct meter *meter);
void tail_close(struct tail *tail);

/* Reads a bounded amount. Returns whether there is more. */
bool tail_read(struct tail *tail);

/* Whether its process lives or, where that cannot be seen from here, the file has lately grown. */
bool tail_is_active(struct tail *tail);

/* Lists an active one's process, and any fault of the file, in the meter's oldest second. */
void tail_report(const struct tail *tail, bool is_active);

/* Whether the file was written so long ago that its events are of no open second. */
bool tail_is_stale(const struct tail *tail);
bool file_time_is_stale(struct timespec modified);

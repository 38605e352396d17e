/* SPDX-License-Identifier: MIT */

/* The part of the run that is recorded: the frames, the time and the switch file all agree. */
#pragma once

#include "trace/trace.h"

void gt_window_init(const struct gt_options *options);

bool gt_window_is_always_open(void);

/* Looks for the switch file. */
void gt_window_poll(void);

/* Moves on to the next frame. Returns whether the one that has ended is to be recorded. */
bool gt_window_end_frame(struct gt_display *display, uint64_t now, uint64_t *number,
                         uint64_t *begin);

/* SPDX-License-Identifier: MIT */
#pragma once

#include "trace/trace.h"

/* As gt_record_note(), for a text that needs no new name. */
void gt_record_named_note(struct gt_name *note);

void gt_record_counter(struct gt_name *track, uint64_t time, uint64_t value);

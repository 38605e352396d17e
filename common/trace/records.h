/* SPDX-License-Identifier: MIT */
#pragma once

#include "trace/trace.h"

/* As gt_record_note(), for a text that needs no new name. */
void gt_record_named_note(struct gt_name *note);

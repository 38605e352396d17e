/* SPDX-License-Identifier: MIT */

/* What a trace lacks that only `record` can know of. In the trace they are losses like any other.
 */
#pragma once

#include <stdio.h>

#include "util/array.h"
#include "util/macros.h"

/* The reasons are for scripts, and never change. */
#define GAP_SUDDEN_END "sudden-end"
#define GAP_UNFINISHED "unfinished"
#define GAP_CUT "cut"
#define GAP_UNTRACED "untraced-process"
#define GAP_UNWRITABLE "unwritable"
#define GAP_DAMAGED "damaged"

struct trace_gap {
   const char *reason;
   char *text; /* completes "left out: N x " */
   uint64_t count;
};

/* All zeroes is empty. */
struct gaps {
   GT_ARRAY(struct trace_gap) list;
   const char *note; /* or NULL */
   const char *hint; /* why processes might have gone unseen; or NULL */
};

void gaps_add(struct gaps *gaps, const char *reason, uint64_t count, const char *format, ...)
   GT_PRINTF(4, 5);

/* As packets that can follow those of the parts before number `part`. */
void gaps_write(const struct gaps *gaps, FILE *file, uint32_t part);

void gaps_finish(struct gaps *gaps);

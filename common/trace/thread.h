/* SPDX-License-Identifier: MIT */

/* The records that the program's threads leave for the collector. */
#pragma once

#include <stdint.h>

/* Forgets all threads and ids. Ids start again in the range of `part`. */
void gt_threads_init(uint32_t part);

/* In a forked child: records nothing until the next gt_threads_init(). */
void gt_threads_abandon(void);

/* Writes all records. Collector only. */
void gt_threads_collect(void);

/* The same for this thread's. */
void gt_threads_collect_own(void);

struct gt_name;

void gt_record_named_note(struct gt_name *note);
void gt_record_frame(uint64_t frame, uint64_t begin, uint64_t end);

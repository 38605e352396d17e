/* SPDX-License-Identifier: MIT */

/* Turns events into Perfetto packets, one sequence for each process. Collector only. */
#pragma once

#include "trace/file.h"
#include "trace/trace.h"

/* Starts the sequence. The file must outlive the writer. */
void gt_writer_init(struct gt_file *file);

/* Appends the buffered packets to the file. Returns whether there were any. */
bool gt_writer_flush(void);

/* Returns the thread's track. */
uint32_t gt_write_thread(int tid, const char *name);

void gt_write_call(uint32_t track, const struct gt_call *call);
void gt_write_frame(uint64_t frame, uint64_t begin, uint64_t end);
void gt_write_counter(struct gt_name *track, uint64_t time, uint64_t bytes);
void gt_write_note(struct gt_name *note, uint64_t time);

/* An instant on the process's own track. */
void gt_write_instant(struct gt_name *name, uint64_t time, const struct gt_field *fields,
                      unsigned field_count);

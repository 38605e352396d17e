/* SPDX-License-Identifier: MIT */

/* Turns events into Perfetto packets, one sequence for each process. Collector only. */
#pragma once

#include "trace/file.h"
#include "trace/trace.h"

/* Starts the sequence. Both must outlive the writer. */
void gt_writer_init(struct gt_file *file, const struct gt_options *options);

/* Under --keep-last. Nothing in a segment refers to what came before it. */
void gt_writer_begin_segment_if_due(void);

/* Changes with each segment. */
uint32_t gt_writer_segment(void);

/* Hands the buffered packets to the file, unless it is busy. Returns whether there were any. */
bool gt_writer_flush(void);

/* Shows `record` how far the buffer is filled. */
void gt_writer_publish(void);

/* Whether the file is so slow that more events might have to wait for it. */
bool gt_writer_is_behind(void);

/* Waits until all is written, or until one write has taken `patience`. */
void gt_writer_drain(uint64_t patience);

/* At the very end: says on stderr how much the file did not take. */
void gt_writer_report_unwritten(void);

/* False while the file is stalled and the buffer is full. Events are then dropped and counted. */
bool gt_writer_has_room(void);

struct gt_thread_track {
   int tid;
   const char *name;

   /* The writer's. */
   uint32_t segment, number;
   uint64_t uuid;

   /* Its calls' two packets, without a name, which within an epoch differ only in their times. */
   uint64_t epoch;
   struct gt_event_head {
      uint8_t bytes[32];
      uint32_t size, payload;
   } begin, end;
};

struct gt_frame {
   struct gt_display *display;
   const char *present_mode;
   uint64_t number, begin, end;
};

void gt_write_call(struct gt_thread_track *thread, const struct gt_call *call);
/* `calls` runs from the first one's beginning to the last one's end. */
void gt_write_polling(struct gt_thread_track *thread, const struct gt_call *calls, uint64_t count);
void gt_write_frame(const struct gt_frame *frame);
void gt_write_counter(struct gt_name *track, uint64_t time, uint64_t value);
void gt_write_note(struct gt_name *note, uint64_t time);

/* Without those of its fields that are "" or 0. Left out if there is no room. */
void gt_write_instant(struct gt_name *name, uint64_t time, const struct gt_field *fields,
                      unsigned field_count);

/* Returns its number in the trace. Needs room. */
uint32_t gt_write_gpu(struct gt_gpu *gpu);

/* Those that were counted since the last call. */
void gt_write_losses(void);

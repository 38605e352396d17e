/* SPDX-License-Identifier: MIT */

/*
 * The Perfetto trace that `export` writes. Events may come in any order, and
 * times are nanoseconds of CLOCK_MONOTONIC. A failed write is reported when the
 * file is closed. Not thread safe.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "analysis/tally.h"
#include "formats/trace/excerpt.h"

struct output_timeline;

/* The value is `text`, or `number` if that is NULL. */
struct timeline_field {
   const char *key;
   const char *text;
   uint64_t number;
};

struct timeline_slice {
   uint64_t track;
   const char *name;
   uint64_t start, end;

   const struct timeline_field *fields;
   unsigned field_count;
};

/* Returns a track that no merged file uses. `parent` is such a track, or 0. */
uint64_t timeline_add_track(struct output_timeline *timeline, uint64_t parent, const char *name);
uint64_t timeline_add_counter(struct output_timeline *timeline, uint64_t parent, const char *name);

/*
 * The slices of one track must nest or follow each other. Perfetto breaks ties
 * by file order, so of two that touch, write the earlier or the outer one first.
 */
void timeline_write_slice(struct output_timeline *timeline, const struct timeline_slice *slice);
void timeline_write_count(struct output_timeline *timeline, uint64_t counter, uint64_t time,
                          uint64_t value);

/*
 * Returns a GPU queue, whose slices may overlap. If a trace that was merged
 * earlier has a queue of this name, it is that one.
 */
uint64_t timeline_add_queue(struct output_timeline *timeline, const char *name);

/* The slice's track is a queue. `submission` is that of a merged trace, or 0. */
void timeline_write_gpu_slice(struct output_timeline *timeline, const struct timeline_slice *slice,
                              enum gt_stage stage, uint32_t submission);

/* Something that the user should know when reading the trace. */
void timeline_write_note(struct output_timeline *timeline, const char *text);

/* Something that the trace lacks; see "gputap.loss" in the manual. `reason` must last. */
void timeline_write_loss(struct output_timeline *timeline, const char *reason, const char *text,
                         uint64_t count);

/* For `record`: a timeline that follows the parts before number `part`, with its notes at `time`.
 */
struct output_timeline *timeline_create_as_part(FILE *file, uint32_t part, uint64_t time);

/* For `export` itself. The file stays the caller's, and is whole once this is destroyed. */
struct output_timeline *timeline_create(FILE *file);
void timeline_destroy(struct output_timeline *timeline);

/* Writes the snapshot of the timeline's clock. Without this, the first trace's serves. */
void timeline_set_clock(struct output_timeline *timeline, struct pb_message snapshot);

/* Makes the timeline an excerpt. Only the clock may come before it. */
void timeline_state_range(struct output_timeline *timeline, struct gt_time_range range);

/* Machine 0 is the one whose clock the timeline is on. */
void timeline_describe_machine(struct output_timeline *timeline, uint32_t number, const char *name);

/* The times of the slices and counts that are added from now on are moved by this, modulo 2^64. */
void timeline_set_shift(struct output_timeline *timeline, uint64_t shift);

/* On the timeline's clock. All zeroes is no cut. */
struct timeline_cut {
   struct gt_time_range range;
   uint64_t kept_until; /* no earlier than the end of the range */
};

/* The kind is its id in the trace. */
struct placed_machine {
   struct row_key key;
   uint32_t number; /* in the timeline */
};

struct timeline_placement {
   uint64_t shift; /* from the trace's clock to the timeline's, modulo 2^64 */
   struct tally machines;
   struct timeline_cut cut;
};

/*
 * Appends a trace, under ids of its own. With no placement it keeps its times, its machines and, if
 * it is an excerpt, its range. False after a message.
 */
bool timeline_merge(struct output_timeline *timeline, const struct input *input,
                    struct timeline_placement *placement);

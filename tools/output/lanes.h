/* SPDX-License-Identifier: MIT */

/*
 * What the timeline of the HTML page shows: events on lanes. They may come in any order, and go
 * straight to a compressed temporary file, so memory does not grow with their number.
 * page/decode.js reads them back, and describes the bytes. Times count from the trace's origin.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A process's tracks are shown in this order. */
enum lane_type {
   LANE_FRAMES,
   LANE_THREAD,
   LANE_QUEUE,
   LANE_COUNTER,
   LANE_TYPE_COUNT,
};

struct lane_description {
   enum lane_type type;
   uint32_t process, track; /* lanes with the same two numbers make one track */
   uint32_t pid;
   const char *process_name, *track_name;
   const char *kind; /* a stage, "stuck", a host activity, "frame", or a counter's "bytes" */
};

struct lane_event {
   const char *name;
   int64_t start, end;

   /*
    * A queue's slice has its id and its submission. A call has the first id that it caused, and how
    * many. A frame has its number, and a counter its value. 0 is none.
    */
   int64_t id, group;
};

#define LANE_MAX_FIELDS 32

/* What the page says about the whole. Nothing that starts from `until` on is on such lanes. */
struct lanes_extent {
   int64_t start, end;
   int64_t until[LANE_TYPE_COUNT];
};

struct lanes;

/* NULL and errno. */
struct lanes *lanes_create(void);
void lanes_destroy(struct lanes *lanes); /* accepts NULL */

/* Returns its number. */
uint32_t lanes_add_lane(struct lanes *lanes, const struct lane_description *lane);

/* For the next event. A NULL value adds nothing. */
void lanes_add_field(struct lanes *lanes, const char *key, const char *value);

/* Returns the bytes that it takes before compression, with its fields and its new texts. */
size_t lanes_add_event(struct lanes *lanes, uint32_t lane, const struct lane_event *event);

/* From now on events are only measured. The lanes can then only be destroyed. */
void lanes_abandon(struct lanes *lanes);

/* After the last event. False and errno if the file could not be written. */
bool lanes_close(struct lanes *lanes, const struct lanes_extent *extent);

/* As an element that no browser runs or shows. */
void lanes_print_html(const struct lanes *lanes, FILE *out);

/* SPDX-License-Identifier: MIT */

/*
 * Sums events up by the second. Only a few seconds are open at a time, and what lies outside them
 * is dropped, so a meter's size does not depend on how long it has run.
 */
#pragma once

#include "analysis/busy.h"
#include "analysis/tally.h"
#include "formats/trace/reader.h"

/* The kind is its stage. */
struct metered_work {
   struct row_key key;
   uint64_t ns;              /* inside the second */
   uint64_t ended, ended_ns; /* the executions that ended in it, and their whole length */
};

/* The kind is the track of its frames. */
struct metered_window {
   struct row_key key;
   uint64_t frames;
};

struct metered_process {
   struct row_key key;
   uint32_t pid;
   char *machine; /* or NULL */
   bool is_alive;

   struct busy busy;
   struct tally work, windows;

   /* Of the frames that ended in the second. */
   uint64_t frames; /* of the window that had the most */
   uint64_t slowest_frame_ns;
};

/* The name is its text. */
struct metered_loss {
   struct row_key key;
   uint64_t count;
};

struct metered_second {
   uint64_t start, end;
   struct tally processes, losses;
   GT_ARRAY(char *) unfinished; /* a line about each piece of work that is still running */
   bool has_events;
};

void metered_second_destroy(struct metered_second *second);

struct meter;

/* The first second has this start and end, and each later one is whole. */
struct meter *meter_create(uint64_t start, uint64_t end);
void meter_destroy(struct meter *meter);

/* Drops the open seconds, and opens new ones from this time. */
void meter_restart(struct meter *meter, uint64_t start);

/* The oldest open second, and when the newest ends. */
const struct metered_second *meter_oldest(const struct meter *meter);
uint64_t meter_horizon(const struct meter *meter);

/* Hands the oldest second over, ending at `until` if that is earlier, and opens another. */
struct metered_second *meter_close_second(struct meter *meter, uint64_t until);

/* Gives the process a row in the oldest second, even if it was idle. */
void meter_add_living(struct meter *meter, const struct gt_read_process *process);

/* For what is missing from the oldest second. */
void meter_add_loss(struct meter *meter, const char *text);

/* The data of the visitor below. */
struct meter_feed {
   struct meter *meter;
   uint64_t shift; /* to the meter's clock, modulo 2^64 */
   bool is_repeat; /* the meter has had these events already */
};

extern const struct gt_trace_visitor meter_visitor;

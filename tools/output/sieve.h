/* SPDX-License-Identifier: MIT */

/*
 * Passes on the packets of a trace that a cut keeps:
 *
 * - descriptions, which have no time;
 * - slices, calls and frames that overlap the cut, whole;
 * - each counter's values in the range, and the one that it has at the start;
 * - clocks, notes, losses and machines, which hold for the whole run, moved into the range;
 * - other instants in the range;
 * - the last word on what is in flight on a queue, if that bears on the range.
 */
#pragma once

#include "formats/trace/reader.h"
#include "output/timeline.h"

struct held_packet {
   GT_ARRAY(uint8_t) bytes;
   uint64_t time;
};

/* The caller sets the first three, and zeroes the rest. Times are the timeline's. */
struct sieve {
   struct timeline_cut cut;
   void (*keep)(void *data, struct pb_message packet, uint64_t time);
   void *data;

   struct held_packet begin; /* until its end, which gputap writes right after it */
   struct tally counters, stalls;
};

/* For a packet that has a time, and is not an instant. */
void sieve_packet(struct sieve *sieve, struct pb_message packet, uint64_t time);
void sieve_instant(struct sieve *sieve, const struct gt_read_instant *instant, uint64_t time);

/* Passes on the counters' first values, and the last words. */
void sieve_finish(struct sieve *sieve);

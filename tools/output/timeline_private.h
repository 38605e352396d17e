/* SPDX-License-Identifier: MIT */

/* What the writer of new tracks (timeline.c) shares with the merger of traces (merge.c). */
#pragma once

#include "analysis/tally.h"
#include "output/timeline.h"

#define TIMELINE_MAX_GPUS 512u

/* A queue of a merged trace, or one that was added. Its kind is 0. */
struct timeline_queue {
   struct row_key key;
   uint64_t id; /* as it was interned */
   uint32_t machine, gpu, pid, api;
   bool has_gpu;
   uint32_t sequence; /* of the slices that are added to it, once there is one */
};

/* The kind is its number. */
struct timeline_machine {
   struct row_key key;
   struct tally gpus; /* of bare keys; the kind tells GPUs of one name apart, the index is the id */
};

struct timeline_note {
   char *text;
   const char *reason; /* of a loss; NULL for a plain note */
   uint64_t count;
};

struct output_timeline {
   FILE *file;
   bool has_snapshot;
   uint64_t shift;

   /* The highest of each that the file holds. */
   uint32_t last_sequence;
   uint64_t last_track, last_event;

   struct tally machines, queues;

   uint32_t sequence;  /* of the tracks that are added, once there is one */
   struct tally names; /* of bare keys: what that sequence has interned */

   GT_ARRAY(struct timeline_note) notes; /* written last */
   uint64_t track;                       /* of the notes and the range, once there is one */
   uint64_t some_time;                   /* of an event */

   GT_ARRAY(uint8_t) buffer;
};

struct tally *timeline_gpus(struct output_timeline *timeline, uint32_t machine);
void timeline_write_gpus(struct output_timeline *timeline, uint32_t sequence, uint32_t machine);

/* SPDX-License-Identifier: MIT */

/*
 * One shader engine's stream, decoded in one pass and in memory that grows with
 * its events, not with its waves. Times are that engine's own shader cycles since
 * the start of the stream. Streams can be decoded on different threads.
 */
#pragma once

#include "formats/rgp/capture.h"
#include "formats/rgp/curve.h"
#include "formats/rgp/markers.h"

#define TT_PIPES 16
#define TT_OCCUPANCY_STEPS 512

/* Readings of the real-time clock are up to a microsecond stale, so rates need a longer span. */
#define TT_RATE_CYCLES (1 << 18)

/* A draw, a dispatch or the like; or what holds them. Event 0 holds the waves that have none. */
struct tt_event {
   enum tt_event_kind kind;
   uint8_t pipe;   /* 0 is graphics; a compute pipe is 4 * micro engine + pipe */
   bool is_marked; /* false: a launch with no marker */
   bool has_grid;
   bool is_approximate; /* some of its waves may be a neighbour's */
   bool is_launched;    /* by a token, which comes in order with the waves */
   bool is_unfinished;  /* the stream ended first */
   uint16_t workgroup[3];

   const char *call; /* or a barrier's reason */
   char *text;       /* a label's */
   uint32_t buffer_id, command_id;
   uint32_t grid[3];
   uint64_t api_hash, entry;        /* of the bound pipeline, and of the launched shader; or 0 */
   uint64_t module_id, module_base; /* of the module that holds the entry, or 0 */

   /* The innermost events that hold this one, or 0. They come before it. */
   uint32_t label, buffer;

   int64_t issued, closed; /* its markers; the same unless it has two */
   int64_t start, end;     /* its first wave's start, and its last wave's end */
   uint64_t waves, wave_cycles;
   uint32_t peak_waves;    /* at once on one engine */
   uint64_t *instructions; /* by class; or NULL */

   uint32_t resident, next_waiting; /* while decoding */
};

typedef GT_ARRAY(struct tt_event) tt_events;

enum tt_stream_state {
   TT_STREAM_DECODED,
   TT_STREAM_UNKNOWN,     /* nothing says which generation wrote it, or we have no table for it */
   TT_STREAM_UNDECODABLE, /* its bytes are not tokens */
};

/* A marker that --check looks at. `value` is a bind's hash. */
struct tt_suspect {
   enum {
      TT_SUSPECT_BIND,
      TT_SUSPECT_NESTED_BARRIER,
      TT_SUSPECT_STRAY_TRANSITION
   } kind;
   uint64_t offset, value;
};

/* A code object that ROCm has loaded. An address can be used again after an unload. */
struct tt_module {
   uint64_t id, base, size;
   uint32_t first_event, end_event; /* of the stream, that can have run it */
};

/* Unless it is decoded, all counts are zero. */
struct tt_stream {
   const struct tt_payload *payload;
   const struct tt_generation *generation;
   struct tt_header header;
   enum tt_stream_state state;
   const char *unpack_error; /* or NULL */
   uint64_t bytes;

   int64_t cycles;
   bool is_anchored; /* opens with a header, or on GFX8 and 9 has a timestamp before any work */

   uint64_t waves;
   int64_t first_wave_start, last_wave_end; /* -1: there is none */
   uint32_t peak_waves;
   uint64_t instructions[TT_CLASS_COUNT];
   uint64_t markers, launches;

   uint64_t losses, stalls; /* as the hardware reports them */
   uint64_t lost_starts, lost_ends, unfinished_waves;
   uint64_t broken_markers, broken_tokens;
   bool has_too_many_events;

   /* The mean of resident waves in each step from the first wave's start. */
   float occupancy[TT_OCCUPANCY_STEPS];
   unsigned step_count;
   int64_t step_cycles;

   struct tt_curve real_time; /* cycles to ticks, unwrapped from the first reading on */
   tt_events events;
   GT_ARRAY(struct tt_suspect) suspects;
   GT_ARRAY(struct tt_module) modules;
};

struct tt_wave {
   int64_t start, end;
   uint32_t event; /* in the stream's events */
   uint8_t array, unit, simd, slot;
};

/* For those who want more than sums. A wave is reported at its end. */
struct tt_observer {
   void (*wave)(void *data, const struct tt_wave *wave);
   void (*occupancy)(void *data, int64_t time, uint32_t waves);
   void *data;
};

/* `observer` may be NULL. */
void tt_stream_init(struct tt_stream *stream, const struct input *input,
                    const struct tt_payload *payload, const struct tt_observer *observer);
void tt_stream_finish(struct tt_stream *stream);

void tt_events_finish(tt_events *events);

/* What was at an address during one of the stream's events, or NULL. */
const struct tt_module *tt_find_module(const struct tt_stream *stream, uint64_t address,
                                       uint32_t event);

static inline bool
tt_is_work(const struct tt_event *event)
{
   return event->kind >= TT_EVENT_DRAW && event->kind <= TT_EVENT_OTHER;
}

/* Takes the counts by class, or NULL. */
static inline uint64_t
tt_instruction_total(const uint64_t *instructions)
{
   uint64_t total = 0;

   for (unsigned i = TT_CLASS_NONE + 1; instructions && i < TT_CLASS_COUNT; i++)
      total += instructions[i];
   return total;
}

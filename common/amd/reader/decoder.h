/* SPDX-License-Identifier: MIT */

/*
 * The state of one stream's pass. gcn.c and rdna.c take tokens apart, and tell
 * waves.c of waves and events.c of register writes. What every wave costs is inline.
 */
#pragma once

#include "amd/reader/stream.h"

#define TT_PLACES 4096 /* where in an engine a wave can be */
#define TT_TRACED_SLOTS 64
#define TT_TABLE_BITS 12

/* A decoder may look this far past its limit. */
#define TT_LOOKAHEAD_BYTES 4096

/* More than any capture has, and small enough for a double. A later time is damage. */
#define TT_MAX_CYCLES (1ll << 50)

/* What a token's low bits tell. Plain tokens need nothing else. */
struct tt_entry {
   uint8_t token, bits, delta;
   uint8_t counter; /* in `counts`, taken as one row */
};

struct tt_pipe {
   struct tt_marker marker;
   uint64_t marker_offset;          /* in the stream */
   uint32_t label, buffer, barrier; /* the open events, or 0 */
   uint32_t latest;                 /* the last marked work, until something ends it */
   bool has_owner;
   bool barriers_in_doubt;

   /* The markers of dispatches can run ahead of their launches. */
   uint32_t first_waiting, last_waiting;

   uint64_t bound[2]; /* graphics, compute */
   uint32_t entry[2]; /* low, high */
   uint16_t workgroup[3];
};

struct tt_decoder {
   struct tt_stream *stream;
   const struct tt_observer *observer;
   struct tt_generation generation;
   uint64_t window_offset; /* in the stream */

   uint32_t resident;
   uint64_t area;                        /* ends less starts, since the last step of occupancy */
   int64_t step_end;                     /* 0 before the first wave */
   unsigned traced_place, traced_places; /* the first, and how many */

   uint32_t owners[TT_PIPES]; /* the event that gets each pipe's next wave */
   struct tt_pipe pipes[TT_PIPES];
   struct gt_map binds;
   unsigned barrier_faults;
   bool has_foreign_markers;

   /* GFX8 and GFX9 */
   bool has_base, opens_with_reset, timestamp_is_spent;
   int64_t base; /* the timestamp of cycle 0 */
   int64_t latest_wave;

   /* RDNA's real-time clock, as last read and unwrapped */
   uint64_t last_reading;
   double real_time;

   uint8_t classes[256];
   uint64_t counts[TT_CLASS_COUNT][TT_TRACED_SLOTS]; /* of the waves that are there now */
   struct tt_entry table[1 << TT_TABLE_BITS];

   struct tt_place {
      int64_t start;
      uint32_t owner; /* the event, plus 1; 0 when the place is free */
   } places[TT_PLACES];
};

/*
 * Decode the tokens that start from bit `at` to before bit `limit`, and return
 * the bit after the last. Data ends at bit `end`, and zeroes follow it.
 */
size_t tt_decode_gcn(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit,
                     size_t end);
size_t tt_decode_rdna(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit,
                      size_t end);

/* Where a place is. */
void tt_locate_gcn(struct tt_wave *wave, unsigned place);
void tt_locate_rdna(struct tt_wave *wave, unsigned place);

/* events.c. `address` counts dwords, and `at` is the token's bit in the window. */
#define TT_COMPUTE_REGISTERS 0x2e00
void tt_write_register(struct tt_decoder *decoder, int64_t time, unsigned pipe, unsigned address,
                       uint32_t value, size_t at);
void tt_launch(struct tt_decoder *decoder, int64_t time, unsigned pipe);
void tt_lose_tokens(struct tt_decoder *decoder);
void tt_close_events(struct tt_decoder *decoder);

static inline unsigned
tt_pipe_number(unsigned micro_engine, unsigned pipe)
{
   return micro_engine ? 4 * micro_engine + pipe : 0;
}

/* waves.c */
void tt_step_occupancy(struct tt_decoder *decoder, int64_t time);
void tt_evict_wave(struct tt_decoder *decoder, int64_t time, unsigned place);
void tt_observe_end(struct tt_decoder *decoder, int64_t time, unsigned place);
void tt_collect_instructions(struct tt_decoder *decoder, unsigned place, bool has_ended);
void tt_close_waves(struct tt_decoder *decoder);

static inline void
tt_start_wave(struct tt_decoder *decoder, int64_t time, unsigned place, unsigned pipe)
{
   struct tt_stream *stream = decoder->stream;
   const uint32_t owner = decoder->owners[pipe];
   struct tt_event *event = &stream->events.items[owner];

   if (unlikely(time >= decoder->step_end))
      tt_step_occupancy(decoder, time);
   if (unlikely(decoder->places[place].owner)) {
      stream->lost_ends++;
      tt_evict_wave(decoder, time, place);
   }

   decoder->places[place] = (struct tt_place){time, owner + 1};
   decoder->area -= time;
   if (unlikely(++decoder->resident > stream->peak_waves))
      stream->peak_waves = decoder->resident;

   if (unlikely(++event->resident > event->peak_waves)) {
      event->peak_waves = event->resident;
      event->start = event->waves ? event->start : time;
   }
   event->waves++;

   if (unlikely(decoder->observer))
      decoder->observer->occupancy(decoder->observer->data, time, decoder->resident);
}

static inline void
tt_vacate(struct tt_decoder *decoder, int64_t time, unsigned place, bool has_ended)
{
   struct tt_place *wave = &decoder->places[place];
   struct tt_event *event = &decoder->stream->events.items[wave->owner - 1];

   if (unlikely(time >= decoder->step_end))
      tt_step_occupancy(decoder, time);

   event->end = time;
   event->wave_cycles += time - wave->start;
   event->resident--;
   decoder->area += time;
   decoder->resident--;

   if (unlikely(place - decoder->traced_place < decoder->traced_places))
      tt_collect_instructions(decoder, place, has_ended);
   if (unlikely(decoder->observer))
      tt_observe_end(decoder, time, place);
   wave->owner = 0;
}

static inline void
tt_end_wave(struct tt_decoder *decoder, int64_t time, unsigned place)
{
   if (unlikely(!decoder->places[place].owner)) {
      decoder->stream->lost_starts++;
      return;
   }
   decoder->stream->last_wave_end = time;
   tt_vacate(decoder, time, place, true);
}

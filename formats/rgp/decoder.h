/* SPDX-License-Identifier: MIT */

/*
 * The state of one stream's pass. gcn.c and rdna.c take tokens apart, and tell
 * waves.c of waves and events.c of register writes. What every wave costs is inline.
 */
#pragma once

#include "formats/rgp/steps.h"
#include "formats/rgp/window.h"

#define TT_PLACES 4096 /* where in an engine a wave can be */
#define TT_TABLE_BITS 12
#define TT_GCN_CYCLES_PER_DELTA 4

/* More than any capture has, and small enough for a double. A later time is damage. */
#define TT_MAX_CYCLES (1ll << 50)

/* What a token's low bits tell. Plain tokens need nothing else. */
struct tt_entry {
   uint8_t token, bits, delta;
   uint8_t counter; /* in `counts`, taken as one row */
};

/* One of ROCm's, as it arrives. */
struct tt_load_marker {
   bool awaits_value;
   uint32_t field, fields[7];
};

struct tt_pipe {
   struct tt_load_marker load_marker;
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
   struct tt_sorter *sorter; /* or NULL, unless the pass is for a follower */
   struct tt_generation generation;
   uint64_t window_offset; /* in the stream */

   uint32_t resident, peak_waves;
   int64_t last_wave_end;
   uint64_t area;     /* ends less starts, since the last step of occupancy */
   int64_t step_end;  /* 0 before the first wave */
   int64_t next_stop; /* from when a wave needs more than the inline part */

   struct tt_event *owners[TT_PIPES]; /* who gets each pipe's next wave */
   struct tt_pipe pipes[TT_PIPES];
   struct gt_map binds;
   unsigned barrier_faults;
   bool has_foreign_markers;

   /* GFX8 and GFX9 */
   bool has_base, opens_with_reset, timestamp_is_spent;
   int64_t base; /* the timestamp of cycle 0 */
   int64_t last_wave_start;
   struct tt_issue_state {
      /* The slots whose last instruction is such, by their bits in an issue token. */
      uint32_t immediates, messages;
      uint32_t ends; /* of `messages`: some unit's wave has since ended in that slot */
   } issue_states[4];

   /* RDNA's real-time clock, as last read and unwrapped */
   uint64_t last_reading;
   double real_time;

   uint8_t classes[256];
   uint64_t counts[TT_CLASS_COUNT][TT_TRACED_SLOTS]; /* of the waves that are there now */
   struct tt_entry table[1 << TT_TABLE_BITS];

   struct tt_place {
      int64_t start;
      struct tt_event *owner; /* NULL when the place is free */
   } places[TT_PLACES];
   uint8_t traced[TT_PLACES]; /* a place's column of `counts`, plus 1; or 0 */
};

/* Decode the tokens that start from bit `at` to before bit `limit`. Return the bit after them. */
size_t tt_decode_gcn(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit);
size_t tt_decode_rdna(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit);

/* At least 60 bits, from bit `at` on. */
static inline uint64_t
tt_word_at(const uint8_t *data, size_t at)
{
   return tt_load(data + at / 8) >> at % 8;
}

static inline const struct tt_entry *
tt_entry_of(const struct tt_decoder *decoder, uint64_t word)
{
   return &decoder->table[word % ARRAY_SIZE(decoder->table)];
}

/* RDNA's padding is taken a run at a time. */
static inline unsigned
tt_padding_bits(uint64_t word)
{
   return __builtin_ctzll(word | 1ull << 60) & ~3u;
}

struct tt_start {
   unsigned place, pipe;
   bool is_context_switch; /* saves or restores a wave that has started before */
};

#define TT_RDNA_SLOT_MASK (31u << 7)

static inline struct tt_start
tt_rdna_start(const struct tt_generation *generation, uint32_t word)
{
   /* Two bits of pipe, one for the compute engine, and one that no compute wave was seen with. */
   static const uint8_t pipes[16] = {[4] = 4, 5, 6, 7};
   const unsigned slot = word >> generation->start_slot_shift << 7 & TT_RDNA_SLOT_MASK;
   const unsigned count = word >> 25;

   return (struct tt_start){(word >> 7 & generation->unit_mask) | slot,
                            pipes[word >> generation->start_pipe_shift & 15],
                            count >= 66 && count < 90};
}

static inline struct tt_start
tt_gcn_start(uint64_t word)
{
   /* The first eight dispatchers are the compute pipes. */
   static const uint8_t pipes[32] = {4, 5, 6, 7, 8, 9, 10, 11};

   return (struct tt_start){tt_bits(word, 15, 5), pipes[tt_bits(word, 20, 16)],
                            tt_bits(word, 28, 22) > 64};
}

/* These return the wave's place. */
static inline unsigned
tt_rdna_end(const struct tt_generation *generation, uint64_t word)
{
   return word >> 8 & (generation->unit_mask | TT_RDNA_SLOT_MASK);
}

static inline unsigned
tt_gcn_end(uint64_t word)
{
   return tt_bits(word, 15, 5);
}

/* steps.c */
void tt_open_steps(struct tt_decoder *decoder, const struct tt_follower *follower);
size_t tt_sort_steps(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit);
void tt_close_steps(struct tt_decoder *decoder);

/* modules.c */
void tt_feed_load_marker(struct tt_stream *stream, struct tt_load_marker *marker, uint32_t dword);
void tt_give_events_modules(struct tt_stream *stream);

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

static inline uint64_t
tt_pipe_entry(const struct tt_pipe *pipe)
{
   return (uint64_t)(pipe->entry[1] & 0xff) << 40 | (uint64_t)pipe->entry[0] << 8;
}

/* waves.c */
void tt_mark_traced_places(struct tt_decoder *decoder);
void tt_before_start(struct tt_decoder *decoder, int64_t time, struct tt_place *place);
void tt_before_end(struct tt_decoder *decoder, int64_t time, struct tt_place *place, bool is_real);
void tt_close_waves(struct tt_decoder *decoder);

static inline __attribute__((always_inline)) void
tt_start_wave(struct tt_decoder *decoder, int64_t time, size_t index, unsigned pipe)
{
   struct tt_place *place = &decoder->places[index];

   if (unlikely(time >= decoder->next_stop || place->owner))
      tt_before_start(decoder, time, place);

   struct tt_event *event = decoder->owners[pipe];

   place->start = time;
   place->owner = event;
   decoder->area -= time;
   if (unlikely(++decoder->resident > decoder->peak_waves))
      decoder->peak_waves = decoder->resident;

   event->waves++;
   if (unlikely(++event->resident > event->peak_waves)) {
      event->start = event->peak_waves ? event->start : time;
      event->peak_waves = event->resident;
   }
}

static inline __attribute__((always_inline)) void
tt_vacate(struct tt_decoder *decoder, int64_t time, struct tt_place *place)
{
   struct tt_event *event = place->owner;

   event->end = time;
   event->wave_cycles += time - place->start;
   event->resident--;
   decoder->area += time;
   decoder->resident--;
   place->owner = NULL;
}

static inline __attribute__((always_inline)) void
tt_end_wave(struct tt_decoder *decoder, int64_t time, size_t index)
{
   struct tt_place *place = &decoder->places[index];

   if (unlikely(!place->owner)) {
      decoder->stream->lost_starts++;
      return;
   }
   if (unlikely(time >= decoder->next_stop || decoder->traced[index]))
      tt_before_end(decoder, time, place, true);
   decoder->last_wave_end = time;
   tt_vacate(decoder, time, place);
}

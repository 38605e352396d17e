/* SPDX-License-Identifier: MIT */

/* GFX8 and GFX9: tokens of whole 16-bit words. */
#include "amd/reader/decoder.h"

#define CYCLES_PER_DELTA 4
#define SLOTS_PER_SIMD 10
#define ISSUE_IMMEDIATE_BITS 0x55555u /* the low bit of each slot's two; both set is immediate */

/* A wave start with a greater count saves or restores a wave that has started before. */
#define MAX_WAVE_COUNT 64

enum misc {
   MISC_TIME_RESET = 1,
   MISC_LOSS = 2,
   MISC_STALL = 4
};

/* A place is a slot, a SIMD, a CU and an array, from bit 0 up. */
static inline unsigned
place_of(uint64_t word)
{
   return tt_bits(word, 15, 10) | tt_bits(word, 9, 6) << 6 | tt_bits(word, 5, 5) << 10;
}

void
tt_locate_gcn(struct tt_wave *wave, unsigned place)
{
   wave->slot = tt_bits(place, 3, 0);
   wave->simd = tt_bits(place, 5, 4);
   wave->unit = tt_bits(place, 9, 6);
   wave->array = tt_bits(place, 10, 10);
}

static inline const struct tt_entry *
entry_of(const struct tt_decoder *decoder, uint64_t word)
{
   return &decoder->table[word % ARRAY_SIZE(decoder->table)];
}

static inline bool
is_time_reset(const struct tt_entry *entry, uint64_t word)
{
   return entry->token == TT_TOKEN_MISC && tt_bits(word, 15, 13) == MISC_TIME_RESET;
}

/* Returns the new time. The first timestamp defines the base, as `time` less `lag`. */
static int64_t
apply_timestamp(struct tt_decoder *decoder, int64_t time, uint64_t word, int64_t lag)
{
   struct tt_stream *stream = decoder->stream;
   const int64_t stamp = (int64_t)tt_bits(word, 63, 16);

   if (!tt_bits(word, 15, 5) && !decoder->has_base) {
      decoder->has_base = true;
      decoder->base = stamp - time + MIN2(lag, time);
      stream->is_anchored = !decoder->step_end && !stream->markers && !stream->launches;
      decoder->opens_with_reset = stream->is_anchored && lag && !stream->losses;
   }

   /* The clock can step back by what the deltas have rounded, but not before the last wave. */
   const int64_t now = (stamp - decoder->base) & -CYCLES_PER_DELTA;
   if (tt_bits(word, 15, 5) || now < 0 || now < time - (1 << 12) || now > TT_MAX_CYCLES) {
      stream->broken_tokens++;
      return time;
   }
   return MAX2(now, decoder->latest_wave);
}

/*
 * Deltas stop at 1,020 cycles. After a longer pause comes a reset, whose time is
 * in the next timestamp, and other tokens can lie between the two. Returns its bit, or 0.
 */
static size_t
find_timestamp(const struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t end)
{
   end = MIN2(end, at + (size_t)TT_LOOKAHEAD_BYTES * 8 / 2);

   while (at + 64 <= end) {
      const uint64_t word = tt_load(data + at / 8);
      const struct tt_entry *entry = entry_of(decoder, word);

      if (entry->token == TT_TOKEN_TIMESTAMP)
         return at;
      if (is_time_reset(entry, word))
         break;
      at += entry->bits;
   }
   return 0;
}

static inline unsigned
pipe_of(uint64_t word)
{
   return tt_pipe_number(tt_bits(word, 8, 7), tt_bits(word, 6, 5));
}

static inline void
read_wave(struct tt_decoder *decoder, int64_t time, uint64_t word, bool is_start)
{
   /* The first eight dispatchers are the compute pipes. */
   const unsigned dispatcher = tt_bits(word, 20, 16);

   decoder->latest_wave = time;
   if (unlikely(tt_bits(word, 13, 10) >= SLOTS_PER_SIMD))
      decoder->stream->broken_tokens++;
   else if (!is_start)
      tt_end_wave(decoder, time, place_of(word));
   else if (tt_bits(word, 28, 22) <= MAX_WAVE_COUNT)
      tt_start_wave(decoder, time, place_of(word), dispatcher < 8 ? 4 + dispatcher : 0);
}

static inline void
read_issue(struct tt_decoder *decoder, uint64_t word)
{
   const unsigned states = tt_bits(word, 27, 8), first_slot = 16 * tt_bits(word, 6, 5);

   for (unsigned slots = states & states >> 1 & ISSUE_IMMEDIATE_BITS; slots; slots &= slots - 1)
      decoder->counts[TT_CLASS_IMMEDIATE][first_slot + __builtin_ctz(slots) / 2]++;
}

size_t
tt_decode_gcn(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit, size_t end)
{
   int64_t time = decoder->stream->cycles;

   while (at < limit) {
      const uint64_t word = tt_load(data + at / 8);
      const struct tt_entry *entry = entry_of(decoder, word);

      time += (int64_t)entry->delta * CYCLES_PER_DELTA;
      at += entry->bits;
      if (unlikely(at > end))
         break;

      switch (entry->token) {
      case TT_TOKEN_MISC:
         if (!tt_bits(word, 15, 13))
            break;
         if (is_time_reset(entry, word)) {
            const size_t found = find_timestamp(decoder, data, at, end);

            decoder->timestamp_is_spent = found;
            if (found)
               time = apply_timestamp(decoder, time, tt_load(data + found / 8), CYCLES_PER_DELTA);
         } else if (tt_bits(word, 15, 13) == MISC_LOSS) {
            tt_lose_tokens(decoder);
         }
         decoder->stream->stalls += tt_bits(word, 15, 13) == MISC_STALL;
         break;
      case TT_TOKEN_TIMESTAMP:
         if (!decoder->timestamp_is_spent)
            time = apply_timestamp(decoder, time, word, 0);
         decoder->timestamp_is_spent = false;
         break;
      case TT_TOKEN_REGISTER:
         tt_write_register(decoder, time, pipe_of(word), tt_bits(word, 31, 16), word >> 32,
                           at - entry->bits);
         break;
      case TT_TOKEN_COMPUTE_REGISTER:
         if (tt_bits(word, 15, 9))
            tt_write_register(decoder, time, pipe_of(word),
                              TT_COMPUTE_REGISTERS + tt_bits(word, 15, 9), word >> 16, at);
         else if (tt_bits(word, 16, 16)) /* the initiator, with compute shaders enabled */
            tt_launch(decoder, time, pipe_of(word));
         break;
      case TT_TOKEN_WAVE_START:
         read_wave(decoder, time, word, true);
         break;
      case TT_TOKEN_WAVE_END:
         read_wave(decoder, time, word, false);
         break;
      case TT_TOKEN_INSTRUCTION:
         decoder->counts[decoder->classes[tt_bits(word, 15, 11)]][tt_bits(word, 10, 5)]++;
         break;
      case TT_TOKEN_ISSUE:
         read_issue(decoder, word);
         break;
      }
   }

   decoder->stream->cycles = time;
   return at;
}

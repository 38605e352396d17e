/* SPDX-License-Identifier: MIT */

/* GFX10 and later: a little-endian stream of bits, with tokens at every fourth. */
#include "amd/reader/decoder.h"

#define MISC_LOSS (1u << 16)
#define MISC_STALL (1u << 20)
#define REGISTER_IS_COMPUTE (1u << 15)
#define INITIATOR_DISPATCH 2

/* A wave start with such a count saves or restores a wave that has started before. */
#define FIRST_CONTEXT_COUNT 66u
#define CONTEXT_COUNTS 24u

#define MAX_CONTINUATION_BYTES 16

/* At least 60 bits. */
static inline uint64_t
load(const uint8_t *data, size_t at)
{
   return tt_load(data + at / 8) >> at % 8;
}

static inline bool
matches(uint64_t word, struct tt_pattern pattern)
{
   return (word & pattern.mask) == pattern.value;
}

/* A place is the array, the SIMD and the workgroup processor, from bit 0 up; and then a slot. */
static inline unsigned
place_of(unsigned unit, unsigned slot)
{
   return unit * 32 + slot % 32;
}

void
tt_locate_rdna(struct tt_wave *wave, unsigned place)
{
   wave->slot = tt_bits(place, 4, 0);
   wave->array = tt_bits(place, 5, 5);
   wave->simd = tt_bits(place, 7, 6);
   wave->unit = tt_bits(place, 11, 8);
}

static void
read_real_time(struct tt_decoder *decoder, int64_t time, uint64_t reading)
{
   const uint64_t mask = (1ull << decoder->generation.time_bits) - 1;
   const uint64_t step = (reading - decoder->last_reading) & mask;
   struct tt_curve *curve = &decoder->stream->real_time;

   if (curve->points.count && step > mask / 2)
      return;

   decoder->last_reading = reading;
   decoder->real_time += (double)step;
   tt_curve_add(curve, (struct tt_point){(double)time, decoder->real_time}, TT_RATE_CYCLES);
}

/* Returns the new time. */
static int64_t
read_timestamp(struct tt_decoder *decoder, int64_t time, const uint8_t *data, size_t at)
{
   const struct tt_generation *generation = &decoder->generation;
   const uint64_t word = load(data, at);
   const int64_t value =
      (int64_t)tt_bits(load(data, at + generation->time_shift), generation->time_bits - 1, 0);

   if (matches(word, generation->loss))
      tt_lose_tokens(decoder);
   if (matches(word, generation->real_time) && value)
      read_real_time(decoder, time, value);
   if (!matches(word, generation->time_step))
      return time;

   decoder->stream->broken_tokens += time + value > TT_MAX_CYCLES;
   return time + value > TT_MAX_CYCLES ? time : time + value;
}

static inline void
read_wave_start(struct tt_decoder *decoder, int64_t time, uint32_t word, unsigned unit_mask)
{
   /* Two bits of pipe, one for the compute engine, and one that no compute wave was seen with. */
   static const uint8_t pipes[16] = {[4] = 4, 5, 6, 7};
   const struct tt_generation *generation = &decoder->generation;

   if ((word >> 25) - FIRST_CONTEXT_COUNT >= CONTEXT_COUNTS)
      tt_start_wave(decoder, time,
                    place_of(word >> 7 & unit_mask, word >> generation->start_slot_shift),
                    pipes[word >> generation->start_pipe_shift & 15]);
}

static inline void
read_register(struct tt_decoder *decoder, int64_t time, const uint8_t *data, size_t at)
{
   const uint64_t word = load(data, at);
   unsigned address = tt_bits(word, 31, 16);

   /* GFX10 sets the flag on user data too. */
   if (word & REGISTER_IS_COMPUTE && address < 0x100)
      address += TT_COMPUTE_REGISTERS;
   tt_write_register(decoder, time, tt_pipe_number(tt_bits(word, 10, 9), tt_bits(word, 8, 7)),
                     address, load(data, at + 32), at);
}

size_t
tt_decode_rdna(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit, size_t end)
{
   const struct tt_generation *generation = &decoder->generation;
   const unsigned unit_mask = (1u << generation->unit_bits) - 1;
   const unsigned operation_mask = (1u << generation->operation_bits) - 1;
   uint64_t *const counters = (uint64_t *)decoder->counts;
   int64_t time = decoder->stream->cycles;

   while (at < limit) {
      const uint64_t word = load(data, at);
      const struct tt_entry *entry = &decoder->table[word % ARRAY_SIZE(decoder->table)];

      time += entry->delta;
      at += entry->bits;
      if (entry->token == TT_TOKEN_OTHER) {
         counters[entry->counter]++;
         continue;
      }

      /* The hardware stops where the buffer ends, which can be inside a token. */
      if (unlikely(at > end))
         break;

      if (entry->token == TT_TOKEN_INSTRUCTION) {
         decoder->counts[decoder->classes[word >> generation->operation_shift & operation_mask]]
                        [word >> generation->instruction_slot_shift & 31]++;
         continue;
      }

      switch (entry->token) {
      case TT_TOKEN_INVALID:
         decoder->stream->broken_tokens++;
         break;
      case TT_TOKEN_PADDING:
         at += (__builtin_ctzll(word | 1ull << 60) & ~3u) - entry->bits;
         break;
      case TT_TOKEN_TIMESTAMP:
         time = read_timestamp(decoder, time, data, at - entry->bits);
         break;
      case TT_TOKEN_MISC:
         time += (int64_t)tt_bits(word, 15, 7);
         decoder->stream->stalls += !!(word & MISC_STALL);
         if (generation->misc_marks_loss && word & MISC_LOSS)
            tt_lose_tokens(decoder);
         break;
      case TT_TOKEN_REGISTER:
         read_register(decoder, time, data, at - entry->bits);
         break;
      case TT_TOKEN_INITIATOR:
         if (tt_bits(word, 19, 18) == INITIATOR_DISPATCH && tt_bits(word, 20, 20))
            tt_launch(decoder, time, tt_pipe_number(tt_bits(word, 17, 16), tt_bits(word, 15, 14)));
         break;
      case TT_TOKEN_LONG_WAVE_START:
         for (unsigned i = 0; i < MAX_CONTINUATION_BYTES && generation->long_starts_continue; i++)
            at += 8 * (load(data, at) & 1);
         __attribute__((fallthrough));
      case TT_TOKEN_WAVE_START:
         read_wave_start(decoder, time, word, unit_mask);
         break;
      case TT_TOKEN_WAVE_END:
         tt_end_wave(decoder, time, place_of(word >> 8 & unit_mask, word >> 15));
         break;
      case TT_TOKEN_IMMEDIATE_SET:
         for (unsigned slots = tt_bits(word, 23, 8); slots; slots &= slots - 1)
            decoder->counts[TT_CLASS_IMMEDIATE][__builtin_ctz(slots)]++;
         break;
      }
   }

   decoder->stream->cycles = time;
   return at;
}

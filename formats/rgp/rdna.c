/* SPDX-License-Identifier: MIT */

/* GFX10 and later: a little-endian stream of bits, with tokens at every fourth. */
#include "formats/rgp/decoder.h"

#define MISC_LOSS (1u << 16)
#define MISC_STALL (1u << 20)
#define REGISTER_IS_COMPUTE (1u << 15)
#define INITIATOR_DISPATCH 2

#define MAX_CONTINUATION_BYTES 16

static inline bool
matches(uint64_t word, struct tt_pattern pattern)
{
   return (word & pattern.mask) == pattern.value;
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
static __attribute__((noinline)) int64_t
read_timestamp(struct tt_decoder *decoder, int64_t time, const uint8_t *data, size_t at)
{
   const struct tt_generation *generation = &decoder->generation;
   const uint64_t word = tt_word_at(data, at);
   const int64_t value =
      (int64_t)tt_bits(tt_word_at(data, at + generation->time_shift), generation->time_bits - 1, 0);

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
read_wave_start(struct tt_decoder *decoder, int64_t time, uint32_t word)
{
   const struct tt_start start = tt_rdna_start(&decoder->generation, word);

   if (!start.is_context_switch)
      tt_start_wave(decoder, time, start.place, start.pipe);
}

static __attribute__((noinline)) void
read_register(struct tt_decoder *decoder, int64_t time, const uint8_t *data, size_t at)
{
   const uint64_t word = tt_word_at(data, at);
   unsigned address = tt_bits(word, 31, 16);

   /* GFX10 sets the flag on user data too. */
   if (word & REGISTER_IS_COMPUTE && address < 0x100)
      address += TT_COMPUTE_REGISTERS;
   tt_write_register(decoder, time, tt_pipe_number(tt_bits(word, 10, 9), tt_bits(word, 8, 7)),
                     address, tt_word_at(data, at + 32), at);
}

size_t
tt_decode_rdna(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit)
{
   const struct tt_generation *generation = &decoder->generation;
   int64_t time = decoder->stream->cycles;

   while (at < limit) {
      const uint64_t word = tt_word_at(data, at);
      const struct tt_entry *entry = tt_entry_of(decoder, word);

      time += entry->delta;
      at += entry->bits;
      if (entry->token == TT_TOKEN_OTHER) {
         ((uint64_t *)decoder->counts)[entry->counter]++;
         continue;
      }

      switch ((enum tt_token)entry->token) {
      case TT_TOKEN_INSTRUCTION:
         decoder->counts[decoder->classes[word >> generation->operation_shift &
                                          generation->operation_mask]]
                        [word >> generation->instruction_slot_shift & 31]++;
         break;
      case TT_TOKEN_INVALID:
         decoder->stream->broken_tokens++;
         break;
      case TT_TOKEN_PADDING:
         at += tt_padding_bits(word) - entry->bits;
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
            at += 8 * (tt_word_at(data, at) & 1);
         __attribute__((fallthrough));
      case TT_TOKEN_WAVE_START:
         read_wave_start(decoder, time, word);
         break;
      case TT_TOKEN_WAVE_END:
         tt_end_wave(decoder, time, tt_rdna_end(generation, word));
         break;
      case TT_TOKEN_IMMEDIATE_SET:
         for (unsigned slots = tt_bits(word, 23, 8); slots; slots &= slots - 1)
            decoder->counts[TT_CLASS_IMMEDIATE][__builtin_ctz(slots)]++;
         break;
      default:
         __builtin_unreachable();
      }
   }

   decoder->stream->cycles = time;
   return at;
}

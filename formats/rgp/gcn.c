/* SPDX-License-Identifier: MIT */

/* GFX8 and GFX9: tokens of whole 16-bit words. */
#include "formats/rgp/decoder.h"

#define ISSUE_LOW_BITS 0x55555u /* of each slot's two: 1 stalled, 2 issued, 3 immediate */

enum misc {
   MISC_TIME_RESET = 1,
   MISC_LOSS = 2,
   MISC_STALL = 4
};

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
   const int64_t now = (stamp - decoder->base) & -TT_GCN_CYCLES_PER_DELTA;
   if (tt_bits(word, 15, 5) || now < 0 || now < time - (1 << 12) || now > TT_MAX_CYCLES) {
      stream->broken_tokens++;
      return time;
   }
   return MAX2(now, MAX2(decoder->last_wave_start, decoder->last_wave_end));
}

/*
 * Deltas stop at 1,020 cycles. After a longer pause comes a reset, whose time is
 * in the next timestamp, and other tokens can lie between the two. Returns its bit, or 0.
 */
static size_t
find_timestamp(const struct tt_decoder *decoder, const uint8_t *data, size_t at)
{
   for (const size_t end = at + (size_t)TT_LOOKAHEAD_BYTES * 8 / 2; at < end;) {
      const uint64_t word = tt_load(data + at / 8);
      const struct tt_entry *entry = tt_entry_of(decoder, word);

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

/* Returns the new time. */
static __attribute__((noinline)) int64_t
read_misc(struct tt_decoder *decoder, int64_t time, uint64_t word, const uint8_t *data, size_t next)
{
   const unsigned kind = tt_bits(word, 15, 13);

   decoder->stream->stalls += kind == MISC_STALL;
   if (kind == MISC_LOSS)
      tt_lose_tokens(decoder);
   if (kind != MISC_TIME_RESET)
      return time;

   const size_t found = find_timestamp(decoder, data, next);
   decoder->timestamp_is_spent = found;
   return found ? apply_timestamp(decoder, time, tt_load(data + found / 8), TT_GCN_CYCLES_PER_DELTA)
                : time;
}

/*
 * s_barrier leaves two tokens: a message when the wave arrives, and an immediate when it is
 * released. The pair counts as one immediate. A program's end is a message too, and must not be
 * paired with an immediate of the slot's next wave.
 */
static inline struct tt_issue_state *
issue_state_of(struct tt_decoder *decoder, unsigned slot)
{
   return &decoder->issue_states[slot / 16];
}

static inline uint32_t
issue_bit(unsigned slot)
{
   return 1u << 2 * (slot % 16);
}

static void
read_message(struct tt_decoder *decoder, unsigned slot)
{
   struct tt_issue_state *state = issue_state_of(decoder, slot);

   /* A token names an instruction some cycles after its issue, so the release can come first. */
   if (state->immediates & issue_bit(slot))
      return;
   decoder->counts[TT_CLASS_MESSAGE][slot]++;
   state->messages |= issue_bit(slot);
   state->ends &= ~issue_bit(slot);
}

/* Where nothing names the traced unit, an end and then a start in that slot of any unit will do. */
static inline void
forget_message(struct tt_decoder *decoder, uint64_t word, bool is_start)
{
   const unsigned slot = tt_bits(word, 15, 10);
   struct tt_issue_state *state = issue_state_of(decoder, slot);

   if (likely(!(state->messages & issue_bit(slot))))
      return;

   const struct tt_stream *stream = decoder->stream;
   if (decoder->traced[tt_bits(word, 15, 5)] || (is_start && state->ends & issue_bit(slot)))
      state->messages &= ~issue_bit(slot);
   else if (!is_start && !stream->header.present && stream->payload->traced_unit < 0)
      state->ends |= issue_bit(slot);
}

static inline void
read_wave_start(struct tt_decoder *decoder, int64_t time, uint64_t word)
{
   const struct tt_start start = tt_gcn_start(word);

   decoder->last_wave_start = time;
   if (start.is_context_switch)
      return;
   forget_message(decoder, word, true);
   tt_start_wave(decoder, time, start.place, start.pipe);
}

static inline void
read_instruction(struct tt_decoder *decoder, uint64_t word)
{
   const unsigned class = decoder->classes[tt_bits(word, 15, 11)], slot = tt_bits(word, 10, 5);

   if (unlikely(class == TT_CLASS_MESSAGE))
      read_message(decoder, slot);
   else
      decoder->counts[class][slot]++;
}

static inline void
read_issue(struct tt_decoder *decoder, uint64_t word)
{
   const unsigned states = tt_bits(word, 27, 8), first_slot = 16 * tt_bits(word, 6, 5);
   const uint32_t issued = states >> 1 & ISSUE_LOW_BITS, immediates = issued & states;
   struct tt_issue_state *state = issue_state_of(decoder, first_slot);

   for (uint32_t slots = immediates; slots; slots &= slots - 1) {
      const unsigned bit = __builtin_ctz(slots), slot = first_slot + bit / 2;

      decoder->counts[TT_CLASS_IMMEDIATE][slot]++;
      decoder->counts[TT_CLASS_MESSAGE][slot] -= state->messages >> bit & 1;
   }
   state->immediates = (state->immediates & ~issued) | immediates;
   state->messages &= ~issued;
}

size_t
tt_decode_gcn(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit)
{
   int64_t time = decoder->stream->cycles;

   while (at < limit) {
      const uint64_t word = tt_load(data + at / 8);
      const struct tt_entry *entry = tt_entry_of(decoder, word);

      time += (int64_t)entry->delta * TT_GCN_CYCLES_PER_DELTA;
      at += entry->bits;

      switch (entry->token) {
      case TT_TOKEN_MISC:
         if (tt_bits(word, 15, 13))
            time = read_misc(decoder, time, word, data, at);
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
         read_wave_start(decoder, time, word);
         break;
      case TT_TOKEN_WAVE_END:
         forget_message(decoder, word, false);
         tt_end_wave(decoder, time, tt_gcn_end(word));
         break;
      case TT_TOKEN_INSTRUCTION:
         read_instruction(decoder, word);
         break;
      case TT_TOKEN_ISSUE:
         read_issue(decoder, word);
         break;
      case TT_TOKEN_OTHER:
         break;
      default:
         __builtin_unreachable();
      }
   }

   decoder->stream->cycles = time;
   return at;
}

/* SPDX-License-Identifier: MIT */

/* Takes the tokens of instructions and of waves itself, and leaves the rest to gcn.c and rdna.c. */
#include "formats/rgp/decoder.h"

/* Of a wave that goes on. By then its jumps have their targets, and its issues their names. */
#define HELD_STEPS 256

#define RDNA_TRAP 6
#define RDNA_RETURN 117
#define GCN_SET_PC 7
#define GCN_TRAP 29

struct traced_slot {
   tt_step *next, *limit; /* equal while steps are not wanted, or there is no room */
   tt_step *unnamed;      /* no issue before this lacks its name */
   bool is_followed, is_in_trap;
   struct tt_run run;
};

struct tt_sorter {
   const struct tt_follower *follower;
   struct traced_slot slots[TT_TRACED_SLOTS];
};

/* Runs */

static void
set_limit(struct traced_slot *slot)
{
   const bool takes_steps =
      slot->is_followed && !slot->is_in_trap && slot->run.state == TT_RUN_GOES_ON;
   slot->limit = takes_steps ? slot->run.steps + TT_RUN_STEPS : slot->next;
}

static tt_step *
find_unnamed(struct traced_slot *slot)
{
   while (slot->unnamed < slot->next && tt_step_operation(*slot->unnamed) != TT_OPERATION_UNNAMED)
      slot->unnamed++;
   return slot->unnamed;
}

static void
drop_taken(struct traced_slot *slot, struct tt_taken taken)
{
   struct tt_run *run = &slot->run;

   run->is_first = false;
   run->target_count -= taken.targets;
   memmove(run->targets, run->targets + taken.targets, run->target_count * sizeof(uint64_t));
   memmove(run->steps, run->steps + taken.steps, (run->count - taken.steps) * sizeof(tt_step));
   slot->next -= taken.steps;
   slot->unnamed = run->steps;
}

static void
hand_over(const struct tt_decoder *decoder, struct traced_slot *slot)
{
   const struct tt_follower *follower = decoder->sorter->follower;
   struct tt_run *run = &slot->run;
   struct tt_taken taken = {0};

   if (!slot->is_followed)
      return;

   run->count = slot->next - run->steps;
   run->due = run->count - (run->state == TT_RUN_GOES_ON ? HELD_STEPS : 0);
   if (!decoder->generation.is_rdna && find_unnamed(slot) < run->steps + run->due) {
      run->due = run->count = slot->unnamed - run->steps;
      run->state = run->state == TT_RUN_GOES_ON ? TT_RUN_CUT : run->state;
   }

   slot->is_followed = (run->count || !run->is_first) &&
                       follower->follow(follower->data, run, &taken) &&
                       run->state == TT_RUN_GOES_ON;
   if (slot->is_followed)
      drop_taken(slot, taken);
   set_limit(slot);
}

static void
cut(const struct tt_decoder *decoder, struct traced_slot *slot)
{
   if (slot->run.state == TT_RUN_GOES_ON)
      slot->run.state = TT_RUN_CUT;
   hand_over(decoder, slot);
}

static void
cut_all(const struct tt_decoder *decoder)
{
   for (unsigned i = 0; i < TT_TRACED_SLOTS; i++)
      cut(decoder, &decoder->sorter->slots[i]);
}

static __attribute__((noinline)) bool
make_room(const struct tt_decoder *decoder, struct traced_slot *slot)
{
   if (slot->is_followed && !slot->is_in_trap && slot->run.state == TT_RUN_GOES_ON)
      hand_over(decoder, slot);
   return slot->next != slot->limit;
}

static GT_INLINE void
add_step(const struct tt_decoder *decoder, struct traced_slot *slot, int64_t time,
         unsigned operation)
{
   if (likely(slot->next != slot->limit) || make_room(decoder, slot))
      *slot->next++ = tt_make_step(time, operation);
}

/* Waves */

static struct traced_slot *
slot_at(const struct tt_decoder *decoder, unsigned place)
{
   return &decoder->sorter->slots[decoder->traced[place] - 1];
}

/* A dispatch on the graphics pipe is known by its launch token. Other pipes have nothing else. */
static __attribute__((noinline)) void
start_wave(struct tt_decoder *decoder, int64_t time, struct tt_start start)
{
   struct traced_slot *slot = slot_at(decoder, start.place);

   cut(decoder, slot);
   if (start.is_context_switch)
      return;

   const struct tt_event *event = decoder->places[start.place].owner;
   tt_step *steps = slot->run.steps ? slot->run.steps : tt_allocate(TT_RUN_STEPS, sizeof(tt_step));
   const struct tt_run run = {
      .slot = slot - decoder->sorter->slots,
      .event = event - decoder->stream->events.items,
      .is_compute = start.pipe || event->is_launched,
      .is_first = true,
      .entry = event->is_launched ? event->entry : tt_pipe_entry(&decoder->pipes[start.pipe]),
      .start = time,
      .steps = steps,
      .targets =
         slot->run.targets ? slot->run.targets : tt_allocate(TT_RUN_STEPS, sizeof(uint64_t)),
   };

   *slot = (struct traced_slot){.next = steps, .unnamed = steps, .is_followed = true, .run = run};
   set_limit(slot);
}

/* It is handed over when its slot is next used, as more of its tokens may come. */
static void
end_wave(struct tt_decoder *decoder, int64_t time, unsigned place)
{
   struct traced_slot *slot = slot_at(decoder, place);

   if (slot->run.state == TT_RUN_GOES_ON) {
      slot->run.state = slot->is_in_trap ? TT_RUN_CUT : TT_RUN_ENDED;
      slot->run.end = time;
      set_limit(slot);
   }
}

static void
add_target(struct traced_slot *slot, uint64_t address)
{
   if (slot->is_followed && !slot->is_in_trap && slot->run.target_count < TT_RUN_STEPS)
      slot->run.targets[slot->run.target_count++] = address & TT_ADDRESS_MASK;
}

static void
enter_trap(struct traced_slot *slot)
{
   slot->is_in_trap = true;
   set_limit(slot);
}

static void
leave_trap(const struct tt_decoder *decoder, struct traced_slot *slot, int64_t time)
{
   slot->is_in_trap = false;
   set_limit(slot);
   add_step(decoder, slot, time, TT_OPERATION_RETURN);
}

/* Tokens */

static GT_INLINE void
read_start(struct tt_decoder *decoder, int64_t time, struct tt_start start)
{
   if (!start.is_context_switch)
      tt_start_wave(decoder, time, start.place, start.pipe);
   if (unlikely(decoder->traced[start.place]))
      start_wave(decoder, time, start);
}

static GT_INLINE void
read_end(struct tt_decoder *decoder, int64_t time, unsigned place)
{
   tt_end_wave(decoder, time, place);
   if (unlikely(decoder->traced[place]))
      end_wave(decoder, time, place);
}

/* `time` is that before the token. Returns the bit after it. */
static __attribute__((noinline)) size_t
pass_on(struct tt_decoder *decoder, const uint8_t *data, size_t at, int64_t time)
{
   const uint64_t word = tt_word_at(data, at), losses = decoder->stream->losses;

   decoder->stream->cycles = time;
   at = (decoder->generation.is_rdna ? tt_decode_rdna : tt_decode_gcn)(decoder, data, at, at + 1);

   if (tt_entry_of(decoder, word)->token == TT_TOKEN_LONG_WAVE_START) {
      const struct tt_start start = tt_rdna_start(&decoder->generation, word);
      if (decoder->traced[start.place])
         start_wave(decoder, decoder->stream->cycles, start);
   } else if (decoder->stream->losses != losses) {
      cut_all(decoder);
   }
   return at;
}

static GT_INLINE void
read_rdna_instruction(struct tt_decoder *decoder, struct traced_slot *slots, int64_t time,
                      uint64_t word)
{
   const struct tt_generation *generation = &decoder->generation;
   const unsigned operation = word >> generation->operation_shift & generation->operation_mask;
   struct traced_slot *slot = &slots[word >> generation->instruction_slot_shift & 31];

   if (unlikely(operation == RDNA_TRAP))
      enter_trap(slot);
   else if (unlikely(operation == RDNA_RETURN))
      leave_trap(decoder, slot, time);
   else if (decoder->classes[operation])
      add_step(decoder, slot, time, operation);
}

static GT_INLINE void
read_slot_set(struct tt_decoder *decoder, struct traced_slot *slots, int64_t time, uint64_t word,
              unsigned operation)
{
   for (unsigned set = tt_bits(word, 23, 8); set; set &= set - 1)
      add_step(decoder, &slots[__builtin_ctz(set)], time, operation);
}

static size_t
sort_rdna(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit)
{
   struct traced_slot *slots = decoder->sorter->slots;
   int64_t time = decoder->stream->cycles;

   while (at < limit) {
      const uint64_t word = tt_word_at(data, at);
      if (!(word & 15)) {
         at += tt_padding_bits(word);
         continue;
      }

      const struct tt_entry *entry = tt_entry_of(decoder, word);
      time += entry->delta;
      at += entry->bits;
      if (entry->token == TT_TOKEN_OTHER)
         continue;
      if (likely(entry->token == TT_TOKEN_VALU)) {
         add_step(decoder, &slots[tt_bits(word, 11, 7)], time, TT_OPERATION_VALU);
         continue;
      }

      switch (entry->token) {
      case TT_TOKEN_IMMEDIATE:
         add_step(decoder, &slots[tt_bits(word, 11, 7)], time, TT_OPERATION_IMMEDIATE);
         break;
      case TT_TOKEN_INSTRUCTION:
         read_rdna_instruction(decoder, slots, time, word);
         break;
      case TT_TOKEN_READY_SET:
         read_slot_set(decoder, slots, time, word, TT_OPERATION_READY);
         break;
      case TT_TOKEN_IMMEDIATE_SET:
         read_slot_set(decoder, slots, time, word, TT_OPERATION_IMMEDIATE);
         break;
      case TT_TOKEN_WAVE_START:
         read_start(decoder, time, tt_rdna_start(&decoder->generation, word));
         break;
      case TT_TOKEN_WAVE_END:
         read_end(decoder, time, tt_rdna_end(&decoder->generation, word));
         break;
      case TT_TOKEN_NEW_PC:
         add_target(&slots[tt_bits(word, 15, 11)], tt_word_at(data, at - entry->bits + 16) << 2);
         break;
      default:
         at = pass_on(decoder, data, at - entry->bits, time - entry->delta);
         time = decoder->stream->cycles;
      }
   }
   decoder->stream->cycles = time;
   return at;
}

/* Two bits for each slot of a SIMD. */
static GT_INLINE void
read_issue(struct tt_decoder *decoder, struct traced_slot *slots, int64_t time, uint64_t word)
{
   static const uint16_t operations[] = {0, TT_OPERATION_READY, TT_OPERATION_UNNAMED,
                                         TT_OPERATION_IMMEDIATE};

   slots += 16 * tt_bits(word, 6, 5);
   for (uint32_t states = tt_bits(word, 27, 8); states;) {
      const unsigned bit = __builtin_ctz(states) & ~1u;

      add_step(decoder, &slots[bit / 2], time, operations[states >> bit & 3]);
      states &= ~(3u << bit);
   }
}

static GT_INLINE void
name_issue(struct tt_decoder *decoder, struct traced_slot *slot, int64_t time, unsigned operation)
{
   if (unlikely(slot->is_in_trap)) {
      if (operation == GCN_SET_PC)
         leave_trap(decoder, slot, time);
   } else if (find_unnamed(slot) < slot->next) {
      if (unlikely(operation == GCN_TRAP)) {
         slot->next = slot->unnamed;
         enter_trap(slot);
      } else {
         *slot->unnamed = tt_make_step(tt_step_time(*slot->unnamed), operation);
         slot->unnamed++;
      }
   }
}

static size_t
sort_gcn(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit)
{
   struct traced_slot *slots = decoder->sorter->slots;
   int64_t time = decoder->stream->cycles;

   while (at < limit) {
      const uint64_t word = tt_load(data + at / 8);
      const struct tt_entry *entry = tt_entry_of(decoder, word);
      const int64_t before = time;

      time += (int64_t)entry->delta * TT_GCN_CYCLES_PER_DELTA;
      at += entry->bits;
      if (entry->token == TT_TOKEN_ISSUE) {
         read_issue(decoder, slots, time, word);
      } else if (entry->token == TT_TOKEN_INSTRUCTION) {
         name_issue(decoder, &slots[tt_bits(word, 10, 5)], time, tt_bits(word, 15, 11));
      } else if (entry->token == TT_TOKEN_WAVE_START) {
         decoder->last_wave_start = time;
         read_start(decoder, time, tt_gcn_start(word));
      } else if (entry->token == TT_TOKEN_WAVE_END) {
         read_end(decoder, time, tt_gcn_end(word));
      } else if (entry->token == TT_TOKEN_NEW_PC) {
         add_target(&slots[tt_bits(word, 10, 5)], word >> 16 << 2);
      } else if (entry->token != TT_TOKEN_OTHER &&
                 (entry->token != TT_TOKEN_MISC || tt_bits(word, 15, 13))) {
         at = pass_on(decoder, data, at - entry->bits, before);
         time = decoder->stream->cycles;
      }
   }
   decoder->stream->cycles = time;
   return at;
}

size_t
tt_sort_steps(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit)
{
   return (decoder->generation.is_rdna ? sort_rdna : sort_gcn)(decoder, data, at, limit);
}

void
tt_open_steps(struct tt_decoder *decoder, const struct tt_follower *follower)
{
   decoder->sorter = tt_allocate(1, sizeof(*decoder->sorter));
   decoder->sorter->follower = follower;
}

void
tt_close_steps(struct tt_decoder *decoder)
{
   cut_all(decoder);
   for (unsigned i = 0; i < TT_TRACED_SLOTS; i++) {
      free(decoder->sorter->slots[i].run.steps);
      free(decoder->sorter->slots[i].run.targets);
   }
   free(decoder->sorter);
}

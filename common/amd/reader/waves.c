/* SPDX-License-Identifier: MIT */
#include "amd/reader/decoder.h"

#define FIRST_STEP_CYCLES 4

/* The stream's length is not known in advance, so steps double whenever they run out. */
static void
halve_steps(struct tt_stream *stream)
{
   for (size_t i = 0; i < TT_OCCUPANCY_STEPS / 2; i++)
      stream->occupancy[i] = (stream->occupancy[2 * i] + stream->occupancy[2 * i + 1]) / 2;
   stream->step_count /= 2;
   stream->step_cycles *= 2;
}

void
tt_step_occupancy(struct tt_decoder *decoder, int64_t time)
{
   struct tt_stream *stream = decoder->stream;

   if (!decoder->step_end) {
      stream->first_wave_start = time;
      stream->step_cycles = FIRST_STEP_CYCLES;
      decoder->step_end = time + FIRST_STEP_CYCLES;
   }

   while (time >= decoder->step_end) {
      /* As if every resident wave ended with the step, and started again. */
      const uint64_t ends = decoder->resident * (uint64_t)decoder->step_end;

      stream->occupancy[stream->step_count++] =
         (float)(int64_t)(decoder->area + ends) / (float)stream->step_cycles;
      decoder->area = -ends;
      if (stream->step_count == TT_OCCUPANCY_STEPS)
         halve_steps(stream);
      decoder->step_end += stream->step_cycles;
   }
}

/* For a wave whose end is not in the stream. */
void
tt_evict_wave(struct tt_decoder *decoder, int64_t time, unsigned place)
{
   tt_vacate(decoder, time, place, false);
}

void
tt_observe_end(struct tt_decoder *decoder, int64_t time, unsigned place)
{
   const struct tt_observer *observer = decoder->observer;
   const struct tt_place *from = &decoder->places[place];
   struct tt_wave wave = {.start = from->start, .end = time, .event = from->owner - 1};

   (decoder->generation.is_rdna ? tt_locate_rdna : tt_locate_gcn)(&wave, place);
   observer->wave(observer->data, &wave);
   observer->occupancy(observer->data, time, decoder->resident);
}

void
tt_collect_instructions(struct tt_decoder *decoder, unsigned place, bool has_ended)
{
   struct tt_stream *stream = decoder->stream;
   struct tt_event *event = &stream->events.items[decoder->places[place].owner - 1];
   const unsigned slot = place - decoder->traced_place;
   uint64_t any = 0;

   for (unsigned i = TT_CLASS_NONE + 1; i < TT_CLASS_COUNT; i++)
      any |= decoder->counts[i][slot];
   if (!any)
      return;

   /* RDNA has no token for the instruction that ends a program. */
   decoder->counts[TT_CLASS_MESSAGE][slot] += has_ended && decoder->generation.is_rdna;

   if (!event->instructions)
      event->instructions = tt_allocate(TT_CLASS_COUNT, sizeof(uint64_t));
   for (unsigned i = TT_CLASS_NONE + 1; i < TT_CLASS_COUNT; i++) {
      event->instructions[i] += decoder->counts[i][slot];
      stream->instructions[i] += decoder->counts[i][slot];
      decoder->counts[i][slot] = 0;
   }
}

void
tt_close_waves(struct tt_decoder *decoder)
{
   struct tt_stream *stream = decoder->stream;

   stream->unfinished_waves = decoder->resident;
   for (unsigned place = 0; decoder->resident; place++) {
      if (decoder->places[place].owner) {
         stream->events.items[decoder->places[place].owner - 1].is_unfinished = true;
         tt_evict_wave(decoder, stream->cycles, place);
      }
   }
   if (decoder->step_end)
      tt_step_occupancy(decoder, decoder->step_end);

   gt_array_foreach(event, &stream->events)
      stream->waves += event->waves;

   /* These are of waves that began before the stream, or of a unit that nothing names. */
   for (unsigned i = TT_CLASS_NONE + 1; i < TT_CLASS_COUNT; i++) {
      for (unsigned slot = 0; slot < TT_TRACED_SLOTS; slot++)
         stream->instructions[i] += decoder->counts[i][slot];
   }
}

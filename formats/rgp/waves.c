/* SPDX-License-Identifier: MIT */
#include <assert.h>

#include "formats/rgp/decoder.h"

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

static void
step_occupancy(struct tt_decoder *decoder, int64_t time)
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
   decoder->next_stop = decoder->observer ? 0 : decoder->step_end;
}

/* A place is the bits that say where a wave ends, as they are in the token. */
static void
locate_gcn(struct tt_wave *wave, unsigned place)
{
   wave->array = tt_bits(place, 0, 0);
   wave->unit = tt_bits(place, 4, 1);
   wave->slot = tt_bits(place, 8, 5);
   wave->simd = tt_bits(place, 10, 9);
}

static void
locate_rdna(struct tt_wave *wave, unsigned place)
{
   wave->array = tt_bits(place, 0, 0);
   wave->simd = tt_bits(place, 2, 1);
   wave->unit = tt_bits(place, 6, 3);
   wave->slot = tt_bits(place, 11, 7);
}

static struct tt_wave
locate(const struct tt_decoder *decoder, const struct tt_place *place)
{
   struct tt_wave wave = {0};

   (decoder->generation.is_rdna ? locate_rdna : locate_gcn)(&wave, place - decoder->places);
   return wave;
}

/* Instructions come from one SIMD on RDNA, and from all four of a CU before it. */
void
tt_mark_traced_places(struct tt_decoder *decoder)
{
   const struct tt_header *header = &decoder->stream->header;
   const int64_t unit = header->present ? header->unit : decoder->stream->payload->traced_unit;

   for (unsigned i = 0; i < TT_PLACES; i++) {
      const struct tt_wave wave = locate(decoder, &decoder->places[i]);

      if (wave.unit != unit || wave.array != header->array)
         continue;
      if (!decoder->generation.is_rdna)
         decoder->traced[i] = 1 + wave.simd * 16 + wave.slot;
      else if (wave.simd == header->simd)
         decoder->traced[i] = 1 + wave.slot;
   }
}

static void
collect_instructions(struct tt_decoder *decoder, const struct tt_place *place, bool has_ended)
{
   struct tt_stream *stream = decoder->stream;
   struct tt_event *event = place->owner;
   const unsigned slot = decoder->traced[place - decoder->places] - 1;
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
tt_before_end(struct tt_decoder *decoder, int64_t time, struct tt_place *place, bool is_real)
{
   assert(place->owner && decoder->resident);

   const struct tt_observer *observer = decoder->observer;

   if (time >= decoder->step_end)
      step_occupancy(decoder, time);
   if (decoder->traced[place - decoder->places])
      collect_instructions(decoder, place, is_real);
   if (!observer)
      return;

   struct tt_wave wave = locate(decoder, place);
   wave.start = place->start;
   wave.end = time;
   wave.event = place->owner - decoder->stream->events.items;
   observer->wave(observer->data, &wave);
   observer->occupancy(observer->data, time, decoder->resident - 1);
}

/* For a wave whose end is not in the stream. */
static void
evict(struct tt_decoder *decoder, int64_t time, struct tt_place *place)
{
   tt_before_end(decoder, time, place, false);
   tt_vacate(decoder, time, place);
}

void
tt_before_start(struct tt_decoder *decoder, int64_t time, struct tt_place *place)
{
   step_occupancy(decoder, time);
   if (place->owner) {
      decoder->stream->lost_ends++;
      evict(decoder, time, place);
   }
   if (decoder->observer)
      decoder->observer->occupancy(decoder->observer->data, time, decoder->resident + 1);
}

void
tt_close_waves(struct tt_decoder *decoder)
{
   struct tt_stream *stream = decoder->stream;

   stream->peak_waves = decoder->peak_waves;
   stream->last_wave_end = decoder->last_wave_end;
   stream->unfinished_waves = decoder->resident;
   for (struct tt_place *place = decoder->places; decoder->resident; place++) {
      if (place->owner) {
         place->owner->is_unfinished = true;
         evict(decoder, stream->cycles, place);
      }
   }
   if (decoder->step_end)
      step_occupancy(decoder, decoder->step_end);

   gt_array_foreach(event, &stream->events)
      stream->waves += event->waves;

   /* These are of waves that began before the stream, or of a unit that nothing names. */
   for (unsigned i = TT_CLASS_NONE + 1; i < TT_CLASS_COUNT; i++) {
      for (unsigned slot = 0; slot < TT_TRACED_SLOTS; slot++)
         stream->instructions[i] += decoder->counts[i][slot];
   }
}

/* SPDX-License-Identifier: MIT */
#include "formats/rgp/decoder.h"

#define MAX_TOKEN_BYTES 9

static struct tt_entry
make_entry(const struct tt_format *format, unsigned low_bits, bool has_steps)
{
   struct tt_entry entry = {
      .token = format->token,
      .bits = format->bits,
      .delta = low_bits >> format->delta_shift & ((1u << format->delta_bits) - 1),
   };

   if (format->token == TT_TOKEN_SHORT_TIME) {
      entry.token = TT_TOKEN_OTHER;
      entry.delta += 4;
   } else if (has_steps) {
      return entry;
   } else if (format->token == TT_TOKEN_READY_SET || format->token == TT_TOKEN_NEW_PC) {
      entry.token = TT_TOKEN_OTHER;
   } else if (format->token == TT_TOKEN_VALU || format->token == TT_TOKEN_IMMEDIATE) {
      const unsigned class = format->token == TT_TOKEN_VALU ? TT_CLASS_VALU : TT_CLASS_IMMEDIATE;

      entry.token = TT_TOKEN_OTHER;
      entry.counter = class * TT_TRACED_SLOTS + (unsigned)tt_bits(low_bits, 11, 7);
   }
   return entry;
}

static void
fill_tables(struct tt_decoder *decoder)
{
   const struct tt_generation *generation = &decoder->generation;

   for (unsigned i = 0; i < ARRAY_SIZE(generation->formats) && generation->formats[i]; i++) {
      for (const struct tt_format *format = generation->formats[i]; format->bits; format++) {
         for (unsigned bits = format->prefix; bits < ARRAY_SIZE(decoder->table);
              bits += 1u << format->prefix_bits)
            decoder->table[bits] = make_entry(format, bits, decoder->sorter);
      }
   }
   tt_generation_classes(generation, decoder->classes);
}

static size_t
decode_tokens(struct tt_decoder *decoder, const uint8_t *data, size_t at, size_t limit)
{
   if (decoder->sorter)
      return tt_sort_steps(decoder, data, at, limit);
   return (decoder->generation.is_rdna ? tt_decode_rdna : tt_decode_gcn)(decoder, data, at, limit);
}

static void
decode(struct tt_decoder *decoder, struct tt_window *window)
{
   size_t at = decoder->stream->header.is_prefix ? 64 : 0;

   while (!window->is_last) {
      const size_t limit = window->bytes.size - TT_LOOKAHEAD_BYTES;

      at = decode_tokens(decoder, window->bytes.data, at, limit * 8) - limit * 8;
      tt_window_slide(window, limit);
      decoder->window_offset = window->offset;
   }

   /* The hardware stops where the buffer ends, which can be inside a token. */
   const struct tt_bytes last = window->bytes;
   at = decode_tokens(decoder, last.data, at, (last.size - MIN2(last.size, MAX_TOKEN_BYTES)) * 8);
   while (at + tt_entry_of(decoder, tt_word_at(last.data, at))->bits <= last.size * 8)
      at = decode_tokens(decoder, last.data, at, at + 1);
   decoder->stream->bytes = window->offset + last.size;
}

/*
 * Any bytes at all parse as tokens. Unless they open as only hardware does, they
 * must also make sense: waves end where they started, and markers are whole.
 */
static bool
makes_sense(const struct tt_decoder *decoder)
{
   const struct tt_stream *stream = decoder->stream;
   const uint64_t sound =
      stream->waves - stream->lost_ends - stream->unfinished_waves + stream->markers;
   const uint64_t odd = stream->lost_starts + stream->lost_ends + stream->broken_markers +
                        stream->broken_tokens + stream->losses;

   if (stream->header.present || decoder->opens_with_reset || !stream->bytes)
      return true;
   if (stream->generation->is_rdna)
      return sound >= 8 && odd <= sound / 4;

   /* A full buffer leaves many waves unfinished, but only after a proper start. */
   return sound && odd + (stream->is_anchored ? 0 : stream->unfinished_waves) <= sound / 2;
}

static void
discard(struct tt_stream *stream)
{
   tt_stream_finish(stream);
   *stream = (struct tt_stream){
      .payload = stream->payload,
      .generation = stream->generation,
      .header = stream->header,
      .state = stream->state,
      .unpack_error = stream->unpack_error,
      .bytes = stream->payload->size,
      .first_wave_start = -1,
      .last_wave_end = -1,
   };
}

static enum tt_stream_state
decode_stream(struct tt_stream *stream, struct tt_window *window,
              const struct tt_observer *observer, const struct tt_follower *follower)
{
   struct tt_decoder *decoder = tt_allocate(1, sizeof(*decoder));

   decoder->stream = stream;
   decoder->observer = observer;
   decoder->generation = *stream->generation;
   if (follower)
      tt_open_steps(decoder, follower);
   fill_tables(decoder);
   tt_mark_traced_places(decoder);
   tt_push(&stream->events, (struct tt_event){.call = "no event"});
   for (unsigned i = 0; i < TT_PIPES; i++)
      decoder->owners[i] = stream->events.items;
   decoder->last_wave_end = -1;
   stream->is_anchored = stream->generation->is_rdna && stream->header.present;

   decode(decoder, window);
   if (follower)
      tt_close_steps(decoder);
   tt_close_waves(decoder);
   tt_close_events(decoder);
   tt_give_events_modules(stream);
   gt_map_finish(&decoder->binds, NULL);

   const bool is_sound = makes_sense(decoder);
   free(decoder);
   return is_sound ? TT_STREAM_DECODED : TT_STREAM_UNDECODABLE;
}

static void
read_stream(struct tt_stream *stream, const struct input *input, const struct tt_payload *payload,
            const struct tt_observer *observer, const struct tt_follower *follower)
{
   struct tt_window window;
   tt_window_init(&window, payload->file ? payload->file : input, payload);

   const struct tt_header header = tt_header_parse(tt_u64(window.bytes, 0));
   *stream = (struct tt_stream){
      .payload = payload,
      .header = header,
      .generation = header.present ? header.generation : payload->generation,
      .first_wave_start = -1,
      .last_wave_end = -1,
   };

   stream->state =
      stream->generation ? decode_stream(stream, &window, observer, follower) : TT_STREAM_UNKNOWN;
   stream->unpack_error = window.error;
   if (stream->state != TT_STREAM_DECODED)
      discard(stream);
   tt_window_finish(&window);
}

void
tt_stream_init(struct tt_stream *stream, const struct input *input,
               const struct tt_payload *payload, const struct tt_observer *observer)
{
   read_stream(stream, input, payload, observer, NULL);
}

void
tt_stream_follow(const struct input *input, const struct tt_payload *payload,
                 const struct tt_follower *follower)
{
   struct tt_stream stream;

   read_stream(&stream, input, payload, NULL, follower);
   tt_stream_finish(&stream);
}

void
tt_events_finish(tt_events *events)
{
   gt_array_foreach(event, events) {
      free(event->text);
      free(event->instructions);
   }
   gt_array_finish(events);
}

void
tt_stream_finish(struct tt_stream *stream)
{
   tt_events_finish(&stream->events);
   gt_array_finish(&stream->suspects);
   gt_array_finish(&stream->modules);
   gt_array_finish(&stream->real_time.points);
}

/* SPDX-License-Identifier: MIT */
#include <zstd.h>

#include "amd/reader/container.h"
#include "amd/reader/decoder.h"

#define WINDOW_BYTES (256 << 10)
#define RELEASE_BYTES (4 << 20)

/* A frame that needs more memory than this is refused. zstd's levels up to 20 need less. */
#define MAX_ZSTD_WINDOW_LOG 25

/* A payload's bytes, unpacked, from first to last. */
struct source {
   const struct tt_file *file;
   ZSTD_DCtx *zstd; /* or NULL */
   ZSTD_inBuffer input;
   size_t released;
   uint64_t remaining;
   const char *error;
};

static size_t
unpack(struct source *source, uint8_t *to, size_t size)
{
   ZSTD_outBuffer output = {to, size};

   while (output.pos < size && !source->error) {
      const size_t had_read = source->input.pos, had_written = output.pos;
      const size_t result = ZSTD_decompressStream(source->zstd, &output, &source->input);

      if (ZSTD_isError(result))
         source->error = ZSTD_getErrorName(result);
      else if (source->input.pos == had_read && output.pos == had_written)
         source->error = "the data ends early";
   }
   return output.pos;
}

/* Returns less than `size` only at the end. */
static size_t
read_source(struct source *source, uint8_t *to, size_t size)
{
   const uint8_t *data = source->input.src;

   size = MIN2(size, source->remaining);
   if (source->zstd) {
      size = unpack(source, to, size);
   } else {
      memcpy(to, data + source->input.pos, size);
      source->input.pos += size;
   }
   source->remaining = source->error ? 0 : source->remaining - size;

   if (source->input.pos - source->released >= RELEASE_BYTES || !source->remaining) {
      tt_release(source->file,
                 (struct tt_bytes){data + source->released, source->input.pos - source->released});
      source->released = source->input.pos;
   }
   return size;
}

static struct tt_entry
make_entry(const struct tt_format *format, unsigned low_bits)
{
   struct tt_entry entry = {
      .token = format->token,
      .bits = format->bits,
      .delta = low_bits >> format->delta_shift & ((1u << format->delta_bits) - 1),
   };

   if (format->token == TT_TOKEN_SHORT_TIME) {
      entry.token = TT_TOKEN_OTHER;
      entry.delta += 4;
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
            decoder->table[bits] = make_entry(format, bits);
      }
   }
   for (unsigned i = 0; i < ARRAY_SIZE(generation->classes) && generation->classes[i]; i++) {
      for (const struct tt_class_range *range = generation->classes[i]; range->class; range++)
         memset(&decoder->classes[range->first], range->class, range->last - range->first + 1);
   }
}

static void
find_traced_places(struct tt_decoder *decoder)
{
   const struct tt_header *header = &decoder->stream->header;
   const int64_t unit = header->present ? header->unit : decoder->stream->payload->traced_unit;

   if (unit < 0 || unit > 15)
      return;
   if (decoder->generation.is_rdna) {
      decoder->traced_place = (header->array | header->simd << 1 | unit << 3) * 32;
      decoder->traced_places = 32;
   } else {
      decoder->traced_place = unit * TT_TRACED_SLOTS;
      decoder->traced_places = TT_TRACED_SLOTS;
   }
}

/* `window` holds the stream's first `size` bytes. */
static void
decode(struct tt_decoder *decoder, struct source *source, uint8_t *window, size_t size)
{
   size_t at = decoder->stream->header.is_prefix ? 64 : 0;

   for (;;) {
      const size_t limit = source->remaining ? size - TT_LOOKAHEAD_BYTES : size;

      memset(window + size, 0, TT_LOOKAHEAD_BYTES);
      at = (decoder->generation.is_rdna ? tt_decode_rdna : tt_decode_gcn)(decoder, window, at,
                                                                          limit * 8, size * 8);
      if (!source->remaining)
         break;

      memmove(window, window + limit, TT_LOOKAHEAD_BYTES);
      size = TT_LOOKAHEAD_BYTES +
             read_source(source, window + TT_LOOKAHEAD_BYTES, WINDOW_BYTES - TT_LOOKAHEAD_BYTES);
      decoder->window_offset += limit;
      at -= limit * 8;
   }
   decoder->stream->bytes = decoder->window_offset + size;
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
decode_stream(struct tt_stream *stream, const struct tt_observer *observer, struct source *source,
              uint8_t *window, size_t size)
{
   struct tt_decoder *decoder = tt_allocate(1, sizeof(*decoder));

   decoder->stream = stream;
   decoder->observer = observer;
   decoder->generation = *stream->generation;
   fill_tables(decoder);
   find_traced_places(decoder);
   tt_push(&stream->events, (struct tt_event){.call = "no event"});
   stream->is_anchored = stream->generation->is_rdna && stream->header.present;

   decode(decoder, source, window, size);
   tt_close_waves(decoder);
   tt_close_events(decoder);
   gt_map_finish(&decoder->binds, NULL);

   const bool is_sound = makes_sense(decoder);
   free(decoder);
   return is_sound ? TT_STREAM_DECODED : TT_STREAM_UNDECODABLE;
}

void
tt_stream_init(struct tt_stream *stream, const struct tt_file *file,
               const struct tt_payload *payload, const struct tt_observer *observer)
{
   uint8_t *window = tt_allocate(WINDOW_BYTES + TT_LOOKAHEAD_BYTES, 1);
   struct source source = {
      .file = file,
      .input = {payload->bytes.data, payload->bytes.size},
      .remaining = payload->size,
   };

   if (payload->is_compressed) {
      tt_need((source.zstd = ZSTD_createDCtx()));
      ZSTD_DCtx_setParameter(source.zstd, ZSTD_d_windowLogMax, MAX_ZSTD_WINDOW_LOG);
   }

   const size_t size = read_source(&source, window, WINDOW_BYTES);
   const struct tt_header header = tt_header_parse(size >= 8 ? tt_load(window) : 0);
   *stream = (struct tt_stream){
      .payload = payload,
      .header = header,
      .generation = header.present ? header.generation : payload->generation,
      .first_wave_start = -1,
      .last_wave_end = -1,
   };

   stream->state = stream->generation ? decode_stream(stream, observer, &source, window, size)
                                      : TT_STREAM_UNKNOWN;
   stream->unpack_error = source.error;
   if (stream->state != TT_STREAM_DECODED)
      discard(stream);

   ZSTD_freeDCtx(source.zstd);
   free(window);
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
   gt_array_finish(&stream->real_time.points);
}

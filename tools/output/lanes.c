/* SPDX-License-Identifier: MIT */
#include "output/lanes.h"

#include <assert.h>
#include <inttypes.h>
#include <resolv.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "analysis/tally.h"
#include "formats/temporary.h"
#include "output/content.h"
#include "tool.h"
#include "trace/encode.h"

/* Past this the texts are forgotten, and one that comes again is written again. */
#define MAX_TEXT_BYTES (2u << 20)

/* JavaScript's numbers are whole up to 2^53, and must hold twice the difference of two of ours. */
#define MAX_NUMBER (((int64_t)1 << 51) - 1)

#define MAX_VARINT 10

/* The first number of a record. An event has its lane's number on top. */
enum {
   RECORD_TEXT,
   RECORD_LANE,
   RECORD_EVENT,
};

struct lane_text {
   struct row_key key;
   uint32_t number;
};

/* An event is written as its difference from the one before it on its lane. */
struct lane_history {
   int64_t start, id, group;
};

struct lanes {
   FILE *file;
   gzFile stream; /* NULL once closed or abandoned */
   size_t unclaimed_size;

   struct tally texts;
   uint32_t text_count, event_count;
   GT_ARRAY(struct lane_history) histories;
   struct lanes_extent extent;

   uint64_t fields[2 * LANE_MAX_FIELDS];
   unsigned field_count;
};

struct lanes *
lanes_create(void)
{
   FILE *file = temporary_file();
   if (!file)
      return NULL;

   /* Times are close to noise, so a harder search would find little more. */
   gzFile stream = gzdopen(dup(fileno(file)), "wb1");
   if (!stream) {
      fclose(file);
      return NULL;
   }

   struct lanes *lanes = allocate(sizeof(*lanes));
   *lanes = (struct lanes){.file = file, .stream = stream};
   return lanes;
}

void
lanes_destroy(struct lanes *lanes)
{
   if (!lanes)
      return;

   lanes_abandon(lanes);
   fclose(lanes->file);
   tally_finish(&lanes->texts, NULL);
   gt_array_finish(&lanes->histories);
   free(lanes);
}

/* A failure stays with the stream, until lanes_close(). */
static void
write_bytes(struct lanes *lanes, const void *bytes, size_t size)
{
   lanes->unclaimed_size += size;
   if (lanes->stream)
      gzwrite(lanes->stream, bytes, size);
}

static void
write_numbers(struct lanes *lanes, const uint64_t *numbers, unsigned count)
{
   uint8_t bytes[ARRAY_SIZE(lanes->fields) * MAX_VARINT], *at = bytes;

   assert(count <= ARRAY_SIZE(lanes->fields));
   for (unsigned i = 0; i < count; i++)
      pb_varint(&at, numbers[i]);
   write_bytes(lanes, bytes, at - bytes);
}

/* Writes the text if it is new. */
static uint64_t
number_text(struct lanes *lanes, const char *text)
{
   if (lanes->texts.size > MAX_TEXT_BYTES) {
      tally_finish(&lanes->texts, NULL);
      lanes->texts = (struct tally){0};
   }

   const uint32_t known = lanes->texts.rows.count;
   struct lane_text *row = tally_get(&lanes->texts, 0, text, sizeof(*row));
   if (row->key.index == known) {
      char *valid = text_as_utf8(text, false);
      const uint64_t record[] = {RECORD_TEXT, strlen(valid)};

      write_numbers(lanes, record, ARRAY_SIZE(record));
      write_bytes(lanes, valid, strlen(valid));
      row->number = lanes->text_count++;
      free(valid);
   }
   return row->number;
}

uint32_t
lanes_add_lane(struct lanes *lanes, const struct lane_description *lane)
{
   const uint64_t record[] = {
      RECORD_LANE,
      lane->type,
      lane->process,
      lane->track,
      lane->pid,
      number_text(lanes, lane->process_name),
      number_text(lanes, lane->track_name),
      number_text(lanes, lane->kind),
   };

   write_numbers(lanes, record, ARRAY_SIZE(record));
   need_memory(gt_array_push(&lanes->histories, (struct lane_history){0}));
   return lanes->histories.count - 1;
}

/* Whether the page would print the number as this very text. */
static bool
is_plain_number(const char *text)
{
   const size_t digits = strspn(text, "0123456789");
   return digits && digits <= 15 && !text[digits] && (*text != '0' || digits == 1);
}

void
lanes_add_field(struct lanes *lanes, const char *key, const char *value)
{
   if (!value || lanes->field_count == LANE_MAX_FIELDS)
      return;

   /* Numbers, such as a wait, seldom come twice, and would crowd out the texts. */
   const bool is_number = is_plain_number(value);
   uint64_t *field = &lanes->fields[2 * (size_t)lanes->field_count++];

   field[0] = number_text(lanes, key) << 1 | is_number;
   field[1] = is_number ? strtoull(value, NULL, 10) : number_text(lanes, value);
}

static int64_t
clamp_number(int64_t number)
{
   return CLAMP(number, -MAX_NUMBER, MAX_NUMBER);
}

/* The step from `last` to `value`, with its sign in the lowest bit. */
static uint64_t
advance(int64_t *last, int64_t value)
{
   const int64_t step = clamp_number(value) - *last;

   *last += step;
   return step < 0 ? 2 * -step - 1 : 2 * step;
}

size_t
lanes_add_event(struct lanes *lanes, uint32_t lane, const struct lane_event *event)
{
   assert(lane < lanes->histories.count && event->start <= event->end);

   struct lane_history *history = &lanes->histories.items[lane];
   const uint64_t record[] = {
      RECORD_EVENT + lane,
      number_text(lanes, event->name),
      advance(&history->start, event->start),
      clamp_number(event->end) - clamp_number(event->start),
      advance(&history->id, event->id),
      advance(&history->group, event->group),
      lanes->field_count,
   };

   write_numbers(lanes, record, ARRAY_SIZE(record));
   write_numbers(lanes, lanes->fields, 2 * lanes->field_count);
   lanes->field_count = 0;
   lanes->event_count++;

   const size_t size = lanes->unclaimed_size;
   lanes->unclaimed_size = 0;
   return size;
}

void
lanes_abandon(struct lanes *lanes)
{
   if (lanes->stream)
      gzclose(lanes->stream);
   lanes->stream = NULL;
}

bool
lanes_close(struct lanes *lanes, const struct lanes_extent *extent)
{
   assert(lanes->stream);

   const bool written = gzclose(lanes->stream) == Z_OK;
   lanes->stream = NULL;
   lanes->extent = *extent;
   return written;
}

void
lanes_print_html(const struct lanes *lanes, FILE *out)
{
   const struct lanes_extent *extent = &lanes->extent;

   fprintf(out,
           "<script type=\"application/gzip\" data-events=\"%u\" data-start=\"%" PRId64
           "\" data-end=\"%" PRId64 "\" data-until=\"",
           lanes->event_count, clamp_number(extent->start), clamp_number(extent->end));
   for (enum lane_type type = 0; type < LANE_TYPE_COUNT; type++)
      fprintf(out, "%s%" PRId64, type ? " " : "", clamp_number(extent->until[type]));
   fputs("\">", out);

   /* Pieces of whole triples join without padding. */
   uint8_t bytes[3 * 1024];
   char text[4 * 1024 + 1];
   rewind(lanes->file);
   for (size_t size; (size = fread(bytes, 1, sizeof(bytes), lanes->file));)
      fwrite(text, 1, b64_ntop(bytes, size, text, sizeof(text)), out);
   fputs("</script>\n", out);
}

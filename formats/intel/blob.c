/* SPDX-License-Identifier: MIT */
#include "formats/intel/blob.h"

#define ZLIB_CONST
#include <assert.h>
#include <zlib.h>

#define PAGE 4096u
#define GROUP 5 /* characters for a dword */
#define ZERO_DWORD 'z'

#define CUT_SHORT "is cut short, or has lost characters"
#define ALTERED "has been altered; attach a dump as a file, as web pages change its characters"

static bool
is_digit85(char c)
{
   return c >= '!' && c <= 'u';
}

static bool
take_hex_line(struct text_span line, uint64_t *offset, uint64_t *value)
{
   return span_take_hex(&line, offset) == 8 && span_take(&line, ":") &&
          span_take_hex(&line, value) == 8;
}

bool
blob_is_hex_line(struct text_span line)
{
   uint64_t offset, value;
   return take_hex_line(line, &offset, &value);
}

bool
blob_is_ascii85_line(struct text_span line)
{
   /* The fence that closes a block in Markdown happens to be one. */
   if (line.end - line.at == 3 && span_take(&(struct text_span){line.at, line.end}, "```"))
      return false;

   while (line.at < line.end && (is_digit85(*line.at) || *line.at == ZERO_DWORD))
      line.at++;
   return span_is_empty(line);
}

void
blob_take_text(struct blob *blob, struct text_span first, struct line_reader *lines)
{
   bool (*continues)(struct text_span) =
      blob->encoding == BLOB_HEX_LINES ? blob_is_hex_line : blob_is_ascii85_line;
   struct line_reader ahead = *lines;

   blob->first = first;
   blob->rest = (struct text_span){lines->rest.at, lines->rest.at};
   blob->style = lines->style;
   blob->line = lines->number;
   for (struct text_span line; line_reader_next(&ahead, &line) && continues(line); *lines = ahead)
      blob->rest.end = ahead.rest.at;
   lines->released = ahead.released;
}

struct unpacker {
   struct blob *blob;
   uint64_t limit;
   z_stream zlib;
   bool has_ended;

   uint32_t dwords[1024]; /* on their way to the blob */
   unsigned count;
   uint64_t group;
   unsigned group_size;
};

/* Room for one more byte at least. False at the limit. */
static bool
make_room(struct unpacker *unpacker)
{
   struct blob *blob = unpacker->blob;

   if (blob->size == blob->capacity) {
      if (blob->size >= unpacker->limit) {
         blob->is_over_limit = unpacker->has_ended = true;
         blob->damage = "is too large";
         return false;
      }
      blob->capacity = MIN2(MAX2(2 * (uint64_t)blob->size, PAGE), unpacker->limit);
      uint8_t *grown = realloc(blob->data, blob->capacity);
      need_memory(grown);
      blob->data = grown;
   }
   return true;
}

static void
end_with(struct unpacker *unpacker, const char *damage)
{
   unpacker->blob->damage = damage;
   unpacker->has_ended = true;
}

static void
copy_out(struct unpacker *unpacker, const uint8_t *bytes, size_t size)
{
   struct blob *blob = unpacker->blob;

   if (blob->stated_size)
      size = MIN2(size, blob->stated_size - blob->size);
   for (size_t part; size && make_room(unpacker); size -= part, bytes += part) {
      part = MIN2(size, blob->capacity - blob->size);
      memcpy(blob->data + blob->size, bytes, part);
      blob->size += part;
   }
   unpacker->has_ended |= blob->stated_size && blob->size == blob->stated_size;
}

static void
inflate_out(struct unpacker *unpacker, const uint8_t *bytes, size_t size)
{
   struct blob *blob = unpacker->blob;
   z_stream *zlib = &unpacker->zlib;

   zlib->next_in = bytes;
   zlib->avail_in = size;
   while (!unpacker->has_ended && make_room(unpacker)) {
      zlib->next_out = blob->data + blob->size;
      zlib->avail_out = blob->capacity - blob->size;

      const int result = inflate(zlib, Z_NO_FLUSH);
      need_memory(result != Z_MEM_ERROR);
      blob->size = zlib->next_out - blob->data;
      if (result != Z_OK && result != Z_BUF_ERROR)
         end_with(unpacker, result == Z_STREAM_END ? NULL : ALTERED);
      if (zlib->avail_out)
         break;
   }
}

static void
flush(struct unpacker *unpacker)
{
   if (!unpacker->has_ended)
      (unpacker->blob->encoding == BLOB_ASCII85_ZLIB ? inflate_out : copy_out)(
         unpacker, (const uint8_t *)unpacker->dwords, unpacker->count * sizeof(uint32_t));
   unpacker->count = 0;
}

static void
put_dword(struct unpacker *unpacker, uint32_t dword)
{
   unpacker->dwords[unpacker->count++] = dword;
   if (unpacker->count == ARRAY_SIZE(unpacker->dwords))
      flush(unpacker);
}

/* What follows the last dword of a whole buffer is no damage to it. */
static void
reject_rest(struct unpacker *unpacker, const char *damage)
{
   flush(unpacker);
   if (!unpacker->has_ended)
      end_with(unpacker, damage);
}

static void
read_ascii85(struct unpacker *unpacker, struct text_span line)
{
   for (const char *c = line.at; c < line.end && !unpacker->has_ended; c++) {
      if (is_digit85(*c)) {
         unpacker->group = unpacker->group * 85 + (*c - '!');
         if (++unpacker->group_size < GROUP)
            continue;
         if (unpacker->group > UINT32_MAX)
            reject_rest(unpacker, ALTERED);
         put_dword(unpacker, unpacker->group);
         unpacker->group = unpacker->group_size = 0;
      } else if (*c == ZERO_DWORD && !unpacker->group_size) {
         put_dword(unpacker, 0);
      } else if (!is_blank(*c)) {
         reject_rest(unpacker, ALTERED);
      } else {
         struct text_span colour = {c, line.end};
         c = span_skip_colour(&colour) ? colour.at - 1 : c;
      }
   }
}

static void
read_hex_line(struct unpacker *unpacker, struct text_span line)
{
   uint64_t offset, value;

   if (take_hex_line(line, &offset, &value) &&
       offset == unpacker->blob->size + unpacker->count * sizeof(uint32_t))
      put_dword(unpacker, value);
   else
      reject_rest(unpacker, "has lost some of its lines");
}

void
blob_unpack(struct blob *blob, uint64_t *bytes_left)
{
   assert(!blob->is_unpacked);

   const struct input text = {
      .data = (const uint8_t *)blob->rest.at,
      .size = blob->rest.end - blob->rest.at,
   };
   struct unpacker unpacker = {.blob = blob, .limit = *bytes_left};
   const bool is_zlib = blob->encoding == BLOB_ASCII85_ZLIB;
   struct text_span line = blob->first;
   struct line_reader lines;

   need_memory(!is_zlib || inflateInit(&unpacker.zlib) == Z_OK);
   line_reader_init(&lines, &text);
   lines.style = blob->style;
   do
      (blob->encoding == BLOB_HEX_LINES ? read_hex_line : read_ascii85)(&unpacker, line);
   while (!unpacker.has_ended && line_reader_next(&lines, &line));

   /* Buffers are whole pages. A few characters more are a word of the text below the dump. */
   flush(&unpacker);
   const bool ends_with_page = blob->size >= PAGE && blob->size % PAGE <= 16;
   if (!unpacker.has_ended &&
       (is_zlib || blob->stated_size || (unpacker.group_size && !ends_with_page)))
      blob->damage = CUT_SHORT;

   if (is_zlib)
      inflateEnd(&unpacker.zlib);
   blob->is_unpacked = true;
   *bytes_left -= blob->size;
   if (blob->is_over_limit)
      blob->size = 0;

   uint8_t *trimmed = realloc(blob->data, blob->size + 1);
   need_memory(trimmed);
   blob->data = trimmed;
}

void
blob_finish(struct blob *blob)
{
   free(blob->data);
}

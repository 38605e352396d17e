/* SPDX-License-Identifier: MIT */

/* For a page: each shader's code with its time beside it. output/page/listing.js adds the links. */
#include "thread_trace/lines.h"
#include "thread_trace/tables.h"
#include "tool.h"

#define MAX_LISTINGS 50

/* A longer run of lines that no wave came to is one row. */
#define MAX_COLD_LINES 24

static const struct column listing_columns[] = {
   {NULL, "share", VALUE_SHARE}, {NULL, "cycles", VALUE_COUNT}, {NULL, "stall", VALUE_COUNT},
   {NULL, "idle", VALUE_COUNT},  {NULL, "hits", VALUE_COUNT},   {NULL, "offset", VALUE_ADDRESS},
   {NULL, "text", VALUE_TEXT},   {NULL, "", VALUE_TEXT},
};

/* Allocated, or NULL. */
static char *
remark_on(const struct named_shader *named, const struct named_line *one)
{
   const enum isa_kind kind = one->line->instruction.kind;
   const int64_t target = isa_target_offset(one->line);

   if (one->waited_for)
      return format("for %s", one->waited_for);
   if ((kind == ISA_BRANCH || kind == ISA_CALL) && (uint64_t)target < named->shader->code.size)
      return format("%s %s", target > one->line->offset ? "down to" : "up to",
                    offset_text(target).chars);
   return NULL;
}

static void
add_line(struct table *table, const struct named_shader *named, const struct named_line *one)
{
   const struct isa_line *line = one->line;
   char *remark = remark_on(named, one);
   const struct value values[ARRAY_SIZE(listing_columns)] = {
      IF(line->hits, share_of(isa_line_cycles(line), named->cycles)),
      IF(line->hits, NUMBER_VALUE(isa_line_cycles(line))),
      IF(line->stall, NUMBER_VALUE(line->stall)),
      IF(line->idle, NUMBER_VALUE(line->idle)),
      IF(line->hits, NUMBER_VALUE(line->hits)),
      NUMBER_VALUE(line->offset),
      TEXT_VALUE(one->text),
      TEXT_VALUE(remark),
   };

   table_add_row(table, values);
   free(remark);
}

static void
add_fold(struct table *table, const struct named_line *first, uint32_t count)
{
   char *text = format("%u lines that no traced wave ran", count);
   const struct value values[ARRAY_SIZE(listing_columns)] = {
      [5] = NUMBER_VALUE(first->line->offset),
      [6] = TEXT_VALUE("..."),
      [7] = TEXT_VALUE(text),
   };

   table_add_row(table, values);
   free(text);
}

static void
add_listing(const struct named_shader *named, struct document *document)
{
   struct table *table = ADD_TABLE(document, "listing", named->name, listing_columns);

   table_set_listing(table);
   for (uint32_t i = 0; i < named->lines.count;) {
      uint32_t cold = 0;

      while (i + cold < named->lines.count && !named->lines.items[i + cold].line->hits)
         cold++;
      if (cold > MAX_COLD_LINES) {
         add_fold(table, &named->lines.items[i], cold);
         i += cold;
      } else {
         add_line(table, named, &named->lines.items[i++]);
      }
   }
}

void
add_listings(const struct named_code *code, struct document *document)
{
   for (uint32_t i = 0; i < MIN2(code->shaders.count, MAX_LISTINGS); i++)
      add_listing(&code->shaders.items[i], document);
   if (code->shaders.count > MAX_LISTINGS)
      document_add_caveat(
         document, "lines: only the %u hottest of %u shaders are listed; --table isa has all",
         MAX_LISTINGS, code->shaders.count);
}

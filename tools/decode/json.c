/* SPDX-License-Identifier: MIT */

/* One object, written as it comes, with a command a line. Addresses are strings. */
#include <json.h>

#include "decode/view.h"
#include "tool.h"

/* They are written last, so they must be kept. */
#define MAX_FINDINGS 10000

struct listed_finding {
   struct stream_finding finding;
   uint64_t submissions; /* that had begun */
};

struct json_view {
   struct decode_view base;
   FILE *out;
   struct json_object *string;
   struct stream_detail line, detail;

   bool has_begun, has_counts;
   const char *list; /* the key of the open list of verdicts or submissions */
   bool has_command, has_field;
   uint64_t submissions;
   GT_ARRAY(struct listed_finding) findings;
};

static struct json_view *
json_of(struct stream_listing *listing)
{
   return container_of(listing, struct json_view, base.listing);
}

static void
flush(struct json_view *view)
{
   fwrite_unlocked(view->line.text.items, view->line.text.count, 1, view->out);
   view->line.text.count = 0;
}

static void
add_string(struct json_view *view, const char *before, const char *text)
{
   detail_add(&view->line, before);
   if (!text || !*text) {
      detail_add(&view->line, text ? "\"\"" : "null");
      return;
   }

   need_memory(json_object_set_string(view->string, text));
   const char *quoted =
      json_object_to_json_string_ext(view->string, JSON_C_TO_STRING_NOSLASHESCAPE);
   need_memory(quoted);
   detail_add(&view->line, quoted);
}

/* For text from the file, which need not be UTF-8. */
static void
add_foreign_string(struct json_view *view, const char *before, const char *text)
{
   char printable[1100];

   gt_text_escape(printable, sizeof(printable), text);
   add_string(view, before, printable);
}

static void
add_address(struct json_view *view, const char *before, bool is_known, uint64_t address)
{
   detail_add(&view->line, before);
   if (is_known)
      detail_add_address(&view->line, "\"", address);
   detail_add(&view->line, is_known ? "\"" : "null");
}

static void
add_count(struct json_view *view, const char *before, uint64_t count_from_one)
{
   detail_add(&view->line, before);
   if (count_from_one)
      detail_add_number(&view->line, "", count_from_one);
   else
      detail_add(&view->line, "null");
}

static void
begin_member(struct json_view *view, const char *key)
{
   detail_add(&view->line, view->list ? "]}],\n" : view->has_begun ? ",\n" : "{");
   add_string(view, "", key);
   detail_add(&view->line, ":");
   view->list = NULL;
   view->has_begun = true;
}

/* An object that ends with its commands. */
static void
begin_item(struct json_view *view, const char *list, const char *engine)
{
   if (view->list && !strcmp(view->list, list)) {
      detail_add(&view->line, "]},\n");
   } else {
      begin_member(view, list);
      detail_add(&view->line, "[\n");
   }
   add_string(view, "{\"engine\":", engine);
   view->list = list;
   view->has_command = false;
}

static void
write_verdict(struct stream_listing *listing, const struct stream_verdict *verdict)
{
   struct json_view *view = json_of(listing);

   begin_item(view, "verdicts", verdict->engine);
   add_address(view, ",\"address\":", verdict->has_address, verdict->address);
   add_string(view, ",\"name\":", verdict->name);
   add_count(view, ",\"ordinal\":", verdict->ordinal);
   add_count(view, ",\"total\":", verdict->total);
   for (const char *const *line = verdict->lines; *line; line++)
      add_foreign_string(view, line == verdict->lines ? ",\"text\":[" : ",", *line);
   detail_add(&view->line, "],\"commands\":[");
}

static void
write_fact(struct stream_listing *listing, const char *key, const char *value)
{
   begin_member(json_of(listing), key);
   add_foreign_string(json_of(listing), "", value);
}

static void
write_submission(struct stream_listing *listing, const char *engine, const char *title)
{
   struct json_view *view = json_of(listing);

   begin_item(view, "submissions", engine);
   add_string(view, ",\"title\":", title);
   detail_add(&view->line, ",\"commands\":[");
   view->submissions++;
   flush(view);
}

static void
add_field(void *data, const char *name, const char *value)
{
   struct json_view *view = data;

   add_string(view, view->has_field ? "," : "", name);
   add_string(view, ":", value);
   view->has_field = true;
}

static void
write_command(struct stream_listing *listing, const struct stream_dialect *dialect,
              const struct stream_command *command, bool was_running)
{
   struct json_view *view = json_of(listing);
   struct stream_detail *line = &view->line;

   view->detail.text.count = 0;
   stream_describe(dialect, command, &view->detail);

   detail_add(line, view->has_command ? ",\n" : "\n");
   add_address(view, "{\"address\":", true, command->address);
   detail_add_digits(line, ",\"header\":\"", command->dwords[0], 8);
   add_string(view, "\",\"name\":", command->name);
   add_string(view, ",\"detail\":", detail_string(&view->detail) + !!view->detail.text.count);
   detail_add_number(line, ",\"level\":", command->level);
   if (command->flow == STREAM_CALL || command->flow == STREAM_GOTO)
      add_address(view, command->flow == STREAM_CALL ? ",\"call\":" : ",\"goto\":", true,
                  command->target.address);
   if (was_running)
      detail_add(line, ",\"running\":true");

   for (uint32_t i = 0; i < command->count; i++)
      detail_add_number(line, i ? "," : ",\"dwords\":[", command->dwords[i]);
   detail_add(line, "]");

   if (dialect->list_fields) {
      view->has_field = false;
      detail_add(line, ",\"fields\":{");
      dialect->list_fields(dialect, command, add_field, view);
      detail_add(line, "}");
   }
   detail_add(line, "}");
   view->has_command = true;
   flush(view);
}

static void
keep_finding(struct stream_listing *listing, const struct stream_finding *finding)
{
   struct json_view *view = json_of(listing);

   view_count_finding(&view->base, finding);
   if (view->findings.count < MAX_FINDINGS)
      need_memory(
         gt_array_push(&view->findings, (struct listed_finding){*finding, view->submissions}));
}

static void
write_counts(struct decode_view *base, const struct command_count *counts, uint32_t count)
{
   struct json_view *view = json_of(&base->listing);

   begin_member(view, "stats");
   detail_add(&view->line, "[");
   for (uint32_t i = 0; i < count; i++) {
      add_string(view, i ? ",\n{\"name\":" : "\n{\"name\":", counts[i].name);
      detail_add_number(&view->line, ",\"commands\":", counts[i].commands);
      detail_add_number(&view->line, ",\"dwords\":", counts[i].dwords);
      detail_add(&view->line, "}");
   }
   detail_add(&view->line, "]");
   view->has_counts = true;
}

static void
write_ending(struct json_view *view)
{
   if (!view->submissions && !view->has_counts) {
      begin_member(view, "submissions");
      detail_add(&view->line, "[]");
   }

   begin_member(view, "findings");
   detail_add(&view->line, "[");
   gt_array_foreach(item, &view->findings) {
      const struct stream_finding *finding = &item->finding;

      add_string(view, item > view->findings.items ? ",\n{\"kind\":" : "\n{\"kind\":",
                 stream_finding_name(finding->kind));
      add_address(view, ",\"address\":", finding->has_address, finding->address);
      add_count(view, ",\"submission\":", finding->has_address ? item->submissions : 0);
      add_foreign_string(view, ",\"text\":", finding->text);
      detail_add(&view->line, "}");
   }
   detail_add_number(&view->line, "],\n\"finding_count\":", view->base.finding_count);
   detail_add(&view->line, "}\n");
   flush(view);
}

static void
destroy(struct decode_view *base)
{
   struct json_view *view = json_of(&base->listing);

   if (view->has_begun)
      write_ending(view);
   json_object_put(view->string);
   gt_array_finish(&view->line.text);
   gt_array_finish(&view->detail.text);
   gt_array_finish(&view->findings);
   free(view);
}

struct decode_view *
json_view_create(FILE *out)
{
   struct json_view *view = malloc(sizeof(*view));

   need_memory(view);
   *view = (struct json_view){
      .base.listing = {write_verdict, write_fact, write_submission, write_command, keep_finding},
      .base.counts = write_counts,
      .base.destroy = destroy,
      .out = out,
      .string = json_object_new_string(""),
   };
   need_memory(view->string);
   return &view->base;
}

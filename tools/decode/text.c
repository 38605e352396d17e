/* SPDX-License-Identifier: MIT */

/* One command a line. Every other line starts with '#'. */
#include <inttypes.h>

#include "decode/view.h"
#include "tool.h"

struct text_view {
   struct decode_view base;
   FILE *out;
   struct stream_detail line;
   bool is_in_verdict, has_field;
};

static struct text_view *
text_of(struct stream_listing *listing)
{
   return container_of(listing, struct text_view, base.listing);
}

static void
print_remark(struct text_view *view, const char *lead, const char *text)
{
   char printable[1100];

   gt_text_escape(printable, sizeof(printable), text);
   fprintf(view->out, "# %s%s\n", lead, printable);
}

static void
print_verdict(struct stream_listing *listing, const struct stream_verdict *verdict)
{
   struct text_view *view = text_of(listing);

   view->is_in_verdict = true;
   for (const char *const *line = verdict->lines; *line; line++)
      print_remark(view, line == verdict->lines ? "verdict: " : "   ", *line);
}

static void
print_fact(struct stream_listing *listing, const char *key, const char *value)
{
   char lead[32];

   snprintf(lead, sizeof(lead), "%s: ", key);
   print_remark(text_of(listing), lead, value);
}

static void
print_submission(struct stream_listing *listing, const char *engine, const char *title)
{
   struct text_view *view = text_of(listing);

   view->is_in_verdict = false;
   fprintf(view->out, "# submit %s%s%s\n", engine ? engine : "", engine ? " " : "", title);
}

static void
add_field(void *data, const char *name, const char *value)
{
   struct text_view *view = data;

   detail_add(&view->line, view->has_field ? ", " : " | ");
   detail_add(&view->line, name);
   detail_add(&view->line, "=");
   detail_add(&view->line, value);
   view->has_field = true;
}

static void
print_command(struct stream_listing *listing, const struct stream_dialect *dialect,
              const struct stream_command *command, bool was_running)
{
   struct text_view *view = text_of(listing);
   struct stream_detail *line = &view->line;

   line->text.count = 0;
   if (view->is_in_verdict)
      detail_add(line, was_running ? "# => " : "#    ");
   detail_add_address(line, "", command->address);
   detail_add_digits(line, " ", command->dwords[0], 8);
   detail_add(line, " ");
   detail_add(line, command->name);
   stream_describe(dialect, command, line);

   view->has_field = false;
   if (dialect->list_fields)
      dialect->list_fields(dialect, command, add_field, view);
   detail_add(line, "\n");
   fwrite_unlocked(line->text.items, line->text.count, 1, view->out);
}

static void
print_finding(struct stream_listing *listing, const struct stream_finding *finding)
{
   struct text_view *view = text_of(listing);
   char lead[64], place[32] = "";

   if (finding->has_address)
      snprintf(place, sizeof(place), " at 0x%012" PRIx64, finding->address);
   snprintf(lead, sizeof(lead), "finding: %s%s: ", stream_finding_name(finding->kind), place);
   print_remark(view, lead, finding->text);
   view_count_finding(&view->base, finding);
}

static void
print_counts(struct decode_view *base, const struct command_count *counts, uint32_t count)
{
   FILE *out = text_of(&base->listing)->out;
   uint64_t commands = 0, dwords = 0;

   fprintf(out, "# %8s %12s  name\n", "commands", "dwords");
   for (const struct command_count *row = counts; row < counts + count; row++) {
      fprintf(out, "%10" PRIu64 " %12" PRIu64 "  %s\n", row->commands, row->dwords, row->name);
      commands += row->commands;
      dwords += row->dwords;
   }
   fprintf(out, "# %8" PRIu64 " %12" PRIu64 "  in all\n", commands, dwords);
}

static void
destroy(struct decode_view *base)
{
   struct text_view *view = text_of(&base->listing);

   gt_array_finish(&view->line.text);
   free(view);
}

struct decode_view *
text_view_create(FILE *out)
{
   struct text_view *view = malloc(sizeof(*view));

   need_memory(view);
   *view = (struct text_view){
      .base.listing = {print_verdict, print_fact, print_submission, print_command, print_finding},
      .base.counts = print_counts,
      .base.destroy = destroy,
      .out = out,
   };
   return &view->base;
}

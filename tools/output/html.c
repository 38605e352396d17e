/* SPDX-License-Identifier: MIT */

/*
 * Facts and tables are plain HTML, so they also show where scripts are banned, as
 * in some CI viewers. The scripts in page/ sort the tables, and draw the plots
 * and the timeline.
 */
#include <inttypes.h>
#include <string.h>

#include "output/content.h"
#include "output/lanes.h"
#include "output/views.h"
#include "tool.h"

#define LISTING_ROWS 20000

static const char style[] = {
#include "output/page/page.css.inc"
   , '\0'};

static const char script[] = {
#include "output/page/page.js.inc"
   , '\0'};

static const char *const type_names[] = {
   [VALUE_TEXT] = "text",     [VALUE_COUNT] = "count",     [VALUE_NS] = "ns",
   [VALUE_BYTES] = "bytes",   [VALUE_ADDRESS] = "address", [VALUE_FLAG] = "flag",
   [VALUE_REAL] = "real",     [VALUE_SHARE] = "share",     [VALUE_CHANGE] = "change",
   [VALUE_MARGIN] = "margin", [VALUE_BYTE_RATE] = "rate",  [VALUE_MOMENT] = "ns",
};

/* The text is safe in an element, and in an attribute with double quotes. */
static void
print_text(FILE *out, const char *before, const char *text, const char *after)
{
   char *valid = text_as_utf8(text ? text : "", false);

   fputs(before, out);
   for (const char *at = valid; *at; at++) {
      if (strchr("<>&\"'", *at))
         fprintf(out, "&#%d;", *at);
      else
         fputc(*at, out);
   }
   fputs(after, out);
   free(valid);
}

static void
print_value(FILE *out, const char *before, enum value_type type, struct value value,
            const char *after)
{
   const struct figure figure =
      type == VALUE_TEXT ? (struct figure){""} : figure_for_people(type, value);

   print_text(out, before, type == VALUE_TEXT && value.known ? value.text : figure.chars, after);
}

static void
print_alarms(FILE *out, const struct document *document)
{
   gt_array_foreach(part, &document->parts) {
      const struct fact *fact = part->fact;

      if (fact && fact->is_alarm && fact->value.known) {
         print_text(out, "<p class=\"alarm\" role=\"alert\"><strong>", fact->column.title,
                    "</strong> ");
         print_text(out, "<span>", fact->value.text, "</span></p>\n");
      }
   }
}

static void
print_facts(FILE *out, const struct document *document)
{
   fputs("<dl>\n", out);
   gt_array_foreach(part, &document->parts) {
      const struct fact *fact = part->fact;

      if (fact && !fact->is_alarm && fact->column.title && fact->value.known) {
         print_text(out, "<dt>", fact->column.title, "</dt>");
         print_value(out, "<dd>", fact->column.type, fact->value, "</dd>\n");
      }
   }
   fputs("</dl>\n", out);
}

/* Tables */

static void
print_cell(FILE *out, const struct column *column, const struct value *value)
{
   const char *type = type_names[column->type];

   if (!value) {
      fprintf(out, "<th class=\"%s\" scope=\"col\">", type);
      print_text(out, *column->title ? "<button>" : "", column->title,
                 *column->title ? "</button></th>" : "</th>");
      return;
   }

   fprintf(out, "<td class=\"%s\"", *column->title ? type : "remark");
   if (value->known && column->type != VALUE_TEXT) {
      const enum value_type bare = is_real(column->type) ? VALUE_REAL : VALUE_COUNT;
      fprintf(out, " data-value=\"%s\"", figure_for_scripts(bare, *value).chars);
   }
   if (value->known && column->type == VALUE_SHARE)
      fprintf(out, " style=\"--share:%.2f%%\"", 100 * CLAMP(value->real, 0, 1));
   print_value(out, ">", column->type, *value, "</td>");
}

/* NULL unless the row knows it. */
static const struct value *
find_value(const struct table *table, const struct value *values, const char *key)
{
   for (unsigned i = 0; values && i < table->column_count; i++) {
      if (table->columns[i].key && strcmp(table->columns[i].key, key) == 0 && values[i].known)
         return &values[i];
   }
   return NULL;
}

/* A row with a place becomes a link into the timeline. */
static void
open_row(FILE *out, const struct table *table, const struct value *values)
{
   const struct value *start = find_value(table, values, "start_ns");
   const struct value *duration = find_value(table, values, "duration_ns");
   const struct value *pid = find_value(table, values, "pid");

   fputs("<tr", out);
   if (start) {
      fprintf(out, " data-start=\"%" PRIu64 "\" data-duration=\"%" PRIu64 "\"", start->number,
              duration ? duration->number : 0);
   }
   if (start && pid)
      fprintf(out, " data-pid=\"%" PRIu64 "\"", pid->number);
   fputc('>', out);
}

/* The header for NULL values. */
static void
print_row(FILE *out, const struct table *table, const unsigned *order, unsigned count,
          const struct value *values)
{
   open_row(out, table, values);
   for (unsigned i = 0; i < count; i++)
      print_cell(out, &table->columns[order[i]], values ? &values[order[i]] : NULL);
   fputs("</tr>\n", out);
}

/* A terminal has the name last, as it may be long. Here it can wrap, and so it leads. */
static unsigned
choose_columns(const struct table *table, unsigned *order)
{
   unsigned count = 0;

   for (int names = true; names >= false; names--) {
      for (unsigned i = 0; i < table->column_count; i++) {
         const char *key = table->columns[i].key;
         if ((key && strcmp(key, "name") == 0) == names && table_shows(table, i))
            order[count++] = i;
      }
   }
   return count;
}

static void
print_table(FILE *out, const struct table *table, uint32_t max_rows)
{
   unsigned *order = allocate(table->column_count * sizeof(*order));
   const unsigned count = choose_columns(table, order);

   print_text(out, "<section><h2>", table->title, "</h2>\n<div class=\"scroll\">");
   print_text(out, "<table data-key=\"", table->key, "\"><thead>");
   print_row(out, table, order, count, NULL);
   fputs("</thead><tbody>\n", out);
   for (uint32_t i = 0; i < MIN2(table->rows.count, max_rows); i++)
      print_row(out, table, order, count, row_values(table, &table->rows.items[i]));
   fputs("</tbody></table></div>\n", out);

   if (table->rows.count > max_rows)
      fprintf(out, "<p class=\"more\">and %u more, which --top all includes</p>\n",
              table->rows.count - max_rows);
   if (table->dropped_rows)
      fprintf(out, "<p class=\"more\">and %" PRIu64 " more, which --csv lists</p>\n",
              table->dropped_rows);
   fputs("</section>\n", out);
   free(order);
}

static void
print_leading_table(FILE *out, const struct table *table)
{
   print_text(out, "<section class=\"leading\"><h2>", table->title, "</h2>\n");
   print_text(out, "<table data-key=\"", table->key, "\"><tbody>\n");

   gt_array_foreach(row, &table->rows) {
      const struct value *values = row_values(table, row);

      open_row(out, table, values);
      print_cell(out, table->columns, values);
      fputs("<td>", out);
      for (unsigned i = 1; i < table->column_count; i++) {
         if (table->columns[i].title && values[i].known)
            print_value(out, "<p>", table->columns[i].type, values[i], "</p>");
      }
      fputs("</td></tr>\n", out);
   }
   fputs("</tbody></table></section>\n", out);
}

static bool
has_rows(const struct table *table)
{
   return table && table->title && table->rows.count;
}

/* Plots */

static bool
has_points(const struct plot *plot)
{
   gt_array_foreach(series, &plot->series) {
      if (series->points.count)
         return true;
   }
   return false;
}

static void
print_plot(FILE *out, const struct plot *plot)
{
   static const char *const styles[] = {
      [PLOT_LINES] = "lines",
      [PLOT_STACKED] = "stacked",
   };

   fprintf(out, "<section class=\"%s\">", plot->lanes ? "plot timeline" : "plot");
   print_text(out, "<h2>", plot->title, "</h2>\n");
   fprintf(out, "<figure data-style=\"%s\" data-x-type=\"%s\" data-y-type=\"%s\"",
           styles[plot->style], type_names[plot->x.type], type_names[plot->y.type]);
   print_text(out, " data-x-title=\"", plot->x.title, "\"");
   print_text(out, " data-y-title=\"", plot->y.title, "\"><ul>\n");

   gt_array_foreach(series, &plot->series) {
      if (!series->points.count)
         continue;

      fputs("<li data-points=\"", out);
      gt_array_foreach(point, &series->points)
         fprintf(out, "%.15g,%.6g ", point->x, point->y);
      print_text(out, "\">", series->name, "</li>\n");
   }
   fputs("</ul></figure>\n", out);
   if (plot->lanes)
      lanes_print_html(plot->lanes, out);
   fputs("</section>\n", out);
}

static void
print_document(FILE *out, const struct document *document, uint32_t max_rows)
{
   print_text(out, "<article>\n<header><h1>", document->file, "</h1>");
   print_text(out, "<span class=\"kind\">gputap ", document->kind, "</span></header>\n");
   print_alarms(out, document);
   print_facts(out, document);

   gt_array_foreach(part, &document->parts) {
      if (has_rows(part->table) && part->table->is_leading)
         print_leading_table(out, part->table);
   }
   gt_array_foreach(part, &document->parts) {
      if (part->plot && (part->plot->lanes || has_points(part->plot)))
         print_plot(out, part->plot);
   }
   gt_array_foreach(part, &document->parts) {
      if (has_rows(part->table) && !part->table->is_leading)
         print_table(out, part->table, MAX2(max_rows, part->table->is_listing ? LISTING_ROWS : 0));
   }

   if (document->caveats.count) {
      fputs("<section class=\"caveats\"><h2>Caveats</h2><ul>\n", out);
      gt_array_foreach(caveat, &document->caveats)
         print_text(out, "<li>", *caveat, "</li>\n");
      fputs("</ul></section>\n", out);
   }
   fputs("</article>\n", out);
}

#define DOCTYPE "<!DOCTYPE html>\n"
#define TITLE_START "<title>gputap: "
#define MAX_BEFORE_TITLE 512

bool
html_is_our_page(const void *bytes, size_t size)
{
   return size > MAX_BEFORE_TITLE && memcmp(bytes, DOCTYPE, strlen(DOCTYPE)) == 0 &&
          memmem(bytes, MAX_BEFORE_TITLE, TITLE_START, strlen(TITLE_START));
}

void
documents_print_html(struct document *const *documents, unsigned count, FILE *out,
                     uint32_t max_rows)
{
   fputs(DOCTYPE "<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                 "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
         out);
   print_text(out, TITLE_START, count ? documents[0]->file : "", "</title>\n");
   fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n", style);

   for (unsigned i = 0; i < count; i++)
      print_document(out, documents[i], max_rows);
   fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", script);
}

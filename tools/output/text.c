/* SPDX-License-Identifier: MIT */
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "output/content.h"
#include "output/views.h"
#include "tool.h"

/* A longer text pushes the rest of its own row aside, and not that of every row. */
#define MAX_PADDED_WIDTH 60

#define PROSE_WIDTH 100

#define BOLD "1"
#define FAINT "2"
#define YELLOW "33"
#define BOLD_RED "1;31"

struct text_page {
   FILE *out;
   bool has_colour;
   uint32_t max_rows;
   const char *subcommand;
};

static bool
wants_colour(FILE *out)
{
   const char *ban = getenv("NO_COLOR"), *terminal = getenv("TERM");
   return isatty(fileno(out)) && !(ban && *ban) && terminal && strcmp(terminal, "dumb") != 0;
}

/* NULL goes back to plain text. */
static void
set_style(const struct text_page *page, const char *style)
{
   if (page->has_colour)
      fprintf(page->out, "\033[%sm", style ? style : "0");
}

static void
print_styled(const struct text_page *page, const char *style, const char *text)
{
   char *safe = text_for_terminal(text);

   set_style(page, style);
   fputs(safe, page->out);
   set_style(page, NULL);
   free(safe);
}

static char *
text_of(enum value_type type, struct value value)
{
   return text_for_terminal(
      type == VALUE_TEXT && value.known ? value.text : figure_for_people(type, value).chars);
}

/* In a terminal's columns. The text has been escaped, so the locale can print all of it. */
static int
width_of(const char *text)
{
   int width = 0;
   wchar_t character;

   for (int length; (length = mbtowc(&character, text, MB_CUR_MAX)) > 0; text += length)
      width += wcwidth(character);
   return width;
}

/* Facts */

static bool
is_shown(const struct fact *fact)
{
   return fact && fact->column.title && fact->value.known && !fact->is_alarm;
}

static void
print_alarm(const struct text_page *page, const struct fact *fact)
{
   if (fact && fact->is_alarm && fact->value.known) {
      char *line = format("%s: %s", fact->column.title, fact->value.text);

      print_styled(page, BOLD_RED, line);
      fputs("\n\n", page->out);
      free(line);
   }
}

static void
print_fact(const struct text_page *page, const struct fact *fact, int width)
{
   char *text = text_of(fact->column.type, fact->value);

   fputs("  ", page->out);
   print_styled(page, FAINT, fact->column.title);
   fprintf(page->out, "%*s  %s\n", width - width_of(fact->column.title), "", text);
   free(text);
}

/* Tables */

/* The header for NULL values. */
static char *
cell_of(const struct table *table, const struct value *values, unsigned column)
{
   return values ? text_of(table->columns[column].type, values[column])
                 : text_for_terminal(table->columns[column].title);
}

/* A width is 0 for a remark, and -1 for a column that is left out. */
static void
print_row(const struct text_page *page, const struct table *table, const int *widths,
          const struct value *values)
{
   int owed = 0; /* padding, which only a later column needs */

   for (unsigned i = 0; i < table->column_count; i++) {
      if (widths[i] < 0 || (!widths[i] && !(values && values[i].known)))
         continue;

      char *text = cell_of(table, values, i);
      const int padding = MAX2(widths[i] - width_of(text), 0);
      const bool is_left_aligned = table->columns[i].type == VALUE_TEXT;

      if (widths[i]) {
         fprintf(page->out, "  %*s%s", owed + (is_left_aligned ? 0 : padding), "", text);
      } else {
         set_style(page, YELLOW);
         fprintf(page->out, "  (%s)", text);
         set_style(page, NULL);
      }
      owed = is_left_aligned ? padding : 0;
      free(text);
   }
}

static int
measure_column(const struct table *table, unsigned column, uint32_t row_count)
{
   if (!table_shows(table, column))
      return -1;
   if (!*table->columns[column].title)
      return 0;

   int widest = width_of(table->columns[column].title);
   for (uint32_t i = 0; i < table->rows.count; i++) {
      if (i >= row_count && !table->rows.items[i].is_aside)
         continue;

      char *text = cell_of(table, row_values(table, &table->rows.items[i]), column);
      const int width = width_of(text);

      widest = MAX2(widest, MIN2(width, MAX_PADDED_WIDTH));
      free(text);
   }
   return widest;
}

static void
print_table(const struct text_page *page, const struct table *table)
{
   const struct row_of_values *last = gt_array_last(&table->rows);
   const uint32_t own_rows = table->rows.count - last->is_aside;
   const uint32_t row_count = MIN2(own_rows, page->max_rows);
   int *widths = allocate(table->column_count * sizeof(*widths));

   for (unsigned i = 0; i < table->column_count; i++)
      widths[i] = measure_column(table, i, row_count);

   fputc('\n', page->out);
   print_styled(page, BOLD, table->title);
   fputc('\n', page->out);
   set_style(page, FAINT);
   print_row(page, table, widths, NULL);
   set_style(page, NULL);
   fputc('\n', page->out);

   for (uint32_t i = 0; i < row_count; i++) {
      print_row(page, table, widths, row_values(table, &table->rows.items[i]));
      fputc('\n', page->out);
   }
   if (table->dropped_rows)
      fprintf(page->out, "  and %ju more, which --csv lists\n", (uintmax_t)table->dropped_rows);
   else if (row_count < own_rows)
      fprintf(page->out, "  and %u more: see 'gputap %s --top all'\n", own_rows - row_count,
              page->subcommand);
   if (last->is_aside) {
      print_row(page, table, widths, row_values(table, last));
      fputc('\n', page->out);
   }
   free(widths);
}

/* Prose */

/* Breaks lines between words. The caller has already printed up to the indent. */
static void
print_paragraph(const struct text_page *page, const char *style, int indent, const char *text)
{
   char *safe = text_for_terminal(text), *rest = safe;
   int column = indent;

   set_style(page, style);
   for (char *word; (word = strsep(&rest, " "));) {
      if (word != safe && column + 1 + width_of(word) > PROSE_WIDTH)
         column = fprintf(page->out, "\n%*s", indent, "") - 1;
      else if (word != safe)
         column += fprintf(page->out, " ");
      fputs(word, page->out);
      column += width_of(word);
   }
   set_style(page, NULL);
   fputc('\n', page->out);
   free(safe);
}

static void
print_leading_table(const struct text_page *page, const struct table *table)
{
   const int indent = strlen("  100.0%  ");

   fputc('\n', page->out);
   print_styled(page, BOLD, table->title);
   fputc('\n', page->out);

   gt_array_foreach(row, &table->rows) {
      const struct value *values = row_values(table, row);
      char *first = text_of(table->columns->type, *values);
      unsigned paragraphs = 0;

      for (unsigned i = 1; i < table->column_count; i++) {
         if (table->columns[i].title && values[i].known) {
            assert(table->columns[i].type == VALUE_TEXT);
            fprintf(page->out, "%*s  ", indent - 2, paragraphs ? "" : first);
            print_paragraph(page, paragraphs++ ? FAINT : NULL, indent, values[i].text);
         }
      }
      free(first);
   }
   fputc('\n', page->out);
}

static bool
has_rows_to_show(const struct table *table)
{
   return table && table->title && table->rows.count;
}

void
document_print_text(const struct document *document, FILE *out, uint32_t max_rows)
{
   const bool is_of_subcommand =
      !strcmp(document->kind, "diff") || !strcmp(document->kind, "bench");
   const struct text_page page = {out, wants_colour(out), max_rows,
                                  is_of_subcommand ? document->kind : "report"};
   bool follows_table = false;
   int fact_width = 0;

   gt_array_foreach(part, &document->parts) {
      print_alarm(&page, part->fact);
      if (is_shown(part->fact))
         fact_width = MAX2(fact_width, width_of(part->fact->column.title));
   }

   print_styled(&page, BOLD, document->file);
   fputc('\n', out);

   gt_array_foreach(part, &document->parts) {
      if (has_rows_to_show(part->table) && part->table->is_leading)
         print_leading_table(&page, part->table);
   }

   gt_array_foreach(part, &document->parts) {
      if (is_shown(part->fact)) {
         if (follows_table)
            fputc('\n', out);
         print_fact(&page, part->fact, fact_width);
         follows_table = false;
      } else if (has_rows_to_show(part->table) && !part->table->is_leading) {
         print_table(&page, part->table);
         follows_table = true;
      }
   }

   if (document->caveats.count)
      fputc('\n', out);
   gt_array_foreach(caveat, &document->caveats) {
      print_styled(&page, YELLOW, *caveat);
      fputc('\n', out);
   }
}

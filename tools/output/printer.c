/* SPDX-License-Identifier: MIT */
#include "output/printer.h"

#include <ctype.h>
#include <string.h>

#include "output/content.h"
#include "output/file.h"
#include "output/views.h"
#include "source.h"
#include "tool.h"

#define TEXT_ROWS 25
#define HTML_ROWS 1000

void
printer_print_flags(void)
{
   printf(
      "  --json                 print JSON\n"
      "  --csv                  print one table as CSV; by default the first\n"
      "  --markdown             print Markdown, as for a pull request\n"
      "  --html OUT             write a page that needs no other file\n"
      "  --table KEY            only this table, by its key in JSON\n"
      "  --sort COLUMN          sort by this column: the largest first, or text from A\n"
      "  --reverse              sort the other way\n"
      "  --top N                rows of each table, or all; by default %d in text, %d in HTML\n",
      TEXT_ROWS, HTML_ROWS);
}

static bool
set_view(struct printer *printer, enum printer_view view)
{
   if (printer->view != VIEW_TEXT && printer->view != view) {
      gt_message("choose one of --json, --csv, --markdown and --html");
      return false;
   }
   printer->view = view;
   return true;
}

static bool
set_top(struct printer *printer, const char *value)
{
   char *end;
   const long long top = strtoll(value, &end, 10);
   const bool is_all = strcasecmp(value, "all") == 0;

   if (!is_all && (*end || top < 1)) {
      gt_message("--top %s: expected a number from 1, or all", value);
      return false;
   }
   printer->top = is_all ? ALL_ROWS : MIN2(top, ALL_ROWS);
   return true;
}

bool
printer_set(struct printer *printer, int code, const char *value)
{
   switch (code) {
   case 'J':
      return set_view(printer, VIEW_JSON);
   case 'C':
      return set_view(printer, VIEW_CSV);
   case 'M':
      return set_view(printer, VIEW_MARKDOWN);
   case 'H':
      printer->page = value;
      return set_view(printer, VIEW_HTML);
   case 'T':
      printer->table = value;
      return true;
   case 'S':
      printer->sort = value;
      return true;
   case 'R':
      printer->reverse = true;
      return true;
   case 'N':
      return set_top(printer, value);
   default:
      return false;
   }
}

bool
printer_check(const struct printer *printer)
{
   if (printer->reverse && !printer->sort) {
      gt_message("--reverse needs --sort");
      return false;
   }
   return !printer->page || source_may_be_replaced(printer->page, NULL);
}

void
printer_add(struct printer *printer, struct document *document)
{
   need_memory(gt_array_push(&printer->documents, document));
}

static bool
is_for_people(const struct printer *printer)
{
   return printer->view != VIEW_JSON && printer->view != VIEW_CSV;
}

static uint32_t
max_rows(const struct printer *printer)
{
   if (printer->top)
      return printer->top;
   return printer->view == VIEW_HTML ? HTML_ROWS : is_for_people(printer) ? TEXT_ROWS : ALL_ROWS;
}

static bool
print_csv(const struct printer *printer)
{
   const struct table *first = NULL;

   gt_array_foreach(document, &printer->documents) {
      const struct table *table = document_find_table(*document, NULL);
      if (!table)
         return false;

      first = first ? first : table;
      if (table->column_count != first->column_count || strcmp(table->key, first->key) != 0) {
         gt_message("%s has other columns than the first file, so they make no one CSV table",
                    (*document)->file);
         return false;
      }
   }

   if (first)
      table_print_csv_header(first, stdout);
   gt_array_foreach(document, &printer->documents) {
      if (!table_print_csv(document_find_table(*document, NULL), (*document)->file, stdout,
                           max_rows(printer)))
         return false;

      /* A table has no place for them. */
      gt_array_foreach(caveat, &(*document)->caveats)
         gt_message("%s: %s", (*document)->file, *caveat);
   }
   return true;
}

static bool
print_json(const struct printer *printer, bool is_list)
{
   bool is_whole = true;

   fputs(is_list ? "[" : "", stdout);
   for (uint32_t i = 0; i < printer->documents.count; i++) {
      fputs(i ? ",\n" : "", stdout);
      is_whole &= document_print_json(printer->documents.items[i], stdout, max_rows(printer));
   }
   fputs(is_list ? "]\n" : printer->documents.count ? "\n" : "", stdout);
   return is_whole;
}

static bool
write_page(const struct printer *printer, char *const *inputs, int input_count)
{
   FILE *file = output_open(printer->page, inputs, input_count);
   if (!file)
      return false;

   documents_print_html(printer->documents.items, printer->documents.count, file,
                        max_rows(printer));
   return output_close(file, printer->page, true);
}

/* A table that is otherwise left to scripts is shown to people who ask for it. */
static void
give_titles(struct table *table)
{
   for (; table; table = table->continuation) {
      bool has_titles = false;

      for (unsigned i = 0; i < table->column_count; i++)
         has_titles |= table->columns[i].title != NULL;
      for (unsigned i = 0; i < table->column_count && !has_titles; i++)
         table->columns[i].title = table->columns[i].key;
      if (!table->title)
         table->title = format("%c%s", toupper(*table->key), table->key + 1);
   }
}

static bool
prepare(const struct printer *printer, struct document *document)
{
   if (printer->table && !document_keep_table(document, printer->table))
      return false;
   if (printer->table && is_for_people(printer))
      give_titles(document_find_table(document, NULL));

   if ((printer->sort || is_for_people(printer)) &&
       !document_hold_streams(document, max_rows(printer), printer->sort, printer->reverse))
      return false;
   return !printer->sort || document_sort(document, printer->sort, printer->reverse);
}

bool
printer_print(struct printer *printer, bool is_list, char *const *inputs, int input_count)
{
   gt_array_foreach(document, &printer->documents) {
      if (!prepare(printer, *document))
         return false;
   }

   if (printer->view == VIEW_HTML)
      return write_page(printer, inputs, input_count);
   if (printer->view == VIEW_CSV)
      return print_csv(printer);
   if (printer->view == VIEW_JSON)
      return print_json(printer, is_list);

   for (uint32_t i = 0; i < printer->documents.count; i++) {
      fputs(i ? "\n" : "", stdout);
      (printer->view == VIEW_MARKDOWN ? document_print_markdown : document_print_text)(
         printer->documents.items[i], stdout, max_rows(printer));
   }
   return true;
}

void
printer_finish(struct printer *printer)
{
   gt_array_foreach(document, &printer->documents)
      document_destroy(*document);
   gt_array_finish(&printer->documents);
}

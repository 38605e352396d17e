/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "output/content.h"
#include "output/views.h"
#include "tool.h"

static void
print_text(FILE *out, const char *text)
{
   char *safe = text_as_utf8(text, false);
   const char first = safe[strspn(safe, " ")];

   /* A spreadsheet takes these for the start of a formula, even inside quotes. */
   fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
   for (const char *at = safe; *at; at++) {
      if (*at == '"')
         fputc('"', out);
      fputc(*at, out);
   }
   fputc('"', out);
   free(safe);
}

void
table_print_csv_header(const struct table *table, FILE *out)
{
   fputs("file", out);
   for (unsigned i = 0; i < table->column_count; i++) {
      if (table->columns[i].key)
         fprintf(out, ",%s", table->columns[i].key);
   }
   fputc('\n', out);
}

struct csv_output {
   FILE *out;
   const char *file;
};

static void
print_row(void *data, const struct table *table, const struct value *values)
{
   const struct csv_output *output = data;
   FILE *out = output->out;

   print_text(out, output->file);
   for (unsigned i = 0; i < table->column_count; i++) {
      const struct column *column = &table->columns[i];
      if (!column->key)
         continue;

      fputc(',', out);
      if (values[i].known && column->type == VALUE_TEXT)
         print_text(out, values[i].text);
      else if (values[i].known)
         fputs(figure_for_scripts(column->type, values[i]).chars, out);
   }
   fputc('\n', out);
}

bool
table_print_csv(struct table *table, const char *file, FILE *out, uint32_t max_rows)
{
   return table_visit_rows(table, max_rows, print_row, &(struct csv_output){out, file});
}

/* SPDX-License-Identifier: MIT */

/* GitHub's and GitLab's Markdown, for a pull request or the summary of a CI job. */
#include <ctype.h>
#include <string.h>

#include "output/content.h"
#include "output/views.h"
#include "tool.h"

static bool
is_plain_at(const char *word, size_t i)
{
   const unsigned char byte = word[i];

   if (byte == '_')
      return i && isalnum((unsigned char)word[i - 1]) && isalnum((unsigned char)word[i + 1]);
   if (byte == ':')
      return !word[i + 1];
   return byte >= 0x80 || isalnum(byte) || strchr(".,;%+-'\"()/=?!", byte);
}

static bool
is_plain(const char *word)
{
   for (size_t i = 0; word[i]; i++) {
      if (!is_plain_at(word, i))
         return false;
   }
   return !strcasestr(word, "www.");
}

/* A backslash would not do: a forge still makes links of "@name", "#12" and addresses. */
static void
print_as_code(FILE *out, const char *word, bool is_in_table)
{
   size_t longest = 0;

   for (const char *at = word; (at = strchr(at, '`')); at += strspn(at, "`"))
      longest = MAX2(longest, strspn(at, "`"));

   char *fence = memset(allocate(longest + 2), '`', longest + 1);
   fprintf(out, "%s%s", fence, longest ? " " : "");
   for (const char *at = word; *at; at++)
      fprintf(out, *at == '|' && is_in_table ? "\\%c" : "%c", *at);
   fprintf(out, "%s%s", longest ? " " : "", fence);
   free(fence);
}

static void
print_text(FILE *out, const char *before, const char *text, bool is_in_table)
{
   char *safe = text_as_utf8(text, false), *rest = safe;

   fputs(before, out);
   for (const char *word; (word = strsep(&rest, " "));) {
      fputs(word == safe ? "" : " ", out);
      if (is_plain(word))
         fputs(word, out);
      else
         print_as_code(out, word, is_in_table);
   }
   free(safe);
}

static void
print_value(FILE *out, const char *before, enum value_type type, struct value value,
            bool is_in_table)
{
   if (type == VALUE_TEXT && value.known)
      print_text(out, before, value.text, is_in_table);
   else
      fprintf(out, "%s%s", before, figure_for_people(type, value).chars);
}

static void
print_fact(FILE *out, const struct fact *fact)
{
   fprintf(out, "%s **%s:**", fact->is_alarm ? "\n>" : "-", fact->column.title);
   print_value(out, " ", fact->column.type, fact->value, false);
   fputc('\n', out);
}

static void
print_header(FILE *out, const struct table *table, const bool *is_shown)
{
   for (unsigned i = 0; i < table->column_count; i++) {
      if (is_shown[i]) {
         print_text(out, "| ", table->columns[i].title, true);
         fputc(' ', out);
      }
   }
   fputs("|\n", out);

   for (unsigned i = 0; i < table->column_count; i++) {
      if (is_shown[i])
         fputs(table->columns[i].type == VALUE_TEXT ? "|---" : "|--:", out);
   }
   fputs("|\n", out);
}

static void
print_row(FILE *out, const struct table *table, const bool *is_shown, const struct value *values)
{
   for (unsigned i = 0; i < table->column_count; i++) {
      if (!is_shown[i])
         continue;

      if (values[i].known || *table->columns[i].title)
         print_value(out, "| ", table->columns[i].type, values[i], true);
      else
         fputc('|', out);
      fputc(' ', out);
   }
   fputs("|\n", out);
}

static void
print_table(FILE *out, const struct table *table, uint32_t max_rows)
{
   bool *is_shown = allocate(table->column_count * sizeof(*is_shown));
   uint64_t left_out = table->dropped_rows;

   for (unsigned i = 0; i < table->column_count; i++)
      is_shown[i] = table_shows(table, i);

   print_text(out, "\n#### ", table->title, false);
   fputs("\n\n", out);
   print_header(out, table, is_shown);
   for (uint32_t i = 0; i < table->rows.count; i++) {
      if (i < max_rows || table->rows.items[i].is_aside)
         print_row(out, table, is_shown, row_values(table, &table->rows.items[i]));
      else
         left_out++;
   }

   if (left_out)
      fprintf(out, "\nand %ju more, which `--top all` lists\n", (uintmax_t)left_out);
   free(is_shown);
}

static void
print_facts(FILE *out, const struct document *document, bool alarms)
{
   gt_array_foreach(part, &document->parts) {
      const struct fact *fact = part->fact;

      if (fact && fact->column.title && fact->value.known && fact->is_alarm == alarms)
         print_fact(out, fact);
   }
}

static void
print_tables(FILE *out, const struct document *document, bool leading, uint32_t max_rows)
{
   gt_array_foreach(part, &document->parts) {
      const struct table *table = part->table;

      if (table && table->title && table->rows.count && table->is_leading == leading)
         print_table(out, table, max_rows);
   }
}

/* A reader of a pull request wants the result first, so all facts come before the tables. */
void
document_print_markdown(const struct document *document, FILE *out, uint32_t max_rows)
{
   print_text(out, "### ", document->file, false);
   fputc('\n', out);
   print_facts(out, document, true);
   fputc('\n', out);
   print_facts(out, document, false);
   print_tables(out, document, true, max_rows);
   print_tables(out, document, false, max_rows);

   gt_array_foreach(caveat, &document->caveats) {
      print_text(out, "\n> ", *caveat, false);
      fputc('\n', out);
   }
}

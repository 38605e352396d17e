/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "output/content.h"
#include "output/views.h"
#include "tool.h"

/* Of a stream, at about 150 bytes each. */
#define MAX_HELD_ROWS 50000u

struct order {
   const struct table *table;
   unsigned column;
   enum value_type type;
   int direction;
};

static int
compare_values(enum value_type type, struct value a, struct value b)
{
   if (type == VALUE_TEXT)
      return strverscmp(a.text, b.text);
   if (is_real(type))
      return (a.real < b.real) - (a.real > b.real);
   return (a.number < b.number) - (a.number > b.number);
}

/* What is not known comes last either way. */
static int
compare_rows(const void *left, const void *right, void *data)
{
   const struct order *order = data;
   const struct row_of_values *a = left, *b = right;
   const struct value x = row_value(order->table, a, order->column);
   const struct value y = row_value(order->table, b, order->column);

   if (a->is_aside != b->is_aside)
      return a->is_aside - b->is_aside;

   const int result =
      x.known && y.known ? order->direction * compare_values(order->type, x, y) : y.known - x.known;
   return result ? result : (a->added > b->added) - (a->added < b->added);
}

static bool
is_called(const struct column *column, const char *name)
{
   const size_t length = strlen(name);

   if (column->title && strcasecmp(column->title, name) == 0)
      return length;
   return column->key && strncasecmp(column->key, name, length) == 0 &&
          (!column->key[length] || strcmp(column->key + length, "_ns") == 0);
}

static bool
sort_table(struct table *table, const char *name, bool reverse)
{
   for (unsigned i = 0; i < table->column_count; i++) {
      if (!is_called(&table->columns[i], name))
         continue;

      struct order order = {table, i, table->columns[i].type, reverse ? -1 : 1};
      if (table->rows.count)
         qsort_r(table->rows.items, table->rows.count, sizeof(*table->rows.items), compare_rows,
                 &order);
      return true;
   }
   return false;
}

struct row_holder {
   struct table *table;
   uint32_t max_rows;
   const char *column; /* or NULL */
   bool reverse;
};

static void
keep_first_rows(const struct row_holder *holder)
{
   if (holder->column)
      sort_table(holder->table, holder->column, holder->reverse);
   table_drop_rows_after(holder->table, holder->max_rows);
}

static void
hold_row(void *data, const struct table *table, const struct value *values)
{
   const struct row_holder *holder = data;

   if (!holder->column && table->rows.count == holder->max_rows) {
      holder->table->dropped_rows++;
      return;
   }

   table_hold_row(holder->table, values);
   if (table->rows.count > holder->max_rows + holder->max_rows / 4)
      keep_first_rows(holder);
}

bool
document_hold_streams(struct document *document, uint32_t max_rows, const char *column,
                      bool reverse)
{
   gt_array_foreach(part, &document->parts) {
      struct table *table = part->table;
      if (!table || !table->stream.add_rows)
         continue;

      struct row_holder holder = {table, MIN2(max_rows, MAX_HELD_ROWS), column, reverse};
      if (!table_visit_rows(table, ALL_ROWS, hold_row, &holder))
         return false;

      table_drop_stream(table);
      keep_first_rows(&holder);
      if (table->dropped_rows && max_rows > MAX_HELD_ROWS) {
         gt_message("%s has more than %u rows of %s; ask for fewer with --top or a filter, or for "
                    "--csv or --json without --sort",
                    document->file, MAX_HELD_ROWS, table->key);
         return false;
      }
   }
   return true;
}

bool
document_sort(struct document *document, const char *column, bool reverse)
{
   const struct table *first = NULL;
   bool found = false;

   gt_array_foreach(part, &document->parts) {
      if (part->table) {
         found |= sort_table(part->table, column, reverse);
         first = first || part->table->is_leading ? first : part->table;
      }
   }
   if (found)
      return true;

   char *titles = format("%s", "");
   for (unsigned i = 0; first && i < first->column_count; i++) {
      if (first->columns[i].title && *first->columns[i].title)
         append(&titles, ", ", "%s", first->columns[i].title);
   }
   gt_message("--sort %s: no table has such a column; the first has %s", column,
              *titles ? titles : "none");
   free(titles);
   return false;
}

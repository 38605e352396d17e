/* SPDX-License-Identifier: MIT */
#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "output/content.h"
#include "output/lanes.h"
#include "output/views.h"
#include "tool.h"

static char *
copy(const char *text)
{
   return text ? format("%s", text) : NULL;
}

static struct value
copy_value(enum value_type type, struct value value)
{
   value = value_checked(type, value);
   return type == VALUE_TEXT && value.known ? TEXT_VALUE(copy(value.text)) : value;
}

static void
finish_value(enum value_type type, struct value value)
{
   if (type == VALUE_TEXT && value.known)
      free((char *)value.text);
}

static struct column
copy_column(struct column column)
{
   return (struct column){copy(column.key), copy(column.title), column.type};
}

static void
finish_column(struct column column)
{
   free((char *)column.key);
   free((char *)column.title);
}

struct document *
document_create(const char *file, const char *kind)
{
   struct document *document = allocate(sizeof(*document));
   document->file = copy(file);
   document->kind = copy(kind);
   return document;
}

void
document_add_fact(struct document *document, struct column column, struct value value)
{
   struct fact *fact = allocate(sizeof(*fact));
   *fact = (struct fact){copy_column(column), copy_value(column.type, value)};
   need_memory(gt_array_push(&document->parts, (struct document_part){.fact = fact}));
}

void
document_add_alarm(struct document *document, const char *key, const char *text)
{
   document_add_fact(document, (struct column){key, key, VALUE_TEXT}, TEXT_VALUE(text));
   gt_array_last(&document->parts)->fact->is_alarm = true;
}

static bool
has_keys(const struct table *table)
{
   for (unsigned i = 0; i < table->column_count; i++) {
      if (table->columns[i].key)
         return true;
   }
   return false;
}

struct table *
document_add_table(struct document *document, const char *key, const char *title,
                   const struct column *columns, unsigned column_count)
{
   struct table *table = allocate(sizeof(*table));
   const size_t size = column_count * sizeof(*columns);

   *table =
      (struct table){copy(key), copy(title), memcpy(allocate(size), columns, size), column_count};
   table->unpacked = allocate(column_count * sizeof(*table->unpacked));

   struct table *last = document->parts.count ? gt_array_last(&document->parts)->table : NULL;
   if (last && strcmp(last->key, key) == 0) {
      if (has_keys(table)) {
         assert(last->column_count == column_count);
         last->continuation = table;
      }
      table->continues = true;
   }
   need_memory(gt_array_push(&document->parts, (struct document_part){.table = table}));
   return table;
}

void
table_add_row(struct table *table, const struct value *values)
{
   if (!table->visit) {
      table_hold_row(table, values);
   } else if (table->rows_to_visit) {
      for (unsigned i = 0; i < table->column_count; i++)
         table->unpacked[i] = value_checked(table->columns[i].type, values[i]);
      table->rows_to_visit--;
      table->visit(table->visit_data, table, table->unpacked);
   }
}

void
table_add_aside(struct table *table, const struct value *values)
{
   table_hold_row(table, values);
   gt_array_last(&table->rows)->is_aside = true;
}

void
table_set_leading(struct table *table)
{
   table->is_leading = true;
}

void
table_set_listing(struct table *table)
{
   table->is_listing = true;
}

void
table_set_stream(struct table *table, struct table_stream stream)
{
   table->stream = stream;
}

bool
document_has_stream(const struct document *document)
{
   gt_array_foreach(part, &document->parts) {
      if (part->table && part->table->stream.add_rows)
         return true;
   }
   return false;
}

void
table_drop_stream(struct table *table)
{
   if (table->stream.add_rows)
      table->stream.destroy(table->stream.data);
   table->stream = (struct table_stream){0};
   table->visit = NULL;
}

bool
table_visit_rows(struct table *table, uint32_t max_rows, row_visitor *visit, void *data)
{
   if (table->stream.add_rows) {
      table->visit = visit;
      table->visit_data = data;
      table->rows_to_visit = max_rows == ALL_ROWS ? UINT64_MAX : max_rows;
      return table->stream.add_rows(table->stream.data, table);
   }

   for (; table; table = table->continuation) {
      uint32_t count = 0;

      gt_array_foreach(row, &table->rows) {
         if (!row->is_aside && count++ < max_rows)
            visit(data, table, row_values(table, row));
      }
   }
   return true;
}

bool
table_shows(const struct table *table, unsigned column)
{
   if (table->columns[column].title) {
      gt_array_foreach(row, &table->rows) {
         if (row_value(table, row, column).known)
            return true;
      }
   }
   return false;
}

struct table *
document_find_table(const struct document *document, const char *key)
{
   char *keys = copy("");
   struct table *leading = NULL;

   gt_array_foreach(part, &document->parts) {
      if (!part->table || part->table->continues)
         continue;
      if (!key && part->table->is_leading) {
         leading = part->table;
      } else if (!key || strcasecmp(part->table->key, key) == 0) {
         free(keys);
         return part->table;
      }
      append(&keys, ", ", "%s", part->table->key);
   }

   if (key && *keys)
      gt_message("%s has no table %s; it has %s", document->file, key, keys);
   else if (!leading)
      gt_message("%s has no tables", document->file);
   free(keys);
   return leading;
}

struct plot *
document_add_plot(struct document *document, const char *title, struct column x, struct column y)
{
   struct plot *plot = allocate(sizeof(*plot));
   *plot = (struct plot){copy(title), copy_column(x), copy_column(y)};
   need_memory(gt_array_push(&document->parts, (struct document_part){.plot = plot}));
   return plot;
}

void
plot_set_style(struct plot *plot, enum plot_style style)
{
   plot->style = style;
}

void
plot_take_lanes(struct plot *plot, struct lanes *lanes)
{
   plot->lanes = lanes;
}

void
plot_add_series(struct plot *plot, const char *name)
{
   need_memory(gt_array_push(&plot->series, (struct series){copy(name)}));
}

void
plot_add_point(struct plot *plot, double x, double y)
{
   assert(plot->series.count);

   if (isfinite(x) && isfinite(y))
      need_memory(gt_array_push(&gt_array_last(&plot->series)->points, (struct point){x, y}));
}

void
document_add_caveat(struct document *document, const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   char *text = format_list(format, arguments);
   va_end(arguments);
   need_memory(gt_array_push(&document->caveats, text));
}

static void
fact_destroy(struct fact *fact)
{
   finish_value(fact->column.type, fact->value);
   finish_column(fact->column);
   free(fact);
}

static void
table_destroy(struct table *table)
{
   table_drop_stream(table);
   table_drop_rows_after(table, 0);
   gt_array_finish(&table->rows);
   free(table->unpacked);
   free(table->columns);
   free(table->key);
   free(table->title);
   free(table);
}

static void
plot_destroy(struct plot *plot)
{
   gt_array_foreach(series, &plot->series) {
      free(series->name);
      gt_array_finish(&series->points);
   }
   gt_array_finish(&plot->series);
   lanes_destroy(plot->lanes);
   finish_column(plot->x);
   finish_column(plot->y);
   free(plot->title);
   free(plot);
}

bool
document_keep_table(struct document *document, const char *key)
{
   if (!document_find_table(document, key))
      return false;

   uint32_t kept = 0;
   gt_array_foreach(part, &document->parts) {
      if (part->plot)
         plot_destroy(part->plot);
      else if (part->table && strcasecmp(part->table->key, key) != 0)
         table_destroy(part->table);
      else
         document->parts.items[kept++] = *part;
   }
   document->parts.count = kept;
   return true;
}

void
document_destroy(struct document *document)
{
   if (!document)
      return;

   gt_array_foreach(part, &document->parts) {
      if (part->fact)
         fact_destroy(part->fact);
      else if (part->table)
         table_destroy(part->table);
      else
         plot_destroy(part->plot);
   }
   gt_array_foreach(caveat, &document->caveats)
      free(*caveat);
   gt_array_finish(&document->parts);
   gt_array_finish(&document->caveats);
   free(document->file);
   free(document->kind);
   free(document);
}

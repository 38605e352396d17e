/* SPDX-License-Identifier: MIT */

/* One member or row a line. json-c holds a row at a time, as a whole table would be large. */
#include <json.h>

#include "output/content.h"
#include "output/views.h"
#include "tool.h"

static struct json_object *
json_of_text(const char *text)
{
   char *valid = text_as_utf8(text, true);
   struct json_object *string = json_object_new_string(valid);

   need_memory(string);
   free(valid);
   return string;
}

static struct json_object *
json_of(enum value_type type, struct value value)
{
   if (!value.known)
      return NULL;
   if (type == VALUE_TEXT || type == VALUE_ADDRESS)
      return json_of_text(type == VALUE_TEXT ? value.text : figure_for_scripts(type, value).chars);

   struct json_object *json =
      is_real(type) ? json_object_new_double_s(value.real, figure_for_scripts(type, value).chars)
      : type == VALUE_FLAG ? json_object_new_boolean(value.number != 0)
                           : json_object_new_uint64(value.number);
   need_memory(json);
   return json;
}

/* Takes the object. */
static void
print(FILE *out, const char *before, struct json_object *json)
{
   const char *text = json_object_to_json_string_ext(json, JSON_C_TO_STRING_SPACED |
                                                              JSON_C_TO_STRING_NOSLASHESCAPE);

   need_memory(text);
   fprintf(out, "%s%s", before, text);
   json_object_put(json);
}

static struct json_object *
json_of_row(const struct table *table, const struct value *values)
{
   struct json_object *row = json_object_new_object();
   need_memory(row);

   for (unsigned i = 0; i < table->column_count; i++) {
      const struct column *column = &table->columns[i];
      if (column->key)
         need_memory(!json_object_object_add(row, column->key, json_of(column->type, values[i])));
   }
   return row;
}

struct json_list {
   FILE *out;
   bool has_rows;
};

static void
print_row(void *data, const struct table *table, const struct value *values)
{
   struct json_list *list = data;

   print(list->out, list->has_rows ? ",\n    " : "\n    ", json_of_row(table, values));
   list->has_rows = true;
}

static bool
print_table(FILE *out, struct table *table, uint32_t max_rows)
{
   struct json_list list = {out};

   print(out, ",\n  ", json_of_text(table->key));
   fputs(": [", out);
   const bool is_whole = table_visit_rows(table, max_rows, print_row, &list);
   fputs(list.has_rows ? "\n  ]" : "]", out);
   return is_whole;
}

bool
document_print_json(const struct document *document, FILE *out, uint32_t max_rows)
{
   bool is_whole = true;

   print(out, "{\n  \"file\": ", json_of_text(document->file));
   print(out, ",\n  \"kind\": ", json_of_text(document->kind));

   gt_array_foreach(part, &document->parts) {
      if (part->fact && part->fact->column.key) {
         print(out, ",\n  ", json_of_text(part->fact->column.key));
         print(out, ": ", json_of(part->fact->column.type, part->fact->value));
      } else if (part->table && !part->table->continues) {
         is_whole &= print_table(out, part->table, max_rows);
      }
   }

   fputs(",\n  \"caveats\": [", out);
   for (uint32_t i = 0; i < document->caveats.count; i++)
      print(out, i ? ",\n    " : "\n    ", json_of_text(document->caveats.items[i]));
   fputs(document->caveats.count ? "\n  ]\n}" : "]\n}", out);
   return is_whole;
}

/* SPDX-License-Identifier: MIT */

/*
 * A table may hold 100,000 rows, so their values are packed. Each has a byte that is 0 if it is not
 * known, and else one more than the count of its number's bytes. Those follow, or a text does.
 */
#include <math.h>
#include <string.h>

#include "output/content.h"
#include "tool.h"

struct value
value_checked(enum value_type type, struct value value)
{
   const bool is_known =
      value.known && (type == VALUE_TEXT ? !!value.text : !is_real(type) || isfinite(value.real));

   return is_known ? value : NO_VALUE;
}

static unsigned
bytes_in(uint64_t number)
{
   return number ? 8 - __builtin_clzll(number) / 8 : 0;
}

static size_t
packed_size(enum value_type type, struct value value)
{
   if (!value.known)
      return 1;
   return 1 + (type == VALUE_TEXT ? strlen(value.text) + 1 : bytes_in(value.number));
}

static uint8_t *
pack(uint8_t *at, enum value_type type, struct value value)
{
   if (!value.known || type == VALUE_TEXT) {
      *at++ = value.known;
      return value.known ? mempcpy(at, value.text, strlen(value.text) + 1) : at;
   }

   *at++ = 1 + bytes_in(value.number);
   for (uint64_t rest = value.number; rest; rest >>= 8)
      *at++ = (uint8_t)rest;
   return at;
}

static const uint8_t *
unpack(const uint8_t *at, enum value_type type, struct value *value)
{
   const unsigned head = *at++;

   if (head && type == VALUE_TEXT) {
      *value = TEXT_VALUE((const char *)at);
      return at + strlen(value->text) + 1;
   }

   *value = (struct value){.known = head, .number = 0};
   for (unsigned i = 0; i + 1 < head; i++)
      value->number |= (uint64_t)*at++ << 8 * i;
   return at;
}

void
table_hold_row(struct table *table, const struct value *values)
{
   const struct column *columns = table->columns;
   size_t size = 0;

   for (unsigned i = 0; i < table->column_count; i++)
      size += packed_size(columns[i].type, value_checked(columns[i].type, values[i]));

   const struct row_of_values row = {allocate(size), table->rows.count + table->dropped_rows};
   uint8_t *at = row.packed;

   for (unsigned i = 0; i < table->column_count; i++)
      at = pack(at, columns[i].type, value_checked(columns[i].type, values[i]));
   need_memory(gt_array_push(&table->rows, row));
}

void
table_drop_rows_after(struct table *table, uint32_t count)
{
   for (; table->rows.count > count; table->rows.count--, table->dropped_rows++)
      free(gt_array_last(&table->rows)->packed);
}

struct value
row_value(const struct table *table, const struct row_of_values *row, unsigned column)
{
   const uint8_t *at = row->packed;
   struct value value;

   for (unsigned i = 0; i <= column; i++)
      at = unpack(at, table->columns[i].type, &value);
   return value;
}

const struct value *
row_values(const struct table *table, const struct row_of_values *row)
{
   const uint8_t *at = row->packed;

   for (unsigned i = 0; i < table->column_count; i++)
      at = unpack(at, table->columns[i].type, &table->unpacked[i]);
   return table->unpacked;
}

/* SPDX-License-Identifier: MIT */

/* What a document holds, for its views. */
#pragma once

#include "output/document.h"
#include "util/array.h"

struct fact {
   struct column column;
   struct value value;
   bool is_alarm;
};

struct row_of_values {
   uint8_t *packed;
   uint32_t added; /* its place before any sorting */
   bool is_aside;
};

/* The values last only for the call. */
typedef void row_visitor(void *data, const struct table *table, const struct value *values);

struct table {
   char *key, *title;
   struct column *columns;
   unsigned column_count;
   GT_ARRAY(struct row_of_values) rows;
   struct value *unpacked; /* room for one row */

   struct table *continuation;
   bool continues, is_leading, is_listing;

   struct table_stream stream; /* all zeroes if the rows are held */
   uint64_t dropped_rows;      /* that a stream made, and that are not among those held */

   /* While the stream runs. */
   row_visitor *visit;
   void *visit_data;
   uint64_t rows_to_visit;
};

/* Visits the first rows of a table and of each continuation, for scripts. False after a message. */
bool table_visit_rows(struct table *table, uint32_t max_rows, row_visitor *visit, void *data);

/* Holds a copy of the values, also while a stream runs. */
void table_hold_row(struct table *table, const struct value *values);
void table_drop_rows_after(struct table *table, uint32_t count);
void table_drop_stream(struct table *table);

struct value row_value(const struct table *table, const struct row_of_values *row, unsigned column);

/* One for each column. They last until the next call for this table. */
const struct value *row_values(const struct table *table, const struct row_of_values *row);

/* No format has a way to write NaN, so that is "not known", as NULL for a text is. */
struct value value_checked(enum value_type type, struct value value);

struct point {
   double x, y;
};

struct series {
   char *name;
   GT_ARRAY(struct point) points;
};

struct plot {
   char *title;
   struct column x, y;
   GT_ARRAY(struct series) series;
   enum plot_style style;
   struct lanes *lanes; /* or NULL */
};

/* Has one of the three. */
struct document_part {
   struct fact *fact;
   struct table *table;
   struct plot *plot;
};

struct document {
   char *file, *kind;
   GT_ARRAY(struct document_part) parts;
   GT_ARRAY(char *) caveats;
};

static inline bool
is_real(enum value_type type)
{
   return type == VALUE_REAL || type == VALUE_SHARE || type == VALUE_CHANGE || type == VALUE_MARGIN;
}

/* Whether people are shown this column: it has a title, and some row has a value in it. */
bool table_shows(const struct table *table, unsigned column);

/* Returned by value, so that several can stand in one printf. */
struct figure {
   char chars[40];
};

/* Any value but text. Rounded and with its unit for people; whole and bare for scripts. */
struct figure figure_for_people(enum value_type type, struct value value);
struct figure figure_for_scripts(enum value_type type, struct value value);

static inline struct figure
figure_of_ns(uint64_t ns)
{
   return figure_for_people(VALUE_NS, NUMBER_VALUE(ns));
}

static inline struct figure
figure_of_bytes(uint64_t bytes)
{
   return figure_for_people(VALUE_BYTES, NUMBER_VALUE(bytes));
}

/*
 * An allocated copy that is valid UTF-8 in any locale. Other bytes, control
 * characters and direction overrides become \xNN.
 */
char *text_as_utf8(const char *text, bool keep_ascii_controls);

/* An allocated copy in which all that the locale cannot print is \xNN. */
char *text_for_terminal(const char *text);

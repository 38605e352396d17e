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
   struct value *values;
   uint32_t added; /* its place before any sorting */
};

struct table {
   char *key, *title;
   const struct column *columns;
   unsigned column_count;
   GT_ARRAY(struct row_of_values) rows;

   struct table *continuation;
   bool continues;
};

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

/*
 * An allocated copy that is valid UTF-8 in any locale. Other bytes, and control
 * characters, become \xNN.
 */
char *text_as_utf8(const char *text, bool keep_ascii_controls);

/* An allocated copy in which all that the locale cannot print is \xNN. */
char *text_for_terminal(const char *text);
